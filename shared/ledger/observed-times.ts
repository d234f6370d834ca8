import type { RowState } from '../vocabulary.ts';
import type { ObservedTimes } from './entries.ts';
import type { RowHistory } from './inspection-history.ts';

export const NO_TIMES: ObservedTimes = {
  notReadyAt: null,
  readyAt: null,
  change: null,
  hintAt: null,
  takenAt: null,
  endedAt: null,
};

export function timesWhenReady({ notReady, change, claimed }: RowHistory, at: number): ObservedTimes {
  return { ...NO_TIMES, notReadyAt: notReady?.startedAt ?? null, readyAt: claimed ? null : at, change };
}

/** After a row was seen to enter a state other than ready. */
export function timesAfter(story: ObservedTimes, state: RowState, at: number): ObservedTimes {
  if (state === 'running') return { ...story, takenAt: story.takenAt ?? at };
  const ended = state === 'done' || state === 'failed' || state === 'gone';
  return ended ? { ...story, takenAt: story.takenAt ?? at, endedAt: story.endedAt ?? at } : story;
}
