import type { WorkerHistory } from '../workers/timeline.ts';
import { Capacity, queuesByWorkers } from './capacity.ts';
import { POLICY } from './policy.ts';
import { ByTime, groupBy, quantile } from './sorted.ts';
import { type TimedJob, timeJobs, waitOf, wasPrompt } from './timed-jobs.ts';
import type { WaitEvidence } from './wait.ts';

const startOf = ({ startAt }: TimedJob) => startAt as number;

/** Some jobs, in each of the orders that the facts of a wait ask for. */
export class JobOrders {
  readonly arrivals: ByTime<TimedJob>;
  readonly pickups: ByTime<TimedJob>;
  /** The pickups of jobs that had not waited, and of those that had. */
  readonly prompt: ByTime<TimedJob>;
  readonly waited: ByTime<TimedJob>;

  constructor(readonly jobs: readonly TimedJob[]) {
    const started = jobs.filter(({ startAt, row }) => startAt !== null && row.state !== 'cancelled');
    this.arrivals = new ByTime(
      jobs.filter(({ readyAt, atLeast }) => readyAt !== null && !atLeast),
      ({ readyAt }) => readyAt as number,
    );
    this.pickups = new ByTime(started, startOf);
    this.prompt = new ByTime(this.pickups.items.filter(wasPrompt), startOf);
    this.waited = new ByTime(
      this.pickups.items.filter((job) => !wasPrompt(job) && (waitOf(job) ?? 0) > POLICY.promptMs),
      startOf,
    );
  }
}

export class QueueJobs extends JobOrders {
  constructor(
    readonly name: string | null,
    jobs: readonly TimedJob[],
    /** Of the workers that serve it, with whatever other queues they serve. */
    readonly capacity: Capacity,
    readonly sharesWith: readonly (string | null)[],
  ) {
    super(jobs);
  }
}

/** Every queue of one table. */
export class TableJobs extends JobOrders {
  readonly queues = new Map<string | null, QueueJobs>();
  readonly finishes: ByTime<TimedJob>;

  constructor(
    readonly evidence: WaitEvidence,
    jobs = timeJobs(evidence),
  ) {
    super(jobs);
    const byQueue = groupBy(jobs, ({ row }) => row.queue);
    for (const each of byQueue.values()) endOrphans(each, evidence);
    this.finishes = new ByTime(
      jobs.filter(({ endAt, endExact }) => endExact && Number.isFinite(endAt)),
      ({ endAt }) => endAt as number,
    );
    for (const names of queuesByWorkers(byQueue)) {
      const capacity = new Capacity(
        names.flatMap((name) => byQueue.get(name) ?? []),
        evidence.now,
      );
      for (const name of names) this.queues.set(name, new QueueJobs(name, byQueue.get(name) ?? [], capacity, names));
    }
  }
}

export function usualWait(jobs: readonly TimedJob[]): number | null {
  const waits = jobs.flatMap((job) => {
    if (job.waiting || job.change !== 'insert') return [];
    // With no pickup time, Doorbell's sight of the pickup is all there is.
    return job.startExact ? (waitOf(job) ?? []) : wasPrompt(job) && job.readyAt ? startOf(job) - job.readyAt : [];
  });
  return waits.length >= POLICY.fewestForUsual ? quantile(waits, 0.5) : null;
}

/** A running row that has outlived its worker fills no slot. */
function endOrphans(jobs: readonly TimedJob[], { now, workers }: WaitEvidence): void {
  const runs = jobs.flatMap(({ startAt, endAt }) => (Number.isFinite(endAt) ? (endAt as number) - (startAt ?? 0) : []));
  const longest = runs.reduce((a, b) => Math.max(a, b), 0);
  for (const job of jobs) {
    if (job.row.state !== 'running' || job.startAt === null) continue;
    const age = now - job.startAt;
    const overdue = runs.length >= 2 && age > 2 * longest + 1_000;
    const farOverdue = runs.length >= 20 && age > 20 * longest + POLICY.recentMs;
    const abandoned = age > Math.max(POLICY.abandonedMs, 2 * longest);
    if (job.row.leaseExpired || farOverdue || abandoned || (overdue && workerChangedSince(job.startAt, workers)))
      job.endAt = job.startAt + Math.min(age, quantile(runs, 0.5) ?? 0);
  }
}

function workerChangedSince(time: number, history: WorkerHistory | null): boolean {
  const periods = history?.workers.flatMap((worker) => worker.periods) ?? [];
  const anyStayed = periods.some(({ goneAt }) => goneAt === null);
  return (history?.seesAll && !anyStayed) || periods.some(({ from, goneAt }) => (goneAt ?? from ?? 0) > time);
}
