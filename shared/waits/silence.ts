// The stretch around a wait in which no hint woke a worker of its queue. Its jobs most likely share one cause.
import type { WaitFacts } from './facts.ts';
import { POLICY, shareOf } from './policy.ts';
import { startOf, type TimedJob, wasPrompt } from './timed-jobs.ts';

/** So many jobs on each side show what a queue's workers usually do. */
const NEARBY_JOBS = 10;

export interface Silence {
  /** When a new job last woke a worker before it, and first did after it. */
  wokeBefore: number | null;
  wokeAfter: number | null;
  /** The first and the last time that a new job was left, up to when the queue moved again. */
  firstLeftAt: number;
  lastLeftAt: number;
  /** At how many moments that happened. */
  timesLeft: number;
  /** When the queue moved again, by a pickup or a wake. It is the end of the wait if it has not. */
  until: number;
  /** The jobs before it, and those after it, mostly started at once. Null where there are none. */
  promptBefore: boolean | null;
  promptAfter: boolean | null;
}

export function silenceAround({ queue, queueFacts: { unanswered }, from, stall }: WaitFacts): Silence {
  const wokeBefore = queue.wokeWorker.lastBy(from)?.readyAt ?? null;
  const wokeAfter = queue.wokeWorker.firstAfter(from + POLICY.slackMs)?.readyAt ?? null;
  const until = Math.min(stall.to, wokeAfter ?? stall.to);
  const firstLeftAt = Math.min(from, unanswered.firstAfter(wokeBefore ?? Number.NEGATIVE_INFINITY) ?? from);
  const lastLeftAt = Math.max(from, unanswered.lastBy(until - POLICY.promptMs) ?? from);
  const werePrompt = (jobs: readonly TimedJob[]) => {
    // A job that waited for a slot says nothing about its hint.
    const told = jobs.filter((job) => job.change === 'insert' && !queue.capacity.handedOver.has(job));
    return told.length === 0 ? null : shareOf(told, wasPrompt) > POLICY.most;
  };
  const before = queue.pickups.around(firstLeftAt, NEARBY_JOBS).filter((job) => startOf(job) <= firstLeftAt);
  const after = wokeAfter === null ? [] : queue.arrivals.between(wokeAfter - 1, Number.POSITIVE_INFINITY, NEARBY_JOBS);
  return {
    wokeBefore,
    wokeAfter,
    firstLeftAt,
    lastLeftAt,
    timesLeft: Math.max(1, unanswered.count(firstLeftAt - 1, lastLeftAt)),
    until,
    promptBefore: werePrompt(before),
    promptAfter: werePrompt(after.filter(({ startAt }) => startAt !== null)),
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
