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
