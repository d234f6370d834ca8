// What is known about one wait, within its own queue. Each fact is worked out when a cause first asks for it.
import type { Shares } from './capacity.ts';
import type { FaultCode, WaitEnd } from './cause.ts';
import { type Listeners, type Listening, nameOf } from './listeners.ts';
import { POLICY } from './policy.ts';
import { pollAround } from './polls.ts';
import type { QueueJobs, TableJobs } from './queue-jobs.ts';
import type { TimedJob } from './timed-jobs.ts';
import { Traits } from './traits.ts';
import type { Fault } from './wait.ts';

/** A long wait in a backlog is judged by so many of the pickups in it. */
const SCANNED = 300;

/** What the waits of one queue share. */
export class QueueFacts {
  #traits?: Traits;
  readonly #polls = new Map<number, ReturnType<typeof pollAround>>();

  constructor(
    readonly table: TableJobs,
    readonly queue: QueueJobs,
    readonly listeners: Listeners,
  ) {}

  get traits(): Traits {
    this.#traits ??= new Traits(this.queue);
    return this.#traits;
  }

  pollAround(time: number): ReturnType<typeof pollAround> {
    const { pickups } = this.queue;
    const place = pickups.upTo(time);
    const block = pickups.items.length > 200 ? place - (place % 10) : place;
    if (!this.#polls.has(block)) this.#polls.set(block, pollAround(this.queue, time));
    return this.#polls.get(block) ?? null;
  }
}

export class WaitFacts {
  readonly table: TableJobs;
  readonly queue: QueueJobs;
  readonly listeners: Listeners;
  readonly from: number;
  readonly to: number;
  readonly capacity: Shares;
  /** The longest part of the wait in which no waiting job of its queue was picked up. */
  readonly stall: { from: number; to: number; endedWith: TimedJob | null };
  /** Later jobs of its queue that were picked up as they arrived, in the stall. Each proves a free, awake worker. */
  readonly overtakenBy: number;
  readonly endedBy: WaitEnd | undefined;

  constructor(
    readonly job: TimedJob,
    readonly shared: QueueFacts,
  ) {
    this.table = shared.table;
    this.queue = shared.queue;
    this.listeners = shared.listeners;
    this.from = job.readyAt as number;
    this.to = job.waitedUntil as number;
    this.capacity = this.queue.capacity.during(this.from, this.to);
    this.stall = this.#longestStall();
    this.overtakenBy = this.queue.prompt.count(this.from + POLICY.promptMs, this.stall.to - POLICY.promptMs);
    this.endedBy = this.stall.endedWith ? this.whatPrompted(this.stall.endedWith) : undefined;
  }

  get owedHint(): boolean {
    return !this.job.row.noHintExpected && this.table.evidence.hintsOn.includes(this.job.change);
  }

  get lastPickupAt(): number | null {
    return this.queue.pickups.lastBy(this.from)?.startAt ?? null;
  }

  /** Other queues that had a job picked up while this one waited. */
  get workedQueues(): (string | null)[] {
    return [...this.table.queues.values()]
      .filter((other) => other !== this.queue && other.pickups.count(this.from, this.table.evidence.now) > 0)
      .map(({ name }) => name);
  }

  /** Jobs of its queue that arrived apart from it, and from each other, and were left for as long as it was. */
  get laterArrivalsLeft(): number {
    const later = this.queue.arrivals.between(this.from + POLICY.promptMs, this.stall.to - POLICY.patienceMs / 2, 50);
    const left = later.filter((job) => job.change === 'insert' && (job.startAt ?? this.stall.to) >= this.stall.to);
    return new Set(left.map(({ readyAt }) => readyAt)).size;
  }

  fault(codes: readonly FaultCode[]): Fault | undefined {
    const { job, from, to } = this;
    return this.table.evidence.faults.find(
      (fault) =>
        codes.includes(fault.code) &&
        (fault.jobs === null || fault.jobs.includes(job.row.id)) &&
        (fault.to === null || fault.to >= from) &&
        (fault.from === null || fault.from <= to || job.waiting),
    );
  }

  /** What, beyond chance, came just before this pickup. */
  whatPrompted(picked: TimedJob): WaitEnd | undefined {
    const { queue, table } = this;
    const at = picked.startAt as number;
    // With no pickup time, it came between the last sight of the job waiting and the first of it taken.
    const earliest = (picked.startExact ? at : (picked.waitedUntil ?? at)) - POLICY.promptMs;
    const connect = this.listeners
      .connectedBetween(queue, earliest - POLICY.patienceMs / 2, at + POLICY.slackMs)
      .at(-1);
    const candidates: { end: WaitEnd; chance: number }[] = [];
    if (connect) {
      const end = { by: 'connect', worker: nameOf(connect), at: connect.from as number } as const;
      candidates.push({ end, chance: Math.max(2, at - end.at) / POLICY.recentMs });
    }
    for (const [by, events] of [
      ['arrival', queue.arrivals],
      ['arrival', table.arrivals],
      ['finish', queue.capacity.finishes],
    ] as const) {
      const place = events.upTo(at + (by === 'arrival' ? 2 : 0)) - 1;
      const [other, time = 0] = [events.items[place], events.times[place]];
      if (!other || time < earliest || other.readyAt === picked.readyAt) continue;
      if (by === 'arrival' && other.change !== 'insert') continue;
      const chance = events.chanceWithin(picked.startExact ? at - time : POLICY.promptMs, at);
      // Another queue's hint wakes this queue's worker only if they share a channel, so it takes more to believe.
      const most = other.row.queue === queue.name ? 0.5 : 0.25;
      if (chance < most) candidates.push({ end: { by, job: other.row.id, at: time }, chance });
    }
    return candidates.sort((a, b) => a.chance - b.chance)[0]?.end;
  }

  /** The first listener that came after the job did, with nothing of its queue picked up at once in between. */
  get returned(): Listening | undefined {
    const { queue, from, to } = this;
    const connects = this.listeners.connectedBetween(queue, from, to + POLICY.slackMs);
    const awake = queue.prompt.firstAfter(from + POLICY.promptMs)?.readyAt ?? Number.POSITIVE_INFINITY;
    const early = connects.filter((period) => (period.from as number) <= awake + POLICY.slackMs);
    const left = this.listeners.leftBefore(queue, from);
    return (
      early.find(({ worker }) => worker === left?.worker) ??
      early.find(({ worker }) => worker.queues.includes(queue.name as string)) ??
      early[0]
    );
  }

  /** The waiting jobs of its queue that were picked up in its wait, itself included. */
  get pickedMeanwhile(): TimedJob[] {
    return this.queue.waited.between(this.from, this.job.startAt ?? this.to, SCANNED);
  }

  #longestStall(): WaitFacts['stall'] {
    const picked = this.pickedMeanwhile;
    let longest: WaitFacts['stall'] = { from: this.from, to: this.from, endedWith: null };
    let from = this.from;
    for (const job of picked) {
      const to = job.startAt as number;
      if (to - from > longest.to - longest.from) longest = { from, to, endedWith: job };
      from = to;
    }
    const isOpen = picked.length < SCANNED && this.to - from > longest.to - longest.from;
    return isOpen ? { from, to: this.to, endedWith: null } : longest;
  }
}
