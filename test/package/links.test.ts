import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { PAGES } from '../support/manual.ts';

const proseOf = (page) => PAGES.get(page).replace(/^```.*?^```/gms, '');

/** As GitHub makes them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    from: page,
    path: path ? posix.join(posix.dirname(page), path) : page,
    anchor,
  }));
}

test('every relative link leads to a file, and to its heading', () => {
  const links = [...PAGES.keys()].flatMap(linksOf);
  expect(links.filter(({ anchor }) => anchor)).not.toEqual([]);
  expect(
    links.filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))),
  ).toEqual([]);
});

test('every path on the architecture page exists', () => {
  const paths = [...proseOf('docs/architecture.md').matchAll(/`([\w.-]+\/[\w./-]+)`/g)].map(([, path]) => path);
  expect(paths).toContain('engine/journal.ts');
  expect(paths.filter((path) => !existsSync(path) && !existsSync(`electron/${path}`))).toEqual([]);
});

test('the README links every page', () => {
  const linked = linksOf('README.md').map(({ path }) => path);
  expect([...PAGES.keys()].filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});
