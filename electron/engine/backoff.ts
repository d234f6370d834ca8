import type { Rhythm } from './session/options.ts';

/** Jittered, so that many clients of a restarted server do not all return at once. */
export function backoffMs(failures: number, { firstRetryMs, longestRetryMs }: Rhythm): number {
  return Math.min(longestRetryMs, firstRetryMs * 2 ** failures) * (0.5 + Math.random() / 2);
}
