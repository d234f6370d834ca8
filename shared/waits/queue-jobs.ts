import { Capacity } from './capacity.ts';
import { endOrphans } from './orphans.ts';
import { POLICY } from './policy.ts';
import { queuesByWorkers } from './shared-workers.ts';
import { ByTime, groupBy, quantile } from './sorted.ts';
import { finishesOf, hadWaited, runTimes, startOf, type TimedJob, waitOf, wasPrompt } from './timed-jobs.ts';
import type { WaitEvidence } from './wait.ts';

/** Some jobs, in each of the orders that the facts of a wait ask for. */
class JobOrders {
  readonly arrivals: ByTime<TimedJob>;
  readonly pickups: ByTime<TimedJob>;
  readonly finishes: ByTime<TimedJob>;

  constructor(readonly jobs: readonly TimedJob[]) {
    const dated = jobs.filter(({ readyAt, mayBeReadyEarlier }) => readyAt !== null && !mayBeReadyEarlier);
    this.arrivals = new ByTime(dated, ({ readyAt }) => readyAt as number);
    const started = jobs.filter(({ startAt, row }) => startAt !== null && row.state !== 'cancelled');
    this.pickups = new ByTime(started, startOf);
    this.finishes = finishesOf(jobs);
  }
}

export class QueueJobs extends JobOrders {
  /** The pickups of jobs that had waited. */
  readonly pickupsAfterWaiting: ByTime<TimedJob>;
  /** Jobs that were picked up as they arrived, by their arrival. */
  readonly pickedUpAtOnce: ByTime<TimedJob>;
  /** Those of them that took no slot that had just been freed. Each proves a free, awake worker. */
  readonly wokeWorker: ByTime<TimedJob>;
  /** How soon after a hint a free worker of this queue claims. */
  readonly reactionMs: number;
  readonly running: readonly TimedJob[];
  /** The latest running job that is taken to have lost its worker. */
  readonly abandonedJob: TimedJob | undefined;
  /** Null when too few of its jobs have ended to tell. */
  readonly longestRunMs: number | null;
  /** Its latest known pickup. Where a job's pickup time is lost, the time when that job arrived stands in. */
  readonly lastWorkedAt: number | null;

  constructor(
    readonly name: string | null,
    jobs: readonly TimedJob[],
    /** Of the workers that serve it, with whatever other queues they serve. */
    readonly capacity: Capacity,
    readonly sharesWorkersWith: readonly (string | null)[],
    reactionInTableMs: number,
  ) {
    super(jobs);
    const quick = quickWaits(jobs);
    const isUsuallyQuick = quick.length > 1 && quick.length > POLICY.majority * this.pickups.items.length;
    const reactionMs = Math.max(reactionInTableMs, isUsuallyQuick ? reactionOf(quick) : 0);
    this.reactionMs = reactionMs;
    const cameAt = (job: TimedJob) => job.readyAt ?? startOf(job);
    this.pickupsAfterWaiting = new ByTime(this.pickups.items.filter(hadWaited), startOf);
    this.pickedUpAtOnce = new ByTime(this.pickups.items.filter(wasPrompt), cameAt);
    const atOnce = (job: TimedJob) => !job.startExact || (waitOf(job) ?? 0) <= reactionMs;
    const woke = this.pickedUpAtOnce.items.filter(
      (job) => atOnce(job) && job.turnedReadyBy === 'insert' && !capacity.startedAsAnotherEnded.has(job),
    );
    this.running = jobs.filter(({ endAt }) => endAt === Number.POSITIVE_INFINITY);
    this.abandonedJob = this.pickups.items.findLast(({ orphaned }) => orphaned === 'likely');
    const runs = runTimes(jobs);
    this.longestRunMs = runs.length >= 2 ? quantile(runs, 1) : null;
    this.wokeWorker = new ByTime(woke, cameAt);
    const ended = this.arrivals.items.findLast(({ row }) => row.state === 'done' || row.state === 'failed');
    // A job that awaits a retry has been picked up before.
    const retried = jobs.findLast(({ turnedReadyBy, startAt }) => turnedReadyBy === 'retry' && startAt === null)?.row;
    const retriedAt = retried?.pickedUpAt ?? retried?.createdAt ?? 0;
    this.lastWorkedAt = Math.max(this.pickups.times.at(-1) ?? 0, ended?.readyAt ?? 0, retriedAt) || null;
  }
}

/** Every queue of one table. */
export class TableJobs extends JobOrders {
  readonly queues = new Map<string | null, QueueJobs>();
  /** How soon after a hint a free worker claims, here. */
  readonly reactionMs: number;

  constructor(
    readonly evidence: WaitEvidence,
    jobs: readonly TimedJob[],
  ) {
    const byQueue = groupBy(jobs, ({ row }) => row.queue);
    for (const each of byQueue.values()) {
      dateRunning(each);
      endOrphans(each, evidence);
    }
    super(jobs);
    const quick = quickWaits(jobs);
    this.reactionMs = reactionOf(quick.length >= POLICY.minJobsForUsual ? quick : [POLICY.slackMs / 2]);
    for (const names of queuesByWorkers(byQueue)) {
      const shared = names.flatMap((name) => byQueue.get(name) ?? []);
      const capacity = new Capacity(shared, evidence.now, this.reactionMs);
      for (const name of names)
        this.queues.set(name, new QueueJobs(name, byQueue.get(name) ?? [], capacity, names, this.reactionMs));
    }
  }

  /** So every worker is that queue's. Where finished jobs are deleted, a healthy queue shows no row. */
  get hasOneQueue(): boolean {
    return this.queues.size === 1 && (this.evidence.keepsFinished || this.queues.has(null));
  }
}

const quickWaits = (jobs: readonly TimedJob[]) =>
  jobs.flatMap((job) => (job.startExact && wasPrompt(job) ? (waitOf(job) ?? []) : []));

const reactionOf = (waits: readonly number[]) =>
  Math.min(POLICY.promptMs, 2 * (quantile(waits, POLICY.nearlyAll) as number) + 5);

export function usualWait(jobs: readonly TimedJob[]): number | null {
  const waits = jobs.flatMap((job) => {
    if (job.waiting || job.turnedReadyBy !== 'insert') return [];
    // With no pickup time, Doorbell's sight of the pickup is all there is.
    return job.startExact ? (waitOf(job) ?? []) : wasPrompt(job) && job.readyAt ? startOf(job) - job.readyAt : [];
  });
  return waits.length >= POLICY.minJobsForUsual ? quantile(waits, 0.5) : null;
}

/** A job that was found running, with no pickup time, was claimed as it came or as one of the last jobs ended. */
function dateRunning(jobs: readonly TimedJob[]): void {
  const undated = jobs.filter(
    ({ row, endAt, startExact, waitedUntil }) =>
      endAt === Number.POSITIVE_INFINITY && !startExact && waitedUntil === null && !row.seen?.notReadyAt,
  );
  if (undated.length === 0) return;
  const ends = finishesOf(jobs).times.slice(-undated.length);
  for (const job of undated) {
    const earliest = Math.max(job.readyAt ?? 0, ends.shift() ?? 0);
    if (earliest > 0) job.startAt = Math.min(startOf(job), earliest);
  }
}
