import type { RowFact } from '../evidence/evidence.ts';
import type { Inspection, RowEntry } from './entries.ts';

const NEGLIGIBLE_MS = 1_000;

/** Since when a row that was seen ready at `at` has waited. `clockOffset` turns the server's time into Doorbell's. */
export function waitingSince(
  { dueAt, createdAt }: RowFact,
  notReady: Inspection | null,
  at: number,
  clockOffset: number,
): RowEntry['waiting'] {
  const earliest = notReady?.startedAt ?? Number.NEGATIVE_INFINITY;
  if (dueAt !== null || createdAt !== null) {
    const stamped = Math.max(dueAt ?? 0, createdAt ?? 0) + clockOffset;
    // A retry keeps its old stamps, and a slow producer's predate its commit.
    if (stamped >= earliest) return { since: Math.min(stamped, at), atLeast: false };
  }
  return { since: at, atLeast: at - earliest > NEGLIGIBLE_MS };
}
