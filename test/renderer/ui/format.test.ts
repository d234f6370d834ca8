import { expect, test } from 'vitest';
import { formatDatedClock } from '../../../renderer/ui/format.ts';

const NOON = Date.parse('2026-03-01T12:00:00Z');

test('a time carries its date only when that is another day', () => {
  expect(formatDatedClock(Date.parse('2026-02-28T23:59:59.999Z'), 'utc', NOON)).toBe('2026-02-28 23:59:59.999');
  expect(formatDatedClock(Date.parse('2026-03-01T00:00:00.000Z'), 'utc', NOON)).toBe('00:00:00.000');
});
