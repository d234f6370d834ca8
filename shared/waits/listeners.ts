// Who listened for a queue's jobs, and who looked. Listeners rarely have names and share channels, so one that left as
// a queue's pickups stopped is taken to be that queue's.
import type { ClaimSeen, ListenPeriod, WorkerHistory, WorkerName, WorkerTimeline } from '../workers/timeline.ts';
import { POLICY } from './policy.ts';
import type { QueueJobs } from './queue-jobs.ts';
import { ByTime } from './sorted.ts';

export interface Listening extends ListenPeriod {
  worker: WorkerTimeline;
}

export function nameOf({ worker: { number, name, role }, pid }: Listening): WorkerName {
  return { number, name, role, pid };
}

export class Listeners {
  /** The claims of every worker: they seldom show which queue they asked for. */
  readonly claims: ByTime<ClaimSeen>;
  readonly blockedClaims: ByTime<ClaimSeen>;
  readonly #all: Listening[];
  readonly #byQueue = new Map<string | null, Listening[]>();

  constructor(readonly history: WorkerHistory | null) {
    this.#all = history?.workers.flatMap((worker) => worker.periods.map((period) => ({ ...period, worker }))) ?? [];
    this.claims = new ByTime(history?.claims ?? [], ({ at }) => at);
    this.blockedClaims = new ByTime(
      this.claims.items.filter(({ blocked }) => blocked),
      ({ at }) => at,
    );
  }

  /** Those that may serve the queue, in the order that they began. */
  of({ name, sharesWith }: QueueJobs): Listening[] {
    let found = this.#byQueue.get(name);
    if (!found) {
      const mayServe = ({ worker: { queues } }: Listening) =>
        name === null || queues.length === 0 || sharesWith.some((queue) => queues.includes(queue as string));
      found = this.#all.filter(mayServe).sort((a, b) => (a.from ?? 0) - (b.from ?? 0));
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
    return this.of(queue).filter((period) => period.from !== null && period.from > from && period.from <= to);
  }

  /** The latest to stop listening by `time`, if the queue's prompt pickups stopped with it. */
  leftBefore(queue: QueueJobs, time: number): Listening | undefined {
    const lastPrompt = queue.prompt.lastBy(time)?.readyAt ?? Number.NEGATIVE_INFINITY;
    return this.of(queue)
      .filter(({ lastSeenAt, goneAt }) => goneAt !== null && goneAt >= lastPrompt && (lastSeenAt ?? 0) <= time)
      .sort((a, b) => (a.goneAt as number) - (b.goneAt as number))
      .at(-1);
  }

  /** No connection at all can have been listening in this time, for any queue. */
  nobodyBetween(from: number, to: number): boolean {
    const { history } = this;
    if (!history?.seesAll) return false;
    const overlaps = (period: ListenPeriod) =>
      (period.from ?? 0) < to - POLICY.slackMs && (period.goneAt === null || (period.lastSeenAt ?? 0) > from);
    return !this.#all.some(overlaps) && !history.possibleListeners.some(overlaps);
  }

  watched(time: number): boolean {
    return this.history !== null && this.history.watchedFrom <= time;
  }
}
