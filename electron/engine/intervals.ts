/** Jittered, so that many clients of a restarted server do not all return at once. */
export function backoffMs(failures: number, { firstRetryMs, longestRetryMs }: Intervals): number {
  return Math.min(longestRetryMs, firstRetryMs * 2 ** failures) * (0.5 + Math.random() / 2);
}

export const INTERVALS = {
  heartbeatMs: 2_000,
  heartbeatDeadlineMs: 3_000,
  reconcileMs: 5_000,
  sampleMs: 1_000,
  /** Where hints cannot arrive. */
  pollMs: 1_000,
  /** How long a probe may take to arrive before the route counts as a transaction pooler. */
  probeMs: 2_000,
  /** How long one of the stepper's transactions may stay open before it must be extended. */
  holdMs: 60_000,
  /** Multiplies the server time that each inspection is charged, and so the pauses between inspections. */
  budgetChargeFactor: 1,
  firstRetryMs: 100,
  longestRetryMs: 3_000,
};

export type Intervals = typeof INTERVALS;
