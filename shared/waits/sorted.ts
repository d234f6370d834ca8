/** Items in order of a time, so that the facts of one wait cost a binary search and not a pass over every job. */
export class ByTime<Item> {
  readonly items: readonly Item[];
  readonly times: readonly number[];
  #moments?: ByTime<number>;

  constructor(items: readonly Item[], timeOf: (item: Item) => number) {
    this.items = items.toSorted((a, b) => timeOf(a) - timeOf(b));
    this.times = this.items.map(timeOf);
  }

  /** How many items come at or before this time. */
  countUpTo(time: number): number {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.times[middle] as number) <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** After `from`, up to and including `to`. So are `between`'s. */
  count(from: number, to: number): number {
    return Math.max(0, this.countUpTo(to) - this.countUpTo(from));
  }

  between(from: number, to: number, most = Number.POSITIVE_INFINITY): Item[] {
    const first = this.countUpTo(from);
    return this.items.slice(first, Math.min(this.countUpTo(to), first + most));
  }

  lastAtOrBefore(time: number): Item | undefined {
    return this.items[this.countUpTo(time) - 1];
  }

  firstAfter(time: number): Item | undefined {
    return this.items[this.countUpTo(time)];
  }

  /** The items nearest to this time, this many on each side. */
  around(time: number, each: number): Item[] {
    const at = this.countUpTo(time);
    return this.items.slice(Math.max(0, at - each), at + each);
  }

  /** How likely it is that a moment chosen at random near `time` has an item this closely before it. */
  chanceWithin(gapMs: number, time: number): number {
    this.#moments ??= new ByTime([...new Set(this.times)], (at) => at);
    const near = this.#moments.around(time, 30);
    const gap = Math.max(gapMs, 2);
    const covered = near.reduce((sum, at, index) => sum + Math.min(gap, (near[index + 1] ?? at + gap) - at), 0);
    // A few items close together do not show that they come so often.
    const spanMs = (near.at(-1) ?? time) - (near[0] ?? time) + gap;
    return covered / (near.length < 10 ? Math.max(1_000, spanMs) : spanMs);
  }
}

export function quantile(values: readonly number[], share: number): number | null {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? null;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
