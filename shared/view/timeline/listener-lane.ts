import type { ListenerGap, Period, Stretch, TimelineFrame } from '../../contract/timeline.ts';
import type { Gap, ListenerState } from '../../ledger/entries.ts';
import { firstIndex } from '../lists.ts';
import { type Clock, overlaps } from './worker-lanes.ts';

export function listenerLane(
  { listener, gaps: all }: { listener: ListenerState; gaps: readonly Gap[] },
  period: Period,
  step: number,
  { now, began }: Clock,
): TimelineFrame['listener'] {
  const gaps: ListenerGap[] = [];
  const first = firstIndex(all.length, (index) => (all[index]?.to ?? now) >= period.from);
  for (let index = first, gap = all[index]; gap && gap.from <= period.to; gap = all[++index]) {
    const end = { to: gap.to ?? now, open: gap.to === null };
    const last = gaps.at(-1);
    if (last && gap.from - last.from < step) Object.assign(last, end, { count: last.count + 1 });
    else gaps.push({ from: gap.from, ...end, order: gap.order, count: 1, reason: gap.reason });
  }
  // Behind a pooler or on a standby, a registration hears nothing.
  const hears = listener.phase === 'listening' || listener.phase === 'inspecting';
  const until = hears ? now : (listener.provenAt ?? began);
  const stretches = [began, ...gaps.map(({ to }) => to)].map(
    (from, index): Stretch => ({ kind: 'listening', from, to: Math.min(until, gaps[index]?.from ?? until) }),
  );
  return { gaps, stretches: stretches.filter(({ from, to }) => to > from).filter(overlaps(period)) };
}
