import type { WaitCause } from './cause.ts';
import { POLICY } from './policy.ts';
import type { QueueJobs } from './queue-jobs.ts';
import { ByTime, groupBy } from './sorted.ts';
import type { TimedJob } from './timed-jobs.ts';

/** A column with more values than this names jobs, and not kinds of job. */
const MOST_VALUES = 50;

interface Kind {
  value: string | null;
  share: number;
  arrivals: ByTime<TimedJob>;
  pickups: ByTime<TimedJob>;
}

/** A queue's jobs by the value of each trait. */
export class Traits {
  readonly #queue: QueueJobs;
  readonly #kinds = new Map<string, Map<string | null, Kind>>();

  constructor(queue: QueueJobs) {
    this.#queue = queue;
    const jobs = queue.arrivals.items;
    for (const name of Object.keys(jobs[0]?.row.traits ?? {})) {
      const groups = groupBy(jobs, ({ row }) => row.traits?.[name] ?? null);
      if (groups.size < 2 || groups.size > MOST_VALUES) continue;
      const kinds = [...groups].map(([value, alike]): [string | null, Kind] => {
        const started = alike.filter(({ startAt }) => startAt !== null);
        const arrivals = new ByTime(alike, ({ readyAt }) => readyAt as number);
        const pickups = new ByTime(started, ({ startAt }) => startAt as number);
        return [value, { value, share: alike.length / jobs.length, arrivals, pickups }];
      });
      this.#kinds.set(name, new Map(kinds));
    }
  }

  /** The trait that separates this job from the later ones that went first, if chance is unlikely to. */
  separating(job: TimedJob, from: number, to: number): WaitCause['trait'] {
    const taken = this.#queue.prompt.count(from, to);
    const found = [...this.#kinds].flatMap(([name, kinds]) => {
      const own = kinds.get(job.row.traits?.[name] ?? null);
      if (!own || own.pickups.count(from, to) > 0) return [];
      // Every job of its kind since that kind was last served has been left too.
      const since = own.pickups.lastBy(from)?.startAt ?? Number.NEGATIVE_INFINITY;
      const left = new Set(own.arrivals.between(since, to, 20).map(({ readyAt }) => readyAt)).size;
      const takenSince = this.#queue.prompt.count(own.arrivals.firstAfter(since)?.readyAt ?? from, to);
      const chance = Math.min((1 - own.share) ** taken, kinds.size / arrangements(left, takenSince));
      if (chance * this.#kinds.size > POLICY.chance || (left < 2 && since > 0)) return [];
      const others = [...kinds.values()].filter(
        ({ pickups }) => pickups.count(own.arrivals.firstAfter(since)?.readyAt ?? from, to) > 0,
      );
      return { chance, trait: { name, value: own.value, taken: others.slice(0, 5).map(({ value }) => value) } };
    });
    return found.sort((a, b) => a.chance - b.chance)[0]?.trait;
  }

  /** A job that shares a trait with this one, ran while it waited, and ended just as it or the next of its kind began. */
  runningAlike(job: TimedJob, at: number): TimedJob | undefined {
    for (const [name, kinds] of this.#kinds) {
      const own = kinds.get(job.row.traits?.[name] ?? null);
      const other = own?.pickups.lastBy(at - 0.001);
      if (own && other && other.endAt !== null && other.endAt >= at - POLICY.promptMs) return other;
    }
    return undefined;
  }
}

/** In how many orders so many jobs of two sorts can stand. */
function arrangements(some: number, others: number): number {
  let ways = 1;
  for (let each = 1; each <= some; each++) ways *= (others + each) / each;
  return ways;
}
