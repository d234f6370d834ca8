// What is known about one late wait, within its own queue. Most rules need only `job`, `hintStatus`, `slotAvailability`, `endedBy`,
// `overtakenBy` and `listenerAbsence`. The costlier facts are worked out when a rule first asks for them.
import type { ListenPeriod } from '../workers/timeline.ts';
import type { SlotUsage } from './capacity.ts';
import type { FaultCode, WaitEnd } from './cause.ts';
import { type HintStatus, hintStatusOf } from './hint-status.ts';
import { absenceDuring, type ListenerAbsence } from './listener-absence.ts';
import { certainlyServes, type Listeners, seemsToServeOthers, type WorkerListenPeriod } from './listeners.ts';
import { type PeriodWithoutWakes, periodWithoutWakesAround } from './period-without-wakes.ts';
import { POLICY } from './policy.ts';
import type { QueueJobs, TableJobs } from './queue-jobs.ts';
import type { QueuePatterns } from './queue-patterns.ts';
import { type SlotAvailability, slotAvailabilityDuring, workersMayBeBusyElsewhere } from './slots.ts';
import { startOf, type TimedJob } from './timed-jobs.ts';
import { type Fault, isUnconfirmed } from './wait.ts';

/** In a long backlog, only this many pickups are looked at: from the start of a wait, and around its end. */
const MOST_PICKUPS_SCANNED = 200;
const BACKLOG_JOBS = 20;

export class WaitFacts {
  /** The jobs that were read: of the whole table, and of this job's queue. */
  readonly table: TableJobs;
  readonly queue: QueueJobs;
  readonly listeners: Listeners;
  /** When the job turned ready, and until when it is known to have waited. */
  readonly from: number;
  readonly to: number;
  /** Every pickup since this time has been read. It is `from`, unless the wait is older than the rows that were read. */
  readonly pickupsKnownFrom: number;
  readonly slotUsage: SlotUsage;
  /** Jobs of the queue that had waited, and were picked up during this wait. It includes this job. */
  readonly pickedMeanwhile: TimedJob[];
  /** The longest part of the wait in which no waiting job of its queue was picked up. */
  readonly longestPickupGap: { from: number; to: number; endedWith: TimedJob | null };
  /** How many later jobs of its queue woke a free worker, who left this one. */
  readonly overtakenBy: number;
  /** What prompted the pickup that ended `longestPickupGap`. */
  readonly endedBy: WaitEnd | undefined;
  #hintStatus?: HintStatus;
  #slotAvailability?: SlotAvailability;
  #periodWithoutWakes?: PeriodWithoutWakes;
  #listenerAbsence?: ListenerAbsence;
  #backlog?: TimedJob[];

  constructor(
    readonly job: TimedJob,
    readonly queuePatterns: QueuePatterns,
  ) {
    const { table, queue } = queuePatterns;
    const [from, to] = [job.readyAt as number, job.waitedUntil as number];
    this.table = table;
    this.queue = queue;
    this.listeners = queuePatterns.listeners;
    this.from = from;
    this.to = to;
    const known = table.evidence.fullyRead.find(
      (range) =>
        (range.queue === undefined || range.queue === queue.name) && range.from <= to && to <= range.to + 1_000,
    );
    this.pickupsKnownFrom = Math.max(from, known?.from ?? to);
    this.slotUsage = queue.capacity.during(this.pickupsKnownFrom, to);
    this.pickedMeanwhile = queue.pickupsAfterWaiting.between(
      this.pickupsKnownFrom,
      job.startAt ?? to,
      MOST_PICKUPS_SCANNED,
    );
    this.longestPickupGap = this.#longestWithoutPickup();
    this.overtakenBy = queue.wokeWorker.count(from + POLICY.promptMs, to - POLICY.promptMs);
    this.endedBy = this.longestPickupGap.endedWith
      ? queuePatterns.whatPrompted(this.longestPickupGap.endedWith)
      : undefined;
  }

  get slotAvailability(): SlotAvailability {
    this.#slotAvailability ??= slotAvailabilityDuring(this);
    return this.#slotAvailability;
  }

  get periodWithoutWakes(): PeriodWithoutWakes {
    this.#periodWithoutWakes ??= periodWithoutWakesAround(this);
    return this.#periodWithoutWakes;
  }

  get listenerAbsence(): ListenerAbsence {
    this.#listenerAbsence ??= absenceDuring(this);
    return this.#listenerAbsence;
  }

  /** The listener that the queue's hints woke before is known to have been connected all along. */
  get listenerStayed(): boolean {
    const { queue, listeners, periodWithoutWakes, listenerAbsence, job } = this;
    const ownListenerStayed = this.includesOwnListener(listenerAbsence.stayed);
    const mayServeThisQueue = (period: ListenPeriod) => !ownListenerStayed || !seemsToServeOthers(period, queue);
    if (listeners.sawConnectionsSince(periodWithoutWakes.firstUnclaimedAt))
      return (
        listenerAbsence.disconnected.length === 0 && !listenerAbsence.unidentifiedDisconnects.some(mayServeThisQueue)
      );
    if (!listeners.history?.seesOtherRoles) return false;
    // Doorbell was not watching, so it knows only the listeners that are connected now. The queue's worker is one of
    // them if the queue is still worked, and if none has connected since the wait, that worker listened throughout.
    const cameSince = listeners.connectedBetween(queue, periodWithoutWakes.lastUnclaimedAt, Number.POSITIVE_INFINITY);
    const isStillWorked = !job.waiting && !queue.arrivals.items.at(-1)?.waiting;
    return ownListenerStayed || (listenerAbsence.stayed.length > 0 && cameSince.length === 0 && isStillWorked);
  }

  /** One of these is known to serve the job's queue. */
  includesOwnListener(periods: readonly WorkerListenPeriod[]): boolean {
    return periods.some((period) => certainlyServes(period, this.queue, this.table));
  }

  get hintStatus(): HintStatus {
    this.#hintStatus ??= hintStatusOf(this);
    return this.#hintStatus;
  }

  get owedHint(): boolean {
    return this.hintStatus !== 'not-owed';
  }

  /** Hardly a job has woken a worker from this wait until now, so a fault that a check finds now may have held then. */
  get hasNotWokenSince(): boolean {
    const { queue, from } = this;
    const since = (jobs: QueueJobs['pickups']) => jobs.count(from, Number.POSITIVE_INFINITY);
    return since(queue.wokeWorker) <= (since(queue.pickupsAfterWaiting) * POLICY.smallShare) / 2;
  }

  /** Later jobs started at once too often for luck. By luck, a job arrives just as a full worker frees a slot. */
  get wasOvertaken(): boolean {
    const isExact = this.pickedMeanwhile.every(({ startExact }) => startExact);
    return this.overtakenBy > (isExact ? POLICY.smallShare : POLICY.majority / 2) * this.pickedMeanwhile.length;
  }

  /** Jobs of the queue that waited at the same time as this one, and were picked up around the end of its wait. */
  get backlog(): TimedJob[] {
    const { queue, from, to } = this;
    this.#backlog ??= queue.pickupsAfterWaiting
      .around(to, BACKLOG_JOBS)
      .filter((each) => (each.readyAt ?? to) < to && startOf(each) > from);
    return this.#backlog;
  }

  /** New jobs woke a free worker at some time while `backlog` waited. */
  get backlogWasOvertaken(): boolean {
    const { queue, backlog } = this;
    const from = Math.min(this.from, ...backlog.map(({ readyAt }) => readyAt ?? this.from));
    const to = Math.max(this.to, ...backlog.map(({ waitedUntil }) => waitedUntil ?? this.to));
    const woke = queue.wokeWorker.count(from + POLICY.promptMs, to - POLICY.promptMs);
    return woke > POLICY.smallShare * queue.pickupsAfterWaiting.count(from, to);
  }

  /** Later jobs are done, and the table does not say when they ran, so `longestPickupGap` may hide pickups. */
  get mayHaveUndatedPickups(): boolean {
    const later = this.queue.arrivals.between(this.from - 1, this.to, BACKLOG_JOBS);
    return later.some(({ startAt, row }) => startAt === null && row.state === 'done');
  }

  /** For most of the wait a slot was free, and nothing was picked up. */
  get waitedBesideFreeSlot(): boolean {
    const { longestPickupGap, pickupsKnownFrom, to } = this;
    return (
      longestPickupGap.to - longestPickupGap.from > POLICY.majority * (to - pickupsKnownFrom) &&
      this.slotAvailability === 'free' &&
      !this.mayHaveUndatedPickups
    );
  }

  /** The job that a worker claimed in answer to this job's hint, if it took another. */
  get claimedInstead(): TimedJob | undefined {
    const { job, queue, from } = this;
    if (job.turnedReadyBy !== 'insert') return undefined;
    return queue.pickups.between(from - 2, this.to, 10).find((other) => {
      if (other === job || (other.readyAt ?? 0) > from + 1) return false;
      if (!other.startExact && !other.row.seen?.notReadyAt) return false;
      // Without a pickup time, the other job counts if it was still waiting, or had just arrived, when this job arrived.
      const claimedAfter = other.startExact ? startOf(other) : (other.waitedUntil ?? other.readyAt ?? 0);
      return claimedAfter >= from - 2 && claimedAfter - from <= Math.min(5 * queue.reactionMs, POLICY.noticeableMs);
    });
  }

  /** The job still waits beside a free slot, and the queue's hints used to wake a worker and no longer do. */
  get hintsStoppedWaking(): boolean {
    const { startedAtOnceBefore, nextWakeAt } = this.periodWithoutWakes;
    const fits = this.job.waiting && this.owedHint && startedAtOnceBefore === true && nextWakeAt === null;
    return fits && this.waitedBesideFreeSlot && !this.claimedInstead && !workersMayBeBusyElsewhere(this);
  }

  /** The queue moved again as a connection that is known to be a listener came. */
  get endedByListenerConnect(): boolean {
    return this.endedBy?.by === 'connect' && Boolean(this.endedBy.worker);
  }

  /** A poll, or a worker's return, now and then comes soon after a new job. A claim on its hint comes this soon. */
  get endedRightAfterArrival(): boolean {
    return this.endedBy?.by === 'arrival' && this.longestPickupGap.to - this.endedBy.at <= 2 * this.queue.reactionMs;
  }

  /** The queue moved again as a later job came, and that was no coincidence. */
  get endedByLaterHint(): boolean {
    const { queue, listeners, longestPickupGap, endedBy, periodWithoutWakes } = this;
    if (endedBy?.by !== 'arrival' || periodWithoutWakes.movedAgainAt < endedBy.at - POLICY.slackMs) return false;
    // Where jobs seldom start at once, a pickup that follows a hint is luck.
    if (periodWithoutWakes.startedAtOnceBefore === false && periodWithoutWakes.startedAtOnceAfter !== true)
      return false;
    // Workers and producers often start together, so a queue's first pickup follows a new job too.
    if (!queue.pickups.lastAtOrBefore(this.from) && this.listenerAbsence.stayed.length === 0) return false;
    if (longestPickupGap.endedWith?.startExact && !this.endedRightAfterArrival) return false;
    if (periodWithoutWakes.unclaimedArrivals <= 2) return endedBy.chance < POLICY.maxChanceWithSupport;
    const cameBack = listeners.connectedBetween(queue, endedBy.at - POLICY.promptMs, longestPickupGap.to).length > 0;
    // Deploys are far more common than lost wakes, and any of them may end just as a job comes.
    return !cameBack && endedBy.chance < POLICY.maxChance / (this.listenerStayed ? 1 : 4);
  }

  /** The job was owed a hint, and waited beside a free slot until a later job's hint woke a worker. */
  get waitedForLaterHint(): boolean {
    const { job, queue, table, longestPickupGap, to } = this;
    // With no finish times, a job that was left even after that hint may have been waiting for a slot.
    const mayBeFull = !queue.capacity.hasFinishTimes && (job.startAt ?? to) - longestPickupGap.to > POLICY.noticeableMs;
    const fits = this.owedHint && this.waitedBesideFreeSlot && this.overtakenBy === 0 && table.evidence.keepsFinished;
    return fits && !mayBeFull && this.endedByLaterHint;
  }

  /** A new job went unclaimed just before the queue moved again, so its worker may have been away until then. */
  get mayHaveJustReturned(): boolean {
    return this.longestPickupGap.to - this.periodWithoutWakes.lastUnclaimedAt < POLICY.claimDeadlineMs;
  }

  /** The queue moved again with no new job, and no hint, to prompt it. */
  get endedUnprompted(): boolean {
    const { queue, longestPickupGap, endedBy } = this;
    if (!longestPickupGap.endedWith || endedBy?.by === 'arrival') return false;
    return (
      queue.arrivals.count(
        (longestPickupGap.endedWith.waitedUntil ?? longestPickupGap.to) - POLICY.promptMs,
        longestPickupGap.to,
      ) === 0
    );
  }

  /** Other queues that had a job picked up while this one waited. */
  get workedQueues(): (string | null)[] {
    return this.queuePatterns.otherQueuesBetween(this.from, this.to).worked.map(({ name }) => name);
  }

  /** Other queues have had jobs picked up, and this one never has. */
  get isNeverWorked(): boolean {
    return this.queue.lastWorkedAt === null && this.workedQueues.length > 0;
  }

  /** A fault that a check found, and that held during this wait. */
  fault(codes: readonly FaultCode[]): Fault | undefined {
    return this.#faultsDuring(codes).find((fault) => !isUnconfirmed(fault));
  }

  /** No trigger rings. That is no fault in itself, since producers may ring by themselves. */
  get lacksTrigger(): boolean {
    return this.#faultsDuring(['trigger-missing']).some(isUnconfirmed);
  }

  #faultsDuring(codes: readonly FaultCode[]): Fault[] {
    const { job, from, to } = this;
    return this.table.evidence.faults.filter(
      (fault) =>
        codes.includes(fault.code) &&
        (fault.jobs === null || fault.jobs.includes(job.row.id)) &&
        (fault.to === null || fault.to >= from) &&
        (fault.from === null || fault.from <= to + POLICY.claimDeadlineMs || job.waiting),
    );
  }

  #longestWithoutPickup(): WaitFacts['longestPickupGap'] {
    const picked = this.pickedMeanwhile;
    let from = this.pickupsKnownFrom;
    let longest: WaitFacts['longestPickupGap'] = { from, to: from, endedWith: null };
    for (const job of picked) {
      const to = startOf(job);
      if (to - from > longest.to - longest.from) longest = { from, to, endedWith: job };
      from = to;
    }
    const isOpen = picked.length < MOST_PICKUPS_SCANNED && this.to - from > longest.to - longest.from;
    return isOpen ? { from, to: this.to, endedWith: null } : longest;
  }
}
