// What is known about one wait, within its own queue.
import type { Shares } from './capacity.ts';
import type { FaultCode, WaitEnd } from './cause.ts';
import { type Listeners, type Listening, mustServe, nameOf, serves } from './listeners.ts';
import { POLICY } from './policy.ts';
import { type Poll, pollAround } from './polls.ts';
import type { QueueJobs, TableJobs } from './queue-jobs.ts';
import { startOf, type TimedJob } from './timed-jobs.ts';
import { Traits } from './traits.ts';
import type { Fault } from './wait.ts';

/** A long wait in a backlog is judged by so many of the pickups in it. */
const SCANNED = 200;

/** What the waits of one queue share, worked out when one first asks. */
export class QueueFacts {
  #traits?: Traits;
  readonly #polls = new Map<number, Poll | null>();
  readonly #others = new Map<string, { worked: QueueJobs[]; full: QueueJobs[] }>();
  readonly #prompts = new Map<TimedJob, WaitEnd | undefined>();

  constructor(
    readonly table: TableJobs,
    readonly queue: QueueJobs,
    readonly listeners: Listeners,
  ) {}

  get traits(): Traits {
    this.#traits ??= new Traits(this.queue);
    return this.#traits;
  }

  pollAround(time: number): Poll | null {
    const { pickups } = this.queue;
    const place = pickups.upTo(time);
    const block = pickups.items.length > 200 ? place - (place % 10) : place;
    if (!this.#polls.has(block)) this.#polls.set(block, pollAround(this.queue, time, this.table.reactionMs));
    return this.#polls.get(block) ?? null;
  }

  /** The queues of other workers that were worked since this time, and those whose workers were full throughout. */
  othersBetween(from: number, to: number): { worked: QueueJobs[]; full: QueueJobs[] } {
    const key = `${Math.floor(from / 2_000)} ${Math.floor(to / 2_000)}`;
    let found = this.#others.get(key);
    if (!found) {
      const others = [...this.table.queues.values()].filter((other) => other !== this.queue);
      const isFull = (other: QueueJobs) =>
        other.capacity !== this.queue.capacity &&
        other.capacity.during(from, to).perhapsFull > 0.8 &&
        other.wokeWorker.count(from + 2_000, to) === 0 &&
        (other.latePickups.count(from, to) > 0 ||
          other.arrivals.lastBy(to - POLICY.lateMs)?.waiting === true ||
          other.running.some((job) => startOf(job) <= from));
      found = {
        worked: others.filter(({ workedAt }) => (workedAt ?? 0) > from - POLICY.recentMs),
        full: others.filter(isFull),
      };
      this.#others.set(key, found);
    }
    return found;
  }

  /** What, beyond chance, came just before this job was picked up. */
  whatPrompted(picked: TimedJob): WaitEnd | undefined {
    if (!this.#prompts.has(picked)) this.#prompts.set(picked, this.#likeliestPrompt(picked));
    return this.#prompts.get(picked);
  }

  #likeliestPrompt(picked: TimedJob): WaitEnd | undefined {
    const { queue, table, listeners } = this;
    const at = startOf(picked);
    // With no pickup time, it came between the last sight of the job waiting and the first of it taken.
    const unsureMs = picked.startExact ? 0 : at - (picked.waitedUntil ?? at);
    const candidates: { end: WaitEnd; chance: number }[] = [];
    const connect = listeners
      .connectedBetween(queue, at - unsureMs - POLICY.patienceMs / 2, at + POLICY.slackMs)
      .findLast((each) => mustServe(each, queue, table) || at - (each.from ?? 0) <= unsureMs + 2 * POLICY.promptMs);
    if (connect?.from) {
      // One that only may be a listener says less, since a pool opens a connection as it claims.
      const chance = connect.worker ? Math.max(2, at - connect.from) / POLICY.recentMs : 10 * POLICY.chance;
      candidates.push({ end: { by: 'connect', worker: nameOf(connect), at: connect.from }, chance });
    }
    for (const [by, events, likeliest] of [
      ['arrival', queue.arrivals, 10 * POLICY.chance],
      ['finish', queue.capacity.finishes, 25 * POLICY.chance],
      // Another queue's hint wakes this queue's worker only if they share a channel, so it takes more to believe.
      ['arrival', table.arrivals, POLICY.chance / 10],
    ] as const) {
      const place = events.upTo(at + (by === 'arrival' ? 2 : 0)) - 1;
      const [other, time = 0] = [events.items[place], events.times[place]];
      // A worker that has been idle for long may first have to open a connection.
      const withinMs = by === 'arrival' ? Math.min(POLICY.promptMs, 5 * table.reactionMs) : POLICY.promptMs;
      if (!other || at - time > unsureMs + withinMs || other === picked) continue;
      if (by === 'arrival' && (other.change !== 'insert' || other.readyAt === picked.readyAt)) continue;
      const chance = events.chanceWithin(Math.max(unsureMs, at - time), at);
      const isBelievable =
        (picked.startExact && at - time <= table.reactionMs) || by === 'finish' || chance < POLICY.chance;
      if (chance < likeliest && isBelievable)
        candidates.push({ end: { by, job: other.row.id, at: time, chance }, chance });
    }
    return candidates.sort((a, b) => a.chance - b.chance)[0]?.end;
  }
}

export class WaitFacts {
  readonly table: TableJobs;
  readonly queue: QueueJobs;
  readonly listeners: Listeners;
  readonly from: number;
  readonly to: number;
  /** The jobs that were read show all that happened from here on. It is `from`, unless the wait began before them. */
  readonly knownFrom: number;
  readonly capacity: Shares;
  /** The first of the waiting jobs of its queue that were picked up in its wait, itself included. */
  readonly pickedMeanwhile: TimedJob[];
  /** The longest part of the wait in which no waiting job of its queue was picked up. */
  readonly stall: { from: number; to: number; endedWith: TimedJob | null };
  /** How many later jobs of its queue woke a free worker, who left this one. */
  readonly overtakenBy: number;
  readonly endedBy: WaitEnd | undefined;

  constructor(
    readonly job: TimedJob,
    readonly queueFacts: QueueFacts,
  ) {
    const { table, queue } = queueFacts;
    const [from, to] = [job.readyAt as number, job.waitedUntil as number];
    this.table = table;
    this.queue = queue;
    this.listeners = queueFacts.listeners;
    this.from = from;
    this.to = to;
    const known = table.evidence.complete.find(
      (range) =>
        (range.queue === undefined || range.queue === queue.name) && range.from <= to && to <= range.to + 1_000,
    );
    this.knownFrom = Math.max(from, known?.from ?? to);
    this.capacity = queue.capacity.during(this.knownFrom, to);
    this.pickedMeanwhile = queue.latePickups.between(this.knownFrom, job.startAt ?? to, SCANNED);
    this.stall = this.#longestStall();
    this.overtakenBy = queue.wokeWorker.count(from + POLICY.promptMs, to - POLICY.promptMs);
    this.endedBy = this.stall.endedWith ? queueFacts.whatPrompted(this.stall.endedWith) : undefined;
  }

  get owedHint(): boolean {
    const { row, change } = this.job;
    // A profile tells by columns that a pickup changes, so its answer holds only while the job waits.
    const isExempt = (row.noHintExpected && row.state === 'ready') || row.seen?.hint === 'not-owed';
    return !isExempt && this.table.evidence.hintsOn.includes(change);
  }

  /** Its queue stood still for most of the wait, with a slot known to be free. */
  get stoodStill(): boolean {
    const { queue, stall, knownFrom, to, endedBy } = this;
    const stalled = stall.to - stall.from > (to - knownFrom) / 2;
    const { perhapsFull } = queue.capacity.during(stall.from, stall.to);
    return stalled && (endedBy?.by === 'arrival' || (queue.capacity.known && perhapsFull < 0.5));
  }

  /** The job that a worker claimed in answer to this job's hint, if it took another. */
  get tookInstead(): TimedJob | undefined {
    const { job, queue, table, from } = this;
    if (job.change !== 'insert') return undefined;
    return queue.pickups.between(from - 2, this.to, 10).find((other) => {
      if (other === job || (other.readyAt ?? 0) > from + 1) return false;
      if (!other.startExact && !other.row.seen?.notReadyAt) return false;
      // With no pickup time: it was still there, or had only just come, when this job did.
      const claimedAfter = other.startExact ? startOf(other) : (other.waitedUntil ?? other.readyAt ?? 0);
      return claimedAfter >= from - 2 && claimedAfter - from <= Math.min(5 * table.reactionMs, POLICY.noticeableMs);
    });
  }

  /** Doorbell was cut off from the server shortly before the queue moved again, so its workers may have been. */
  get endedWithOutage(): boolean {
    const { stall } = this;
    const isNear = (outage: { from: number; to: number }) =>
      outage.from < stall.to && outage.to > stall.to - POLICY.warnAfterMs / 2;
    return this.table.evidence.outages?.some(isNear) ?? false;
  }

  /** A steady stream of arrivals stopped too, and resumed with the pickups, as when the whole server stalls. */
  get producersStalled(): boolean {
    const { endedBy, table } = this;
    if (endedBy?.by !== 'arrival') return false;
    const silentSince = table.arrivals.lastBy(endedBy.at - POLICY.promptMs)?.readyAt ?? 0;
    return (
      endedBy.at - silentSince > POLICY.noticeableMs &&
      table.arrivals.chanceWithin(POLICY.promptMs, silentSince - POLICY.lateMs) > 0.8
    );
  }

  /** All that runs in its queue has run far longer than usual, and nothing shows that its worker is still there. */
  get mayBeOrphaned(): boolean {
    const { job, queue, table, listeners, to } = this;
    const stayedSince = (time: number) =>
      listeners.upThroughout(queue, time, to).some((period) => period.worker && mustServe(period, queue, table));
    const isDoubtful = (other: TimedJob) =>
      other.orphaned === 'perhaps' ||
      (to - startOf(other) > 5 * (queue.longestRunMs ?? to) + POLICY.patienceMs &&
        !listeners.watched(startOf(other)) &&
        !stayedSince(startOf(other)));
    return job.waiting && queue.running.length > 0 && queue.running.every(isDoubtful);
  }

  get lastPickupAt(): number | null {
    return this.queue.pickups.lastBy(this.from)?.startAt ?? null;
  }

  /** Other queues that had a job picked up while this one waited. */
  get workedQueues(): (string | null)[] {
    return this.queueFacts.othersBetween(this.from, this.to).worked.map(({ name }) => name);
  }

  /** Other queues are worked and this one never was, which says more than any cause about its hints. */
  get isNeverWorked(): boolean {
    return this.queue.workedAt === null && this.workedQueues.length > 0;
  }

  /** Another queue's workers were full, and nothing shows that they are not this queue's too. */
  get mayWaitForOthers(): boolean {
    const { job, queue, queueFacts, knownFrom, to } = this;
    const hasOwner = ({ pickups }: QueueJobs) => Boolean(pickups.lastBy(to)?.row.owner);
    const isApart = (other: QueueJobs) =>
      (hasOwner(queue) && hasOwner(other)) ||
      queue.wokeWorker.around(to, 3).some(({ readyAt }) => {
        const next = other.latePickups.firstAfter(readyAt ?? 0);
        const running = other.capacity.runningAt(readyAt ?? 0).count;
        return (next && (next.readyAt ?? 0) < (readyAt ?? 0)) || running >= other.capacity.runningAt(to).most;
      });
    return job.waiting && queueFacts.othersBetween(knownFrom, to).full.some((other) => !isApart(other));
  }

  /** At how many other moments in its stall, or just before, jobs of its queue came and were left as it was. */
  get otherArrivalsUnclaimed(): number {
    const { queue, from, stall } = this;
    const since = queue.pickups.lastBy(from)?.startAt ?? Number.NEGATIVE_INFINITY;
    const others = queue.arrivals.between(since, stall.to - POLICY.promptMs, 50);
    const left = others.filter((job) => job.change === 'insert' && (job.startAt ?? stall.to) >= stall.to);
    return new Set(left.map(({ readyAt }) => readyAt).filter((at) => at !== from)).size;
  }

  /** The listeners that left as its queue's pickups stopped. */
  get left(): Listening[] {
    return this.#gone.filter(({ worker }) => worker !== null);
  }

  /** Those, or a connection that may have been a listener. */
  get anyConnectionLeft(): boolean {
    return this.#gone.length > 0;
  }

  get #gone(): Listening[] {
    const { queue, listeners, from } = this;
    if (this.tookInstead) return [];
    // A queue that had already stopped, with nothing running, did not stop because of a later leaving.
    const first = queue.arrivals.firstAfter(this.lastPickupAt ?? from);
    const stoppedAt =
      first?.change === 'insert' && first.readyAt !== null && first.readyAt < from ? first.readyAt : from;
    const wasIdle = queue.capacity.known && queue.capacity.runningAt(stoppedAt).count === 0;
    return listeners.leftBefore(queue, wasIdle ? stoppedAt : from);
  }

  /** No job of any queue has woken a worker since it came. */
  get tableWasSilent(): boolean {
    const { from, stall } = this;
    return [...this.table.queues.values()].every(
      ({ wokeWorker }) => wokeWorker.count(from, stall.to - POLICY.promptMs) === 0,
    );
  }

  /** The listeners that came after the job did, with none of its queue's jobs waking a worker in between. */
  get returned(): Listening[] {
    const { queue, from, stall } = this;
    const awake = queue.pickedUpAtOnce.firstAfter(from + POLICY.promptMs)?.readyAt ?? Number.POSITIVE_INFINITY;
    const all = this.listeners
      .connectedBetween(queue, from, Math.min(stall.to, awake) + POLICY.slackMs)
      .filter(({ worker }) => worker);
    // Listeners that came much later, and left the job too, do not undo what the first return showed.
    const connects = all.filter((period) => (period.from ?? 0) - (all[0]?.from ?? 0) <= POLICY.recentMs);
    const own = all.filter((period) => serves(period, queue));
    if (this.tookInstead || own.length > 0) return this.tookInstead ? [] : own;
    // One that set another queue moving is that queue's, unless others came with it.
    const drained = (other: QueueJobs, at: number) =>
      other !== queue &&
      other.latePickups
        .between(at - POLICY.slackMs, at + POLICY.promptMs, 1)
        .some((first) => !other.capacity.handedOver.has(first));
    return connects.filter(({ from: at }) => {
      const together = connects.filter((each) => Math.abs((each.from ?? 0) - (at ?? 0)) < POLICY.promptMs).length;
      const others = [...this.table.queues.values()].filter((other) => drained(other, at ?? 0)).length;
      return others === 0 || together > 2 * others;
    });
  }

  /** A fault that a check found, and that held during this wait. */
  fault(codes: readonly FaultCode[]): Fault | undefined {
    return this.#faultsDuring(codes).find(({ basis }) => basis !== 'unknown');
  }

  /** No trigger rings. That is no fault in itself, since producers may ring by themselves. */
  get lacksTrigger(): boolean {
    return this.#faultsDuring(['trigger-missing']).some(({ basis }) => basis === 'unknown');
  }

  #faultsDuring(codes: readonly FaultCode[]): Fault[] {
    const { job, from, to } = this;
    return this.table.evidence.faults.filter(
      (fault) =>
        codes.includes(fault.code) &&
        (fault.jobs === null || fault.jobs.includes(job.row.id)) &&
        (fault.to === null || fault.to >= from) &&
        (fault.from === null || fault.from <= to + POLICY.patienceMs || job.waiting),
    );
  }

  #longestStall(): WaitFacts['stall'] {
    const picked = this.pickedMeanwhile;
    let from = this.knownFrom;
    let longest: WaitFacts['stall'] = { from, to: from, endedWith: null };
    for (const job of picked) {
      const to = startOf(job);
      if (to - from > longest.to - longest.from) longest = { from, to, endedWith: job };
      from = to;
    }
    const isOpen = picked.length < SCANNED && this.to - from > longest.to - longest.from;
    return isOpen ? { from, to: this.to, endedWith: null } : longest;
  }
}
