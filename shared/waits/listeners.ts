// Who listened for a queue's jobs, and who looked. Listeners rarely have names and share channels, so one that left as
// a queue's pickups stopped is taken to be that queue's.
import type { ClaimSeen, ListenPeriod, WorkerHistory, WorkerName, WorkerTimeline } from '../workers/timeline.ts';
import { POLICY } from './policy.ts';
import type { QueueJobs, TableJobs } from './queue-jobs.ts';
import { ByTime } from './sorted.ts';

export interface Listening extends ListenPeriod {
  /** Null for a connection that may be a listener. */
  worker: WorkerTimeline | null;
}

export function nameOf({ worker, pid }: Listening): WorkerName | undefined {
  return worker ? { number: worker.number, name: worker.name, role: worker.role, pid } : undefined;
}

export function serves({ worker }: Listening, { name }: QueueJobs): boolean {
  return worker !== null && (name === null || worker.queues.includes(name));
}

/** It is known to serve the queue, or the table has no other. */
export function mustServe(period: Listening, queue: QueueJobs, table: TableJobs): boolean {
  return table.hasOneQueue || serves(period, queue);
}

export class Listeners {
  readonly claims: ByTime<ClaimSeen>;
  readonly blockedClaims: ByTime<ClaimSeen>;
  readonly #all: Listening[];
  readonly #endedClaimers: Listening[];
  readonly #byQueue = new Map<string | null, Listening[]>();

  constructor(readonly history: WorkerHistory | null) {
    this.#all = [
      ...(history?.workers.flatMap((worker) => worker.periods.map((period) => ({ ...period, worker }))) ?? []),
      ...(history?.possibleListeners.map((period) => ({ ...period, worker: null })) ?? []),
    ].sort((a, b) => (a.from ?? 0) - (b.from ?? 0));
    this.#endedClaimers = history?.endedClaimers?.map((period) => ({ ...period, worker: null })) ?? [];
    this.claims = new ByTime(history?.claims ?? [], ({ at }) => at);
    const blocked = this.claims.items.filter((claim) => claim.blocked);
    this.blockedClaims = new ByTime(blocked, ({ at }) => at);
  }

  /** Those that may serve the queue, in the order that they began. */
  of({ name, sharesWith }: QueueJobs): Listening[] {
    let found = this.#byQueue.get(name);
    if (!found) {
      const mayServe = ({ worker }: Listening) =>
        name === null || !worker?.queues.length || sharesWith.some((queue) => worker.queues.includes(queue as string));
      found = this.#all.filter(mayServe);
      this.#byQueue.set(name, found);
    }
    return found;
  }

  upThroughout(queue: QueueJobs, from: number, to: number): Listening[] {
    return this.of(queue).filter(
      (period) => (period.from ?? 0) <= from && (period.goneAt === null || (period.lastSeenAt ?? 0) >= to),
    );
  }

  connectedBetween(queue: QueueJobs, from: number, to: number): Listening[] {
    return this.of(queue).filter(({ from: at }) => at !== null && at > from && at <= to);
  }

  /** For how much of this time the worker is known to have listened. */
  listenedMs(name: WorkerName | undefined, from: number, to: number): number {
    const periods = this.history?.workers.find(({ number }) => number === name?.number)?.periods ?? [];
    const overlap = (period: ListenPeriod) => Math.min(to, period.lastSeenAt ?? to) - Math.max(from, period.from ?? 0);
    return periods.reduce((sum, period) => sum + Math.max(0, overlap(period)), 0);
  }

  /** Those that had stopped listening by `time`, with no job of the queue waking a worker since. Latest first. */
  leftBefore(queue: QueueJobs, time: number): Listening[] {
    const lastWoke = queue.pickedUpAtOnce.lastBy(time)?.readyAt ?? Number.NEGATIVE_INFINITY;
    const gone = [...this.of(queue), ...this.#endedClaimers]
      .filter(({ lastSeenAt, goneAt }) => goneAt !== null && goneAt >= lastWoke && (lastSeenAt ?? 0) <= time)
      .sort((a, b) => (b.goneAt as number) - (a.goneAt as number));
    const isBack = ({ worker, from }: Listening) =>
      worker?.periods.some((later) => (later.from ?? 0) > (from ?? 0) && (later.from ?? 0) <= time);
    return gone.filter((period) => !isBack(period));
  }

  /** No other queue's worker listens to its channels, so the queues that were worked without it are not its own. */
  hasOwnChannels({ worker, channels }: Listening): boolean {
    const rest = this.#all.filter((other) => other.worker !== worker);
    const known = rest.filter((other) => other.worker?.queues.length);
    const others = known.length > 0 ? known : rest;
    const isShared = (other: Listening) => other.channels.some((channel) => channels.includes(channel));
    return channels.length > 0 && others.some((other) => other.channels.length > 0) && !others.some(isShared);
  }

  /** The server cannot tell a listener behind a dead network from an idle one. Only a heartbeat since `time` can. */
  mayBeCutOff(queue: QueueJobs, time: number): boolean {
    const up = this.of(queue).filter(({ worker, goneAt }) => worker && goneAt === null);
    const own = up.filter((period) => serves(period, queue));
    const beats = (own.length > 0 ? own : up).map(({ worker }) => worker as WorkerTimeline);
    const isSilent = ({ lastHeartbeatAt }: WorkerTimeline) => lastHeartbeatAt !== undefined && lastHeartbeatAt < time;
    return (
      beats.some(({ heartbeatOverdueSince }) => heartbeatOverdueSince) || (beats.length > 0 && beats.every(isSilent))
    );
  }

  /** No connection can have been listening for the queue in this time. */
  nobodyBetween(queue: QueueJobs, from: number, to: number): boolean {
    const overlaps = (period: ListenPeriod) =>
      (period.from ?? 0) < to - POLICY.slackMs && (period.goneAt === null || (period.lastSeenAt ?? 0) > from);
    const candidates = [...this.of(queue), ...this.#all.filter(({ worker }) => worker?.mayServeOthers)];
    return (this.history?.seesAll ?? false) && !candidates.some(overlaps);
  }

  /** Every listener's coming and going since this time has been seen. */
  watched(time: number): boolean {
    return this.history?.seesAll === true && this.history.watchedFrom <= time;
  }
}
