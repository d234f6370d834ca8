import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RULES } from '../../../shared/findings/rules/index.ts';

test('the reference lists every check, with what it needs, and no other', () => {
  const page = readFileSync(new URL('../../../docs/findings.md', import.meta.url), 'utf8');
  const listed = [...page.matchAll(/^\| `([\w-]+)` \| (\w+) \|/gm)].map(
    ([, code, seen]) => `${code} ${seen.toLowerCase()}`,
  );
  expect(listed.sort()).toEqual(RULES.map(({ code, seen }) => `${code} ${seen}`).sort());
});
