import type { Column, View } from '../contract/frame.ts';
import type { Gap } from '../ledger/entries.ts';
import { countBefore, firstIndex, type Sequence } from './lists.ts';

export type Range = View['ranges'][Column];

/** One range of the list that merging the gaps into the entries would give, found without merging them. */
export function sliceWithGaps<Entry extends { order: number }, Item>(
  entries: Sequence<Entry>,
  gaps: Sequence<Gap>,
  range: Range,
  show: { entry(entry: Entry): Item; gap(gap: Gap): Item },
): { length: number; matching: number; start: number; items: Item[] } {
  const length = entries.length + gaps.length;
  const start = startOf(range, entries, gaps);
  let nextGap = firstIndex(
    gaps.length,
    (index) => index + countBefore(entries, (gaps.at(index) as Gap).order) >= start,
  );
  let nextEntry = start - nextGap;
  const items: Item[] = [];
  while (items.length < range.count) {
    const entry = nextEntry < entries.length ? entries.at(nextEntry) : undefined;
    const gap = gaps.at(nextGap);
    if (gap && (!entry || gap.order < entry.order)) {
      items.push(show.gap(gap));
      nextGap++;
    } else if (entry) {
      items.push(show.entry(entry));
      nextEntry++;
    } else break;
  }
  return { length, matching: entries.length, start, items };
}

function startOf({ from, count }: Range, entries: Sequence<{ order: number }>, gaps: Sequence<Gap>): number {
  const length = entries.length + gaps.length;
  const edge = Math.max(0, length - count);
  if (from === 'edge') return edge;
  const index = 'index' in from ? from.index : countBefore(entries, from.order) + countBefore(gaps, from.order);
  // A filter can shorten the list under a window that has scrolled far down.
  return index < length ? index : edge;
}
