import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatChannels, parseChannels } from '../../../renderer/ui/parse-channels.ts';

test.each([
  ['', []],
  [' a ,B,, a, ', ['a', 'B']],
  ['jobs:insert, new job', ['jobs:insert', 'new job']],
  ['"a,b" , "say ""hi"""', ['a,b', 'say "hi"']],
])('%j names %j', (text, names) => {
  expect(parseChannels(text)).toEqual(names);
});

test('names from the command line survive the form', () => {
  const name = fc.string({ minLength: 1, unit: fc.constantFrom('a', 'B', ' ', ',', '"') });
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      expect(parseChannels(formatChannels(names))).toEqual(names);
    }),
    { seed: 1, numRuns: 300 },
  );
});
