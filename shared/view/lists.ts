import type { Gap, HintEntry, RowEntry } from '../ledger/entries.ts';
import type { Profile } from '../profiles/profile.ts';

/** Entries by rising `order`. An array is one, and so is the ledger's ring of hints. */
export interface Sequence<Entry> {
  readonly length: number;
  at(index: number): Entry | undefined;
}

/** The part of the ledger that the three columns show. */
export interface Lists {
  readonly profile: Profile | null;
  readonly hints: Sequence<HintEntry> & { readonly dropped: number };
  readonly rows: {
    readonly list: readonly RowEntry[];
    readonly dropped: number;
    readonly revision: number;
    get(id: string): RowEntry | undefined;
  };
  readonly gaps: readonly Gap[];
}

/** The first index below `length` at which `reached` holds, given that it then holds for all later ones. */
export function firstIndex(length: number, reached: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function countBefore(entries: Sequence<{ order: number }>, order: number): number {
  return firstIndex(entries.length, (index) => (entries.at(index)?.order ?? order) >= order);
}

export function findByOrder<Entry extends { order: number }>(entries: Sequence<Entry>, order: number) {
  const entry = entries.at(countBefore(entries, order));
  return entry?.order === order ? entry : undefined;
}

/** A copy that later evidence leaves alone. */
export function freeze({ profile, hints, rows, gaps }: Lists): Lists {
  const heldHints = Array.from({ length: hints.length }, (_, index) => ({ ...(hints.at(index) as HintEntry) }));
  const list = rows.list.map((row) => ({ ...row }));
  const byId = new Map(list.map((row) => [row.id, row]));
  return {
    profile,
    hints: Object.assign(heldHints, { dropped: hints.dropped }),
    rows: { list, dropped: rows.dropped, revision: rows.revision, get: (id) => byId.get(id) },
    gaps: gaps.map((gap) => ({ ...gap })),
  };
}
