// The period around a wait in which no new job woke a worker of its queue. The waits in it most likely share one cause.
import type { WaitFacts } from './facts.ts';
import { POLICY, shareOf } from './policy.ts';
import { startOf, type TimedJob, wasPrompt } from './timed-jobs.ts';

/** This many jobs on each side show what a queue's workers usually do. */
const NEARBY_JOBS = 10;

export interface PeriodWithoutWakes {
  /** When a new job last woke a worker before the period, and first did after it. */
  wokeBefore: number | null;
  wokeAfter: number | null;
  /** The first and the last time that a new job came and was not claimed, up to `until`. */
  firstUnclaimedAt: number;
  lastUnclaimedAt: number;
  /** How many times that happened. Jobs of one transaction count once. */
  unclaimedArrivals: number;
  /** When the queue moved again, by a pickup or a wake. It is the end of the wait if it has not. */
  until: number;
  /** Most jobs before the period, and after it, started at once. Null where there are none. */
  startedAtOnceBefore: boolean | null;
  startedAtOnceAfter: boolean | null;
}

export function periodWithoutWakesAround({
  queue,
  queuePatterns: { unclaimedArrivals },
  from,
  noPickup,
}: WaitFacts): PeriodWithoutWakes {
  const wokeBefore = queue.wokeWorker.lastBy(from)?.readyAt ?? null;
  const wokeAfter = queue.wokeWorker.firstAfter(from + POLICY.slackMs)?.readyAt ?? null;
  const until = Math.min(noPickup.to, wokeAfter ?? noPickup.to);
  const firstUnclaimedAt = Math.min(from, unclaimedArrivals.firstAfter(wokeBefore ?? Number.NEGATIVE_INFINITY) ?? from);
  const lastUnclaimedAt = Math.max(from, unclaimedArrivals.lastBy(until - POLICY.promptMs) ?? from);
  const werePrompt = (jobs: readonly TimedJob[]) => {
    // A job that waited for a slot says nothing about its hint.
    const told = jobs.filter((job) => job.change === 'insert' && !queue.capacity.startedAsAnotherEnded.has(job));
    return told.length === 0 ? null : shareOf(told, wasPrompt) > POLICY.most;
  };
  const before = queue.pickups.around(firstUnclaimedAt, NEARBY_JOBS).filter((job) => startOf(job) <= firstUnclaimedAt);
  const after = wokeAfter === null ? [] : queue.arrivals.between(wokeAfter - 1, Number.POSITIVE_INFINITY, NEARBY_JOBS);
  return {
    wokeBefore,
    wokeAfter,
    firstUnclaimedAt,
    lastUnclaimedAt,
    unclaimedArrivals: Math.max(1, unclaimedArrivals.count(firstUnclaimedAt - 1, lastUnclaimedAt)),
    until,
    startedAtOnceBefore: werePrompt(before),
    startedAtOnceAfter: werePrompt(after.filter(({ startAt }) => startAt !== null)),
  };
}

/**
 * Other processes own the queue's jobs after this time than before it. An owner column usually holds a host and a pid,
 * but one that never repeats holds a token for each claim, and shows nothing.
 */
export function ownersChanged({ queue }: WaitFacts, time: number): boolean {
  const near = queue.pickups.around(time, 2 * NEARBY_JOBS).filter(({ row }) => row.owner);
  const before = near.filter((job) => startOf(job) <= time).map(({ row }) => row.owner);
  const after = queue.pickups
    .between(time, Number.POSITIVE_INFINITY, 20 * NEARBY_JOBS)
    .flatMap(({ row }) => row.owner ?? []);
  const repeats = new Set(before).size <= POLICY.most * before.length;
  return before.length > 0 && repeats && after.length > 0 && !after.some((owner) => before.includes(owner));
}
