// Causes in which a listener was away.
import type { WaitFacts } from '../waits/facts.ts';
import { type Listening, mustServe, nameOf, serves } from '../waits/listeners.ts';
import { POLICY } from '../waits/policy.ts';
import { startOf, wasPrompt } from '../waits/timed-jobs.ts';
import type { CauseRule } from './rule.ts';

/** A worker is named only where it can be told from the workers of other queues. */
export function named({ queue, table }: WaitFacts, candidates: readonly Listening[]) {
  const own = candidates.find((period) => serves(period, queue));
  const first = own ?? (table.hasOneQueue || candidates.length === 1 ? candidates[0] : undefined);
  return first && nameOf(first);
}

const absence = ({ left }: WaitFacts, until: number | null) => ({ from: left[0]?.lastSeenAt ?? null, to: until });

/** A later job woke a worker meanwhile, or the worker whose connect ended the wait had listened for most of it. */
function someoneListened({ queue, listeners, from, stall, endedBy }: WaitFacts): boolean {
  const stalledUntil = stall.endedWith?.waitedUntil ?? stall.to;
  if (queue.wokeWorker.count(from + POLICY.promptMs, stalledUntil - POLICY.promptMs) > 0) return true;
  if (endedBy?.by !== 'connect') return false;
  return listeners.listenedMs(endedBy.worker, from, endedBy.at) > (endedBy.at - from) / 2;
}

export const endedByConnect: CauseRule = (facts) => {
  const { queue, from, stall, endedBy } = facts;
  if (endedBy?.by !== 'connect' || facts.tookInstead || someoneListened(facts)) return false;
  // A pool opens a connection as it claims, whatever prompted the claim.
  const mayBePool =
    !endedBy.worker &&
    (!facts.owedHint || queue.pickedUpAtOnce.upTo(from) === 0 || facts.queueFacts.pollAround(stall.to));
  return !mayBePool && { code: 'no-listener', worker: endedBy.worker, away: absence(facts, endedBy.at) };
};

/** A listener left as the queue's pickups stopped, and is not back, or only just. */
export const listenerLeft: CauseRule = (facts) => {
  const { queue, listeners, from, stall, left, returned } = facts;
  if (someoneListened(facts)) return false;
  const stayed = listeners.upThroughout(queue, from, stall.to).some((period) => serves(period, queue));
  const usedToWake =
    queue.pickedUpAtOnce.upTo(from) > 0 ||
    left.some((period) => serves(period, queue) || listeners.hasOwnChannels(period));
  // A job that was owed no hint would have waited anyway, so only its own worker's absence counts.
  const isUnrelated = !facts.owedHint && facts.table.queues.size > 1 && !left.some((period) => serves(period, queue));
  const mayBeBusy = facts.mayWaitForOthers && (left.length === 0 || queue.sharesWith.length > 1);
  if (stayed || isUnrelated || mayBeBusy || facts.capacity.perhapsFull > 0.5) return false;
  const backAt = returned.at(-1)?.from;
  // If every queue stopped, and listeners stayed, one listener's leaving does not explain it.
  const isAlone = !(facts.table.queues.size > 1 && facts.tableWasSilent && facts.lacksTrigger);
  if (!backAt) {
    const fits = left.length > 0 && usedToWake && isAlone && !wokeWithoutConnect(facts);
    return fits && { code: 'no-listener', worker: named(facts, left), away: absence(facts, null) };
  }
  // It has not had its time to look yet, or a later hint came within that time.
  const hadTime = stall.to - backAt >= POLICY.patienceMs;
  const absentMostly = backAt - from > stall.to - backAt;
  const stoodStill = queue.pickups.count(stall.from, stall.to - POLICY.slackMs) === 0;
  const isWorked = usedToWake || facts.workedQueues.length === 0;
  const wasAway = stoodStill && isWorked && (left.length > 0 || !listeners.watched(from));
  return (
    wasAway &&
    !hadTime &&
    absentMostly && { code: 'no-listener', worker: named(facts, returned), away: absence(facts, backAt) }
  );
};

/** A hint woke a worker later, and none had connected in between, so one had been listening all along. */
function wokeWithoutConnect({ queue, listeners, from, endedBy }: WaitFacts): boolean {
  const wokeAt = endedBy?.by === 'arrival' ? endedBy.at : queue.wokeWorker.firstAfter(from + POLICY.promptMs)?.readyAt;
  return Boolean(wokeAt && listeners.connectedBetween(queue, from, wokeAt + POLICY.slackMs).length === 0);
}

export const nobodyListens: CauseRule = ({ job, queue, listeners, from, to, isNeverWorked }) => {
  const knowsThen = job.waiting || listeners.watched(from);
  return (
    knowsThen &&
    !isNeverWorked &&
    listeners.nobodyBetween(queue, from, to) && { code: 'no-listener', away: { from: null, to: null } }
  );
};

export const missedInWorkerGap: CauseRule = (facts) => {
  const { job, queue, table, listeners, from, stall, returned } = facts;
  const back = returned.findLast(({ worker }) => worker !== null);
  if (!back?.from || !facts.owedHint || stall.to - back.from < POLICY.patienceMs || stall.from > back.from)
    return false;
  if (!queue.capacity.known && !job.waiting && facts.endedBy?.by !== 'arrival' && facts.overtakenBy === 0) return false;
  // A worker that took it on finishing a job that it had run since its return may have been full all along.
  const finished = facts.endedBy?.by === 'finish' ? table.finishes.lastBy(facts.endedBy.at) : undefined;
  if (finished && startOf(finished) < back.from + POLICY.patienceMs) return false;
  const isItsQueue = mustServe(back, queue, table);
  if (facts.mayWaitForOthers || !(isItsQueue || likelyItsWorker(facts))) return false;
  // Jobs that came after it returned were left as well, so its return is not the whole story.
  const since = queue.arrivals.between(back.from + POLICY.promptMs, stall.to - POLICY.promptMs, 20);
  if (since.some((later) => later.change === 'insert' && !wasPrompt(later)) && facts.overtakenBy === 0) return false;
  if (tookOlderOnReturn(facts, back.from)) return false;
  if (askedOnReturn(facts, back)) return job.waiting && { code: 'declined' };
  // Unwatched, any connection that came meanwhile may be the worker's.
  const others = listeners.watched(from) ? [] : listeners.connectedBetween(queue, from, stall.to - POLICY.patienceMs);
  return {
    code: 'missed-in-worker-gap',
    worker: named(facts, [...new Set([...returned.toReversed(), ...others])]),
    away: absence(facts, back.from),
  };
};

/** Nothing ties the returning listener to this queue but the time, so anything else that stirred then is a doubt. */
function likelyItsWorker({
  job,
  queue,
  queueFacts,
  listeners,
  from,
  stall,
  left,
  returned,
  endedBy,
}: WaitFacts): boolean {
  if (returned.some((back) => listeners.hasOwnChannels(back))) return true;
  if (queue.workedAt === null || (listeners.watched(from) && left.length === 0)) return false;
  if (endedBy?.by === 'arrival') return true;
  const earlier = listeners.watched(from) ? [] : listeners.connectedBetween(queue, queue.workedAt, from);
  const firstBack = earlier.find(({ worker }) => worker) ?? returned[0];
  const isOneReturn = (returned.at(-1)?.from ?? 0) - (firstBack?.from ?? 0) < POLICY.patienceMs / 2;
  const isUnusual = queueFacts.traits.neverTaken(job) && queue.pickups.upTo(stall.to) >= 5;
  return isOneReturn && !isUnusual && (job.waiting || listeners.watched(from));
}

/** A job that came before the return was, or may have been, picked up with it. Only a rescan finds such a job. */
function tookOlderOnReturn({ queue, from, stall, left }: WaitFacts, backAt: number): boolean {
  return queue.pickups.between(backAt, stall.to, 20).some((each) => {
    const pickedUpAfter = each.startExact ? startOf(each) : (each.waitedUntil ?? each.readyAt ?? 0);
    // The last job before a worker left may be seen to have gone only later.
    const mayPrecedeGap = left.length > 0 && pickedUpAfter < from;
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
