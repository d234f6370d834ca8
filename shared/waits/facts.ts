// What is known about one wait, within its own queue. Each fact is worked out when a cause first asks for it.
import type { ListenPeriod } from '../workers/timeline.ts';
import { type Absence, absenceDuring } from './absence.ts';
import type { Shares } from './capacity.ts';
import type { FaultCode, WaitEnd } from './cause.ts';
import { type Hint, hintOf } from './hint.ts';
import { type Listeners, mustServe, seemsOthers } from './listeners.ts';
import { POLICY, shareOf } from './policy.ts';
import type { QueueFacts } from './queue-facts.ts';
import type { QueueJobs, TableJobs } from './queue-jobs.ts';
import { type Silence, silenceAround } from './silence.ts';
import { mayWaitForOthers, type Slots, slotsDuring } from './slots.ts';
import { startOf, type TimedJob } from './timed-jobs.ts';
import type { Fault } from './wait.ts';

/** A long wait in a backlog is judged by so many of the pickups in it, and so many around its end. */
const SCANNED = 200;
const BACKLOG_JOBS = 20;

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
  /** What prompted the pickup that ended its stall. */
  readonly endedBy: WaitEnd | undefined;
  #hint?: Hint;
  #slots?: Slots;
  #silence?: Silence;
  #absence?: Absence;
  #backlog?: TimedJob[];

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

  get slots(): Slots {
    this.#slots ??= slotsDuring(this);
    return this.#slots;
  }

  get silence(): Silence {
    this.#silence ??= silenceAround(this);
    return this.#silence;
  }

  get absence(): Absence {
    this.#absence ??= absenceDuring(this);
    return this.#absence;
  }

  /** The listener that the queue's hints woke before is known to have been connected all along. */
  get listenerStayed(): boolean {
    const { queue, table, listeners, silence, absence, job } = this;
    const isOwn = absence.stayed.some((period) => mustServe(period, queue, table));
    const mayBeItsOwn = (period: ListenPeriod) => !isOwn || !seemsOthers(period, queue);
    if (listeners.sampled(silence.firstLeftAt))
      return absence.left.length === 0 && !absence.mayHaveLeft.some(mayBeItsOwn);
    if (!listeners.history?.seesAll) return false;
    // Unwatched, only the listeners that are still there show. Its own is among them if a hint has woken it since.
    const cameSince = listeners.connectedBetween(queue, silence.lastLeftAt, Number.POSITIVE_INFINITY);
    return isOwn || (absence.stayed.length > 0 && cameSince.length === 0 && !job.waiting);
  }

  get hint(): Hint {
    this.#hint ??= hintOf(this);
    return this.#hint;
  }

  get owedHint(): boolean {
    return this.hint !== 'not-owed';
  }

  /** Today's set-up says nothing about last night, if jobs have woken workers since. A few may seem to by chance. */
  get stillSilent(): boolean {
    const { queue, from } = this;
    const since = (jobs: QueueJobs['pickups']) => jobs.count(from, Number.POSITIVE_INFINITY);
    return since(queue.wokeWorker) <= (since(queue.latePickups) * POLICY.few) / 2;
  }

  /** Priorities overtake on full workers too, and a few of those pickups look prompt by chance; more, with no pickup time. */
  get wasOvertaken(): boolean {
    const isExact = this.pickedMeanwhile.every(({ startExact }) => startExact);
    return this.overtakenBy > (isExact ? POLICY.few : POLICY.most / 2) * this.pickedMeanwhile.length;
  }

  /** The jobs of its queue that waited with it and have been picked up, nearest to its own end. */
  get backlog(): TimedJob[] {
    const { queue, from, to } = this;
    this.#backlog ??= queue.latePickups
      .around(to, BACKLOG_JOBS)
      .filter((each) => (each.readyAt ?? to) < to && startOf(each) > from);
    return this.#backlog;
  }

  /** A new job woke a free worker while those waited, if not while this one did. */
  get backlogWasOvertaken(): boolean {
    const { queue, backlog } = this;
    const from = Math.min(this.from, ...backlog.map(({ readyAt }) => readyAt ?? this.from));
    const to = Math.max(this.to, ...backlog.map(({ waitedUntil }) => waitedUntil ?? this.to));
    const woke = queue.wokeWorker.count(from + POLICY.promptMs, to - POLICY.promptMs);
    return woke > POLICY.few * queue.latePickups.count(from, to);
  }

  /** Most of those were picked up as a new job came. */
  get backlogMovesOnHints(): boolean {
    return shareOf(this.backlog, (each) => this.queueFacts.cameWithHint(each)) > POLICY.most;
  }

  /** Jobs that came after it have been done, at times that the table does not keep. */
  get queueMovedUnseen(): boolean {
    const later = this.queue.arrivals.between(this.from - 1, this.to, BACKLOG_JOBS);
    return later.some(({ startAt, row }) => startAt === null && row.state === 'done');
  }

  /** Its queue stood still for most of the wait, with a slot free. */
  get stoodStill(): boolean {
    const { stall, knownFrom, to } = this;
    return stall.to - stall.from > POLICY.most * (to - knownFrom) && this.slots === 'free' && !this.queueMovedUnseen;
  }

  /** The job that a worker claimed in answer to this job's hint, if it took another. */
  get tookInstead(): TimedJob | undefined {
    const { job, queue, from } = this;
    if (job.change !== 'insert') return undefined;
    return queue.pickups.between(from - 2, this.to, 10).find((other) => {
      if (other === job || (other.readyAt ?? 0) > from + 1) return false;
      if (!other.startExact && !other.row.seen?.notReadyAt) return false;
      // With no pickup time: it was still there, or had only just come, when this job did.
      const claimedAfter = other.startExact ? startOf(other) : (other.waitedUntil ?? other.readyAt ?? 0);
      return claimedAfter >= from - 2 && claimedAfter - from <= Math.min(5 * queue.reactionMs, POLICY.noticeableMs);
    });
  }

  /** It still waits beside a free slot, in a queue whose hints used to wake a worker and no longer do. */
  get stoppedWaking(): boolean {
    const { promptBefore, wokeAfter } = this.silence;
    const fits = this.job.waiting && this.owedHint && promptBefore === true && wokeAfter === null;
    return fits && this.stoodStill && !this.tookInstead && !mayWaitForOthers(this);
  }

  /** The queue moved again as a later job came, and that was no coincidence. */
  get endedByLaterHint(): boolean {
    const { queue, listeners, stall, endedBy, silence } = this;
    if (endedBy?.by !== 'arrival' || silence.until < endedBy.at - POLICY.promptMs) return false;
    // Where jobs seldom start at once, a pickup that follows a hint is luck.
    if (silence.promptBefore === false && silence.promptAfter !== true) return false;
    if (silence.timesLeft <= 2) return endedBy.chance < POLICY.chanceWithSupport;
    // Where hint after hint woke nobody, the worker may have been away, and have come back just as one more was sent.
    const cameBack = listeners.connectedBetween(queue, endedBy.at - POLICY.promptMs, stall.to).length > 0;
    return !cameBack && endedBy.chance < POLICY.chance / (stall.to - endedBy.at <= queue.reactionMs ? 1 : 2);
  }

  /** It waited beside a free slot until then. */
  get lostItsWake(): boolean {
    const { job, queue, table, stall, to } = this;
    // With no finish times, a job that was left even after that hint may have been waiting for a slot.
    const mayBeFull = !queue.capacity.known && (job.startAt ?? to) - stall.to > POLICY.noticeableMs;
    const fits = this.owedHint && this.stoodStill && this.overtakenBy === 0 && table.evidence.keepsFinished;
    return fits && !mayBeFull && this.endedByLaterHint;
  }

  /** The queue moved again with no new job, and no hint, to prompt it. */
  get endedUnprompted(): boolean {
    const { queue, stall, endedBy } = this;
    if (!stall.endedWith || endedBy?.by === 'arrival') return false;
    return queue.arrivals.count((stall.endedWith.waitedUntil ?? stall.to) - POLICY.promptMs, stall.to) === 0;
  }

  /** Other queues that had a job picked up while this one waited. */
  get workedQueues(): (string | null)[] {
    return this.queueFacts.othersBetween(this.from, this.to).worked.map(({ name }) => name);
  }

  /** Other queues are worked and this one never was, which says more than any cause about its hints. */
  get isNeverWorked(): boolean {
    return this.queue.workedAt === null && this.workedQueues.length > 0;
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
