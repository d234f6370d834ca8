import type { WaitKind } from '../../contract/timeline.ts';
import type { RowEntry } from '../../ledger/entries.ts';
import { stampOf } from '../../waits/timed-jobs.ts';

export interface PlottedJob {
  row: RowEntry;
  /** When it became ready or, failing that, was found. */
  at: number;
  kind: WaitKind | 'unmeasured';
  /** From ready to pickup, in whole milliseconds. Zero unless both are known. */
  wait: number;
}

export function timesOf(row: RowEntry, clockOffset: number): PlottedJob {
  const { fact, story, waiting, foundAt } = row;
  const unmeasured = (at: number | null): PlottedJob => ({ row, at: at ?? foundAt, kind: 'unmeasured', wait: 0 });
  // A locked row may be in a worker's hands already.
  if (waiting) return fact.holder ? unmeasured(waiting.since) : { row, at: waiting.since, kind: 'waiting', wait: 0 };
  if (fact.state === 'scheduled') return unmeasured(null);

  const byTable = stampOf(fact);
  const stamp = byTable === null ? null : byTable + clockOffset;
  const isOfEarlierAttempt = story.change === 'retry' && stamp !== null && stamp < (story.notReadyAt ?? 0);
  const readyStamp = isOfEarlierAttempt ? null : stamp;
  const readyAt = readyStamp ?? story.readyAt;
  if (readyAt === null) return unmeasured(null);

  const stampedPickup = fact.pickedUpAt === null ? null : fact.pickedUpAt + clockOffset;
  const isStamped = stampedPickup !== null && stampedPickup >= readyAt;
  const takenAt = isStamped ? stampedPickup : story.takenAt;
  if (takenAt === null || takenAt < readyAt) return unmeasured(story.readyAt ?? Math.min(readyAt, foundAt));
  const kind = isStamped && readyStamp !== null ? 'table' : 'seen';
  return { row, at: readyAt, kind, wait: Math.round(takenAt - readyAt) };
}
