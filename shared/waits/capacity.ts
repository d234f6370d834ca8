// Whether a queue's workers were full. The database does not know their limit, but full workers start each job as
// another finishes, and run as many at once as they ever do.
import { POLICY } from './policy.ts';
import { ByTime, groupBy, quantile } from './sorted.ts';
import { type TimedJob, waitOf } from './timed-jobs.ts';

/** One claim statement. Jobs with equal pickup stamps are one batch, and fill one slot until the last ends. */
interface Claim {
  startAt: number;
  endAt: number;
  endExact: boolean;
  /** One of its jobs had been waiting. */
  waited: boolean;
  /** The claim that took over its slot. */
  next: Claim | null;
  takesOver: boolean;
}

/** A stretch of time with a constant number of running claims. */
interface Stretch {
  from: number;
  to: number;
  running: number;
  /** Waiting jobs that were started in it, or at its end, as another finished. */
  handovers: number;
  /** The most that ran at once, shortly before or after. */
  most: number;
  /** The time before `from` in which the workers were surely, and possibly, full, and in which nothing ran. */
  before: Shares;
  kind: keyof Shares | null;
}

export interface Shares {
  full: number;
  perhapsFull: number;
  idle: number;
}

/** A worker may claim its next job just before it marks the last one done. */
const OVERLAP_MS = 10;
/** Doorbell sees an end that the table does not stamp up to this much later. */
const SEEN_LATE_MS = 1_300;
const SAMPLED_PICKUPS = 200;

export class Capacity {
  readonly finishes: ByTime<TimedJob>;
  /** Most of the jobs have a known end. */
  readonly known: boolean;
  readonly #stretches: ByTime<Stretch>;

  /** `jobs` are those of every queue that shares these workers. */
  constructor(jobs: readonly TimedJob[], now: number) {
    const started = jobs.filter(({ startAt }) => startAt !== null);
    this.finishes = finishesOf(started);
    this.known = started.filter(({ endAt }) => endAt !== null).length >= started.length / 2;
    const claims = claimsOf(started, now);
    pairClaims(claims);
    this.#stretches = new ByTime(stretchesOf(claims, this.finishes, now), ({ from }) => from);
  }

  /** The share of this time in which the workers were full, perhaps full, and running nothing. */
  during(from: number, to: number): Shares {
    const [start, end] = [this.#until(from), this.#until(to)];
    const share = (kind: keyof Shares) => (end[kind] - start[kind]) / Math.max(1, to - from);
    return { full: share('full'), perhapsFull: share('full') + share('perhapsFull'), idle: share('idle') };
  }

  runningAt(time: number): { count: number; most: number } {
    const stretch = this.#stretches.lastBy(time);
    return { count: stretch?.running ?? 0, most: stretch?.most ?? 0 };
  }

  #until(time: number): Shares {
    const stretch = this.#stretches.lastBy(time);
    if (!stretch) return { full: 0, perhapsFull: 0, idle: time - (this.#stretches.times[0] ?? 0) };
    const { before, kind, from } = stretch;
    return kind ? { ...before, [kind]: before[kind] + time - from } : before;
  }
}

function finishesOf(jobs: readonly TimedJob[]): ByTime<TimedJob> {
  const ended = jobs.filter(({ endAt, endExact }) => endExact && Number.isFinite(endAt));
  return new ByTime(ended, ({ endAt }) => endAt as number);
}

const hadWaited = (job: TimedJob) => (waitOf(job) ?? 0) > POLICY.promptMs;

function claimsOf(started: readonly TimedJob[], now: number): Claim[] {
  const timed = started.filter(({ endAt }) => endAt !== null);
  const batches = groupBy(timed, (job) => (job.startExact ? job.startAt : job));
  return [...batches.values()]
    .map((jobs): Claim => {
      const startAt = jobs[0]?.startAt as number;
      const last = jobs.reduce((a, b) => ((b.endAt as number) > (a.endAt as number) ? b : a));
      const endAt = Math.min(last.endAt as number, now + POLICY.recentMs);
      return {
        startAt,
        endAt: endAt - Math.min(OVERLAP_MS, (endAt - startAt) / 4),
        endExact: last.endExact || endAt > now,
        waited: jobs.some(hadWaited),
        next: null,
        takesOver: false,
      };
    })
    .sort((a, b) => a.startAt - b.startAt);
}

/** Gives each claim the slot that was freed just before it, so that a handover does not look like a free slot. */
function pairClaims(claims: readonly Claim[]): void {
  const ends = new ByTime(claims, ({ endAt }) => endAt);
  for (const claim of claims) {
    const isFree = (other: Claim) => other.next === null && other.startAt < claim.startAt;
    const earlier =
      ends.between(claim.startAt - POLICY.promptMs, claim.startAt).findLast(isFree) ??
      (claim.waited
        ? ends.between(claim.startAt, claim.startAt + SEEN_LATE_MS, 50).find((each) => !each.endExact && isFree(each))
        : undefined);
    if (!earlier) continue;
    earlier.next = claim;
    claim.takesOver = true;
  }
}

function stretchesOf(claims: readonly Claim[], finishes: ByTime<TimedJob>, now: number): Stretch[] {
  const steps = claims.flatMap(({ startAt, endAt, next, takesOver, waited }) => {
    const followsFinish = takesOver || finishes.count(startAt - POLICY.slackMs, startAt) > 0;
    const start = { at: startAt, step: takesOver ? 0 : 1, handover: waited && followsFinish };
    return next || endAt > now ? [start] : [start, { at: endAt, step: -1, handover: false }];
  });
  const stretches: Stretch[] = [];
  for (const { at, step, handover } of steps.sort((a, b) => a.at - b.at)) {
    const last = stretches.at(-1);
    if (last && handover) last.handovers++;
    if (step === 0) continue;
    if (last) last.to = at;
    const running = (last?.running ?? 0) + step;
    stretches.push({ from: at, to: now, running, handovers: 0, most: 0, before: undefined as never, kind: null });
  }
  const earlier = recentPeaks(stretches, (old, current) => current.from - old.to);
  const later = recentPeaks(stretches.toReversed(), (old, current) => old.from - current.to).reverse();
  const total: Shares = { full: 0, perhapsFull: 0, idle: 0 };
  for (const [index, stretch] of stretches.entries()) {
    const peaks = [earlier[index], later[index]] as number[];
    stretch.most = Math.max(...peaks);
    stretch.kind = kindOf(stretch, Math.min(...peaks));
    stretch.before = { ...total };
    if (stretch.kind) total[stretch.kind] += stretch.to - stretch.from;
  }
  return stretches;
}

/** More jobs running on only one side may mean that the fleet shrank or grew. On both, a slot was free. */
function kindOf({ running, most, handovers }: Stretch, lesserPeak: number): Stretch['kind'] {
  if (running === 0) return 'idle';
  if (running >= most || handovers >= 2) return 'full';
  return running >= lesserPeak ? 'perhapsFull' : null;
}

/** For each stretch, the most that ran in it or in those within `recentMs` before it in the list. */
function recentPeaks(stretches: readonly Stretch[], distance: (old: Stretch, current: Stretch) => number): number[] {
  const falling: Stretch[] = [];
  let first = 0;
  return stretches.map((stretch) => {
    while (falling.length > first && (falling.at(-1) as Stretch).running <= stretch.running) falling.pop();
    falling.push(stretch);
    while (distance(falling[first] as Stretch, stretch) > POLICY.recentMs) first++;
    return (falling[first] as Stretch).running;
  });
}

/** Queues share workers if an owner column says so, or if one's finishes start the other's waiting jobs. */
export function queuesByWorkers(queues: ReadonlyMap<string | null, TimedJob[]>): (string | null)[][] {
  const groups = new Map([...queues.keys()].map((queue) => [queue, [queue]]));
  const join = (a: string | null, b: string | null) => {
    const [into, from] = [groups.get(a) ?? [], groups.get(b) ?? []];
    if (into === from) return;
    into.push(...from);
    for (const queue of from) groups.set(queue, into);
  };
  const owners = new Map<string, string | null>();
  for (const [queue, jobs] of queues) {
    for (const { row, startAt } of jobs) {
      if (!row.owner || startAt === null) continue;
      if (owners.has(row.owner)) join(owners.get(row.owner) ?? null, queue);
      else owners.set(row.owner, queue);
    }
  }
  const finishes = new Map([...queues].map(([queue, jobs]) => [queue, finishesOf(jobs)]));
  const all = finishesOf([...queues.values()].flat());
  for (const [queue, jobs] of queues) {
    const starts = [...new Set(jobs.filter((job) => job.startExact && hadWaited(job)).map((job) => job.startAt))];
    const every = Math.ceil(starts.length / SAMPLED_PICKUPS);
    const sample = starts.filter((_, index) => index % every === 0) as number[];
    const preceding = sample.flatMap((at) => {
      const finish = all.lastBy(at + 1);
      return finish && at - (finish.endAt as number) <= POLICY.slackMs ? { finish, at } : [];
    });
    for (const [other, hits] of groupBy(preceding, ({ finish }) => finish.row.queue)) {
      const gap = quantile(
        hits.map(({ finish, at }) => at - (finish.endAt as number)),
        0.9,
      ) as number;
      const expected = sample.reduce((sum, at) => sum + (finishes.get(other)?.chanceWithin(gap, at) ?? 0), 0);
      if (other !== queue && isBeyondChance(hits.length, expected)) join(queue, other);
    }
  }
  return [...new Set(groups.values())];
}

/** By the Poisson distribution. */
function isBeyondChance(seen: number, expected: number): boolean {
  let term = Math.exp(-expected);
  let fewer = 0;
  for (let count = 0; count < seen; count++) {
    fewer += term;
    term *= expected / (count + 1);
  }
  return 1 - fewer < POLICY.chance / 2;
}
