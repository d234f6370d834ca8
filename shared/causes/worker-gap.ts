// The ways to tell that a job rang while its worker was away, and that the worker came back and left it.
import type { WaitFacts } from '../waits/facts.ts';
import { certainlyServes, type WorkerListenPeriod } from '../waits/listeners.ts';
import { ownersChanged } from '../waits/period-without-wakes.ts';
import { POLICY } from '../waits/policy.ts';
import { workersMayBeBusyElsewhere } from '../waits/slots.ts';
import { startOf } from '../waits/timed-jobs.ts';
import { awayUntil, type CauseRule, either, identifyWorker } from './rule.ts';

export const listenerReturned: CauseRule = (facts) => {
  const { job, queue, table, listeners, from, longestPickupGap, endedBy } = facts;
  const { reconnected } = facts.listenerAbsence;
  const back = reconnected.at(-1);
  if (!back?.from || !facts.owedHint || facts.claimedInstead || facts.slotAvailability !== 'free') return false;
  const stoodStillSince =
    longestPickupGap.from <= back.from && longestPickupGap.to - back.from >= POLICY.claimDeadlineMs;
  const claimedByItself = job.waiting && longestPickupGap.endedWith && endedBy?.by !== 'arrival';
  if (!stoodStillSince || claimedByItself || tookOlderOnReturn(facts, back.from) || workersMayBeBusyElsewhere(facts))
    return false;
  if (!certainlyServes(back, queue, table)) {
    if (!likelyItsWorker(facts)) return false;
    if (mayStillBeAway(facts)) return either('no-listener', 'missed-in-worker-gap');
  }
  if (askedOnReturn(facts, back)) return job.waiting && { code: 'declined' };
  // Unwatched, any connection that came meanwhile may be the worker's.
  const others = listeners.sawListenersSince(from)
    ? []
    : listeners.connectedBetween(queue, from, longestPickupGap.to - POLICY.claimDeadlineMs);
  return {
    code: 'missed-in-worker-gap',
    worker: identifyWorker(facts, [...new Set([...reconnected.toReversed(), ...others])]),
    away: awayUntil(facts, back.from),
  };
};

/** A wake was lost in any case. No listener is seen to have returned, but new owners or another connection show a gap. */
export const gapWithNoListenerSeen: CauseRule = (facts) => {
  const { listeners, from, longestPickupGap, endedBy } = facts;
  if (!facts.waitedForLaterHint || facts.listenerStayed || longestPickupGap.from > from) return false;
  if (ownersChanged(facts, longestPickupGap.from)) {
    // The new worker's first claim may have come just after that job by luck.
    const mayBeLuck = endedBy?.by === 'arrival' && endedBy.chance >= POLICY.maxChance;
    const code = mayBeLuck || facts.mayHaveJustReturned ? 'no-listener' : 'missed-in-worker-gap';
    return { code, absenceShownBy: 'replaced' };
  }
  const { likelyDisconnect, unidentifiedConnects, reconnected } = facts.listenerAbsence;
  const back = unidentifiedConnects.findLast(
    (period) =>
      (likelyDisconnect || (period.onlySendsHeartbeats && !listeners.sawListenersSince(from))) &&
      longestPickupGap.to - (period.from ?? 0) > POLICY.claimDeadlineMs,
  );
  const away = { from: likelyDisconnect?.lastSeenAt ?? null, to: back?.from ?? null };
  return back && reconnected.length === 0 && { code: 'missed-in-worker-gap', away };
};

/** The jobs that came during a deploy still wait, while the new workers take every later job at once. */
export const skippedByNewWorkers: CauseRule = (facts) => {
  const { job, queue, queuePatterns, from, to, periodWithoutWakes } = facts;
  const { lastWakeAt, nextWakeAt, unclaimedArrivals } = periodWithoutWakes;
  if (!job.waiting || !facts.owedHint || facts.listenerStayed || lastWakeAt === null || nextWakeAt === null)
    return false;
  // One job alone may be waiting for something hidden, such as another job.
  if (unclaimedArrivals < 2 || facts.overtakenBy < POLICY.minJobsForUsual) return false;
  const leftOthers = queuePatterns.unclaimedArrivals.count(nextWakeAt, to) > 0;
  const rescanned = queue.pickupsAfterWaiting.count(from, nextWakeAt) > 0;
  if (leftOthers || rescanned || queuePatterns.traits.isTraitNeverPickedUp(job)) return false;
  return ownersChanged(facts, from) && { code: 'missed-in-worker-gap', absenceShownBy: 'replaced' };
};

/** More listeners have left than have come since its queue last woke one. */
function mayStillBeAway({ queue, listeners, periodWithoutWakes, longestPickupGap }: WaitFacts): boolean {
  const isSince = (at: number | null) =>
    at !== null && at > (periodWithoutWakes.lastWakeAt ?? 0) && at <= longestPickupGap.to;
  const known = listeners.of(queue).filter(({ worker }) => worker);
  const [gone, came] = [known.filter(({ goneAt }) => isSince(goneAt)), known.filter(({ from }) => isSince(from))];
  return periodWithoutWakes.nextWakeAt === null && gone.length > came.length;
}

/** Nothing ties the returning listener to this queue but the time, so anything else that stirred then is a doubt. */
function likelyItsWorker({
  job,
  queue,
  queuePatterns,
  listeners,
  from,
  longestPickupGap,
  listenerAbsence,
  endedBy,
}: WaitFacts): boolean {
  const { disconnected, reconnected } = listenerAbsence;
  if (reconnected.some((back) => listeners.hasOwnChannels(back))) return true;
  if (queue.lastWorkedAt === null || (listeners.sawListenersSince(from) && disconnected.length === 0)) return false;
  if (endedBy?.by === 'arrival') return true;
  const earlier = listeners.sawListenersSince(from)
    ? []
    : listeners.connectedBetween(queue, queue.lastWorkedAt, longestPickupGap.to);
  const firstBack = earlier.find(({ worker }) => worker) ?? reconnected[0];
  const isOneReturn = (reconnected.at(-1)?.from ?? 0) - (firstBack?.from ?? 0) < POLICY.claimDeadlineMs / 2;
  const isUnusual =
    queuePatterns.traits.isTraitNeverPickedUp(job) &&
    queue.pickups.countUpTo(longestPickupGap.to) >= POLICY.minJobsForUsual;
  return isOneReturn && !isUnusual && (job.waiting || listeners.sawListenersSince(from));
}

/** A job that came before the return was, or may have been, picked up with it. Only a rescan finds such a job. */
function tookOlderOnReturn({ queue, from, longestPickupGap, listenerAbsence }: WaitFacts, backAt: number): boolean {
  return queue.pickups.between(backAt, longestPickupGap.to, 20).some((each) => {
    const pickedUpAfter = each.startExact ? startOf(each) : (each.waitedUntil ?? each.readyAt ?? 0);
    // The last job before a worker left may be seen to have gone only later.
    const mayPrecedeGap = listenerAbsence.disconnected.length > 0 && pickedUpAfter < from;
    return !mayPrecedeGap && (each.readyAt ?? 0) < backAt && pickedUpAfter < backAt + POLICY.claimDeadlineMs;
  });
}

/** A claim came with the worker's return, and no other job accounts for it. */
function askedOnReturn({ listeners, table, queue }: WaitFacts, { from, worker }: WorkerListenPeriod): boolean {
  const backAt = from as number;
  return listeners.claims
    .between(backAt - 1, backAt + POLICY.claimDeadlineMs)
    .some(({ at, worker: sender, queues = [] }) => {
      const isPrompt = at - backAt <= POLICY.promptMs;
      const near = (events: typeof table.arrivals) => events.count(at - POLICY.promptMs, at + POLICY.slackMs);
      // A job of this queue that came before the return was rung to nobody, so it prompted no claim.
      const unheard = isPrompt ? queue.arrivals.count(at - POLICY.promptMs, backAt) : 0;
      const isUnexplained = near(table.arrivals) + near(table.pickups) + near(table.finishes) <= unheard;
      if (queues.length === 0 && sender === null) return isUnexplained && (isPrompt || table.hasOneQueue);
      const isIts = queues.length > 0 ? queues.includes(queue.name as string) : sender === worker?.number;
      return isIts && (isPrompt || isUnexplained);
    });
}
