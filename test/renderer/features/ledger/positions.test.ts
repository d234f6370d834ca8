import { expect, test } from 'vitest';
import { shiftBetween } from '../../../../renderer/features/ledger/positions.ts';

const slice = (start: number, ...orders: number[]) => ({
  start,
  items: orders.map((entryNumber) => ({ entryNumber })),
});

test.each([
  ['newer entries arrive', slice(10, 5, 6, 7, 8), 0],
  ['older entries are dropped', slice(6, 5, 6, 7), -4],
  ['the first visible entry is dropped too', slice(0, 7, 8), -12],
  ['the reader has jumped elsewhere', slice(500, 900, 901), 0],
])('the shift when %s', (_, after, shift) => {
  expect(shiftBetween(slice(10, 5, 6, 7), after, 11)).toBe(shift);
});
