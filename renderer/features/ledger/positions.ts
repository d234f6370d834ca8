// Where the entries of a slice stand in their whole list.

export interface Positions {
  start: number;
  items: readonly { order: number }[];
}

export function indexOf(slice: Positions, order: number | null): number | null {
  const offset = slice.items.findIndex((item) => item.order === order);
  return offset < 0 ? null : slice.start + offset;
}

export const orderAt = (slice: Positions, index: number) => slice.items[index - slice.start]?.order ?? null;

/** How many places the entries from `firstVisible` on have moved, as when older ones were dropped. */
export function shiftBetween(before: Positions, after: Positions, firstVisible: number): number {
  for (let index = Math.max(firstVisible, before.start); index < before.start + before.items.length; index++) {
    const now = indexOf(after, orderAt(before, index));
    if (now !== null) return now - index;
  }
  return 0;
}
