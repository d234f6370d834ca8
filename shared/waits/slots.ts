// Whether a queue's workers had a slot for a waiting job.
import type { WaitFacts } from './facts.ts';
import { certainlyServes, serves } from './listeners.ts';
import { POLICY, shareOf } from './policy.ts';
import type { QueueJobs } from './queue-jobs.ts';
import { hadWaited, startOf, type TimedJob } from './timed-jobs.ts';

/** `full-or-not-woken`: they looked full, but no hint woke them, and a free slot then waits for the next finish too. */
export type SlotAvailability = 'full' | 'full-or-not-woken' | 'free' | 'unknown';

/** This many pickups show how a backlog moves, and this many in one wait that it moved all the time. */
const NEARBY_PICKUPS = 60;
const STEADY_PICKUPS = 10;

export function slotAvailabilityDuring(facts: WaitFacts): SlotAvailability {
  const { job, queue, slotUsage, longestPickupGap, endedBy, hintStatus } = facts;
  const { hasFinishTimes } = queue.capacity;
  if (facts.wasOvertaken) return 'free';
  const wasNotWoken = hintsFailed(facts);
  if (hasFinishTimes && slotUsage[wasNotWoken ? 'atPeak' : 'full'] > POLICY.majority)
    return wasNotWoken && !provedNoSpareSlot(facts) ? 'full-or-not-woken' : 'full';
  if (hintStatus !== 'none' && waitedForOtherQueue(facts)) return 'full';
  const looksFull = runningJobsWaited(facts) || (!hasExactTimes(facts) && backlogMoves(facts));
  const mayNotHaveWoken = wasNotWoken && (hintStatus === 'none' || (hasFinishTimes && !movesSteadily(facts)));
  // A full worker does not answer a hint.
  if (looksFull && !hasFinishTimes && facts.endedByLaterHint) return 'unknown';
  if (looksFull) return mayNotHaveWoken ? 'full-or-not-woken' : 'full';
  if (endedBy?.by === 'arrival') return 'free';
  const isIdle = (name: string | null) => !facts.table.queues.get(name)?.running.length;
  if (!hasFinishTimes) return job.waiting && queue.sharesWorkersWith.every(isIdle) ? 'free' : 'unknown';
  // Fewer jobs ran than at other times, but fleets shrink.
  return queue.capacity.during(longestPickupGap.from, longestPickupGap.to).perhapsFull > POLICY.majority
    ? 'unknown'
    : 'free';
}

/** The job had no hint, or earlier hints woke no idle worker. A pickup that follows a finish then proves nothing. */
export function hintsFailed({
  queue: { capacity },
  from,
  hintStatus,
  periodWithoutWakes,
  backlog,
}: WaitFacts): boolean {
  if (hintStatus === 'sent' || hintStatus === 'unknown')
    return (
      periodWithoutWakes.firstUnclaimedAt < from &&
      capacity.hasFinishTimes &&
      capacity.runningAt(periodWithoutWakes.firstUnclaimedAt).count === 0
    );
  // Unless jobs that did ring were waiting for a slot too.
  const rang = ({ row, turnedReadyBy }: TimedJob) =>
    row.seen?.notReadyAt ? row.seen.hint === 'heard' : hintStatus === 'not-owed' && turnedReadyBy === 'insert';
  return !backlog.some((each) => rang(each) && capacity.startedAsAnotherEnded.has(each));
}

/** A worker took a job as it finished one, and left others waiting, so it had no second slot. */
function provedNoSpareSlot({ job, queue, listeners, from, to, backlog, hintStatus }: WaitFacts): boolean {
  const hasPeers = listeners.upThroughout(queue, from, to).filter((period) => serves(period, queue)).length > 1;
  const leftWaiting = (at: number) =>
    [job, ...backlog].some(
      ({ readyAt, waitedUntil }) => (readyAt ?? at) < at && (waitedUntil ?? at) > at + POLICY.promptMs,
    );
  const wasFull = backlog.some((each) => queue.capacity.startedAsAnotherEnded.has(each) && leftWaiting(startOf(each)));
  // With no hint, its peers may have slept on.
  return wasFull && !(hintStatus === 'none' && hasPeers);
}

/** Its queue moved again as a job of another queue finished, whose workers had been full all that time. */
function waitedForOtherQueue({
  queue,
  queuePatterns,
  table,
  longestPickupGap: { endedWith, from, to },
  endedBy,
}: WaitFacts): boolean {
  const finished = table.finishes.lastAtOrBefore(to + 1);
  const other = finished && table.queues.get(finished.row.queue);
  if (!other || other.capacity === queue.capacity || !endedWith?.startExact) return false;
  const isExplained = endedBy && (endedBy.by !== 'connect' || endedBy.worker);
  const gapMs = to - (finished.endAt as number);
  return (
    !isExplained &&
    finished.row.owner === endedWith.row.owner &&
    gapMs <= queue.reactionMs &&
    other.finishes.chanceWithin(gapMs, to) < POLICY.smallShare &&
    other.capacity.during(from, to).perhapsFull > POLICY.nearlyAll &&
    other.wokeWorker.count(from, to) === 0 &&
    !queuePatterns.pollAround(to)
  );
}

/** The finished jobs are gone or undated, but those that run now were picked up in its wait, and had waited too. */
function runningJobsWaited({ job, queue, table, listeners, from, to }: WaitFacts): boolean {
  const isDeleted = !job.row.seen?.notReadyAt && queue.pickups.around(to, 5).some(({ row }) => row.state === 'gone');
  if (!job.waiting || (!isDeleted && table.evidence.keepsFinished && queue.capacity.hasFinishTimes)) return false;
  // That says nothing of the time before a worker connected.
  if (listeners.connectedBetween(queue, (from + to) / 2, to).some(({ worker }) => worker)) return false;
  const waited = (each: TimedJob) => hadWaited(each) || startOf(each) - (each.readyAt ?? to) > POLICY.promptMs;
  return queue.running.some((each) => startOf(each) > from - POLICY.claimDeadlineMs && waited(each));
}

function hasExactTimes({ queue, to }: WaitFacts): boolean {
  const isStamped = ({ startExact, endExact, endAt }: TimedJob) =>
    startExact && (endExact || endAt === Number.POSITIVE_INFINITY);
  return queue.pickups.around(to, 5).every(isStamped);
}

function movesSteadily({ pickedMeanwhile, longestPickupGap, pickupsKnownFrom, to }: WaitFacts): boolean {
  return (
    pickedMeanwhile.length >= STEADY_PICKUPS &&
    longestPickupGap.to - longestPickupGap.from < POLICY.majority * (to - pickupsKnownFrom)
  );
}

/** Without exact times slots cannot be counted. Full workers still show: they take waiting jobs one by one, unprompted. */
function backlogMoves(facts: WaitFacts): boolean {
  const { job, queue, queuePatterns, pickupsKnownFrom, to, longestPickupGap, slotUsage } = facts;
  const gapMs = longestPickupGap.to - longestPickupGap.from;
  const isSteady = movesSteadily(facts);
  if (isSteady && gapMs < POLICY.noticeableMs) return true;
  const marginMs = 2 * Math.max(gapMs, POLICY.claimDeadlineMs);
  const near = queue.pickupsAfterWaiting.between(pickupsKnownFrom - marginMs, to + marginMs, NEARBY_PICKUPS);
  const claims = near.filter((each, index) => each.startAt !== near[index - 1]?.startAt);
  const onHints = shareOf(claims, (each) => queuePatterns.whatPrompted(each)?.by === 'arrival');
  if (onHints > 1 / 3 || queuePatterns.pollAround(to) || facts.backlogWasOvertaken) return false;
  if (isSteady) return true;

  const steps = claims.slice(1).map((next, index) => {
    const at = startOf(claims[index] as TimedJob);
    return { ms: startOf(next) - at, leftWaiting: (next.readyAt ?? to) < at };
  });
  // A poll or a wake takes all that wait, where a freed slot takes one.
  const pauses = steps.filter(({ ms }) => ms > POLICY.promptMs);
  const takesOne = shareOf(steps, ({ ms }) => ms < queue.reactionMs) < POLICY.majority;
  if (!takesOne && shareOf(pauses, ({ leftWaiting }) => leftWaiting) <= POLICY.majority) return false;
  const isUsualPause = steps.filter(({ ms }) => ms > gapMs / 5).length >= 2;
  if (queue.capacity.hasFinishTimes) return isUsualPause && slotUsage.idle < POLICY.majority;
  return isUsualPause && (job.waiting || pauses.some(({ leftWaiting }) => leftWaiting));
}

/** Another queue's workers were full, and nothing shows that they are not this queue's too. */
export function workersMayBeBusyElsewhere({
  job,
  queue,
  queuePatterns,
  pickupsKnownFrom,
  to,
  endedBy,
}: WaitFacts): boolean {
  if (!job.waiting && endedBy?.by === 'arrival') return false;
  const hasOwner = ({ pickups }: QueueJobs) => Boolean(pickups.lastAtOrBefore(to)?.row.owner);
  const wokeWhileFull = (other: QueueJobs, at: number) =>
    (other.pickupsAfterWaiting.firstAfter(at)?.readyAt ?? at) < at ||
    other.capacity.runningAt(at).count >= other.capacity.runningAt(to).most;
  const isApart = (other: QueueJobs) =>
    (hasOwner(queue) && hasOwner(other)) ||
    queue.wokeWorker.around(to, 3).some(({ readyAt }) => wokeWhileFull(other, readyAt ?? 0));
  return !queuePatterns.otherQueuesBetween(pickupsKnownFrom, to).full.every(isApart);
}

/** All that runs in its queue has run far longer than usual, and nothing shows that its worker is still there. */
export function mayBeOrphaned({ job, queue, table, listeners, to }: WaitFacts): boolean {
  const stayedSince = (time: number) =>
    listeners.sawListenersSince(time) ||
    listeners.upThroughout(queue, time, to).some((period) => period.worker && certainlyServes(period, queue, table));
  const isDoubtful = (other: TimedJob) => {
    // With no pickup time and no run to compare it with, it may have said running for any time.
    const usualMs = queue.longestRunMs ?? (other.startExact || other.row.seen?.notReadyAt ? to : 0);
    const isOverdue = to - startOf(other) > POLICY.timesLongestRun * usualMs + POLICY.claimDeadlineMs;
    return other.orphaned === 'perhaps' || (isOverdue && !stayedSince(startOf(other)));
  };
  return job.waiting && queue.running.length > 0 && queue.running.every(isDoubtful);
}
