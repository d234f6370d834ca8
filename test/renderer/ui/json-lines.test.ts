import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLines } from '../../../renderer/ui/json-lines.ts';

const shown = (text: string) =>
  jsonLines(text)
    ?.map(({ depth, key, value }) => '  '.repeat(depth) + key + value)
    .join('\n');

test('any JSON is laid out as JSON.stringify would indent it', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      expect(shown(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('numbers, key order and repeated keys stay as written', () => {
  expect(shown('{"2": 9007199254740993, "1": 1.10, "1": 1e400, "__proto__": "a\\",:{"}')).toBe(
    '{\n  "2": 9007199254740993,\n  "1": 1.10,\n  "1": 1e400,\n  "__proto__": "a\\",:{"\n}',
  );
});

test.each(['', 'hello', '{"cut": "sho'])('%j is not JSON', (text) => {
  expect(jsonLines(text)).toBeNull();
});
