// The ways to tell that a job rang while its worker was away, and that the worker came back and left it.
import type { WaitFacts } from '../waits/facts.ts';
import { type Listening, mustServe } from '../waits/listeners.ts';
import { POLICY } from '../waits/policy.ts';
import { ownersChanged } from '../waits/silence.ts';
import { mayWaitForOthers } from '../waits/slots.ts';
import { startOf } from '../waits/timed-jobs.ts';
import { awayUntil, type CauseRule, either, named } from './rule.ts';

export const listenerReturned: CauseRule = (facts) => {
  const { job, queue, table, listeners, from, stall, endedBy } = facts;
  const { returned } = facts.absence;
  const back = returned.at(-1);
  if (!back?.from || !facts.owedHint || facts.tookInstead || facts.slots !== 'free') return false;
  const stoodStillSince = stall.from <= back.from && stall.to - back.from >= POLICY.patienceMs;
  const claimedByItself = job.waiting && stall.endedWith && endedBy?.by !== 'arrival';
  if (!stoodStillSince || claimedByItself || tookOlderOnReturn(facts, back.from) || mayWaitForOthers(facts))
    return false;
  if (!mustServe(back, queue, table)) {
    if (!likelyItsWorker(facts)) return false;
    if (mayStillBeAway(facts)) return either('no-listener', 'missed-in-worker-gap');
  }
  if (askedOnReturn(facts, back)) return job.waiting && { code: 'declined' };
  // Unwatched, any connection that came meanwhile may be the worker's.
  const others = listeners.watched(from) ? [] : listeners.connectedBetween(queue, from, stall.to - POLICY.patienceMs);
  return {
    code: 'missed-in-worker-gap',
    worker: named(facts, [...new Set([...returned.toReversed(), ...others])]),
    away: awayUntil(facts, back.from),
  };
};

/** A wake was lost in any case. No listener is seen to have returned, but new owners or another connection show a gap. */
export const returnedUnseen: CauseRule = (facts) => {
  const { listeners, from, stall } = facts;
  if (!facts.lostItsWake || facts.listenerStayed || stall.from > from) return false;
  if (ownersChanged(facts, stall.from)) return { code: 'missed-in-worker-gap', unseen: 'replaced' };
  const { likelyLeft, mayHaveReturned, returned } = facts.absence;
  const back = mayHaveReturned.findLast(
    (period) =>
      (likelyLeft || (period.onlyBeats && !listeners.watched(from))) &&
      stall.to - (period.from ?? 0) > POLICY.patienceMs,
  );
  const away = { from: likelyLeft?.lastSeenAt ?? null, to: back?.from ?? null };
  return back && returned.length === 0 && { code: 'missed-in-worker-gap', away };
};

/** More listeners have left than have come since its queue last woke one. */
function mayStillBeAway({ queue, listeners, silence, stall }: WaitFacts): boolean {
  const isSince = (at: number | null) => at !== null && at > (silence.wokeBefore ?? 0) && at <= stall.to;
  const known = listeners.of(queue).filter(({ worker }) => worker);
  const [gone, came] = [known.filter(({ goneAt }) => isSince(goneAt)), known.filter(({ from }) => isSince(from))];
  return silence.wokeAfter === null && gone.length > came.length;
}

/** Nothing ties the returning listener to this queue but the time, so anything else that stirred then is a doubt. */
function likelyItsWorker({ job, queue, queueFacts, listeners, from, stall, absence, endedBy }: WaitFacts): boolean {
  const { left, returned } = absence;
  if (returned.some((back) => listeners.hasOwnChannels(back))) return true;
  if (queue.workedAt === null || (listeners.watched(from) && left.length === 0)) return false;
  if (endedBy?.by === 'arrival') return true;
  const earlier = listeners.watched(from) ? [] : listeners.connectedBetween(queue, queue.workedAt, stall.to);
  const firstBack = earlier.find(({ worker }) => worker) ?? returned[0];
  const isOneReturn = (returned.at(-1)?.from ?? 0) - (firstBack?.from ?? 0) < POLICY.patienceMs / 2;
  const isUnusual = queueFacts.traits.neverTaken(job) && queue.pickups.upTo(stall.to) >= POLICY.fewestForUsual;
  return isOneReturn && !isUnusual && (job.waiting || listeners.watched(from));
}

/** A job that came before the return was, or may have been, picked up with it. Only a rescan finds such a job. */
function tookOlderOnReturn({ queue, from, stall, absence }: WaitFacts, backAt: number): boolean {
  return queue.pickups.between(backAt, stall.to, 20).some((each) => {
    const pickedUpAfter = each.startExact ? startOf(each) : (each.waitedUntil ?? each.readyAt ?? 0);
    // The last job before a worker left may be seen to have gone only later.
    const mayPrecedeGap = absence.left.length > 0 && pickedUpAfter < from;
    return !mayPrecedeGap && (each.readyAt ?? 0) < backAt && pickedUpAfter < backAt + POLICY.patienceMs;
  });
}

/** A claim came with the worker's return, and no other job accounts for it. */
function askedOnReturn({ listeners, table, queue }: WaitFacts, { from, worker }: Listening): boolean {
  const backAt = from as number;
  return listeners.claims
    .between(backAt - 1, backAt + POLICY.patienceMs)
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
