import { expect, test } from 'vitest';
import { formatDatedClock, withTimesAs } from '../../../renderer/ui/format.ts';

const NOON = Date.parse('2026-03-01T12:00:00Z');
const rewrite = (sentence) => withTimesAs(sentence, (at) => formatDatedClock(at, 'utc', NOON));

test('a time in a sentence carries its date only when that is another day', () => {
  expect(rewrite('After 2026-02-28T23:59:59.999Z, it has listened since 2026-03-01T00:00:00.000Z.')).toBe(
    'After 2026-02-28 23:59:59.999, it has listened since 00:00:00.000.',
  );
});

test.each([
  'Job 2026-03-01T00:00:00.000Z waits.',
  'Held by report-2026-03-01T00:00:00.000Z.',
  'Failed at 2026-13-45T99:00:00.000Z.',
])('what only looks like a time is kept: %s', (sentence) => {
  expect(rewrite(sentence)).toBe(sentence);
});
