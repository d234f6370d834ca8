// The ways to tell that no listener of a job's queue was up.
import { TRIGGER_CODES } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { mustServe, serves } from '../waits/listeners.ts';
import { POLICY } from '../waits/policy.ts';
import { ownersChanged } from '../waits/silence.ts';
import { hintsFailed, mayWaitForOthers } from '../waits/slots.ts';
import { startOf, type TimedJob } from '../waits/timed-jobs.ts';
import { awayUntil, type CauseRule, either, named } from './rule.ts';

/** Its own hint led to a claim, a later job's woke a worker or may have, or a listener of its queue was up throughout. */
function someoneListened({ queue, silence, stall, tookInstead, absence, queueMovedUnseen }: WaitFacts): boolean {
  if (queueMovedUnseen) return true;
  const wokeMeanwhile = silence.until < (stall.endedWith?.waitedUntil ?? stall.to) - POLICY.promptMs;
  return Boolean(tookInstead) || wokeMeanwhile || absence.stayed.some((period) => serves(period, queue));
}

export const endedByConnect: CauseRule = (facts) => {
  const { listeners, queueFacts, from, stall, endedBy, silence } = facts;
  if (endedBy?.by !== 'connect' || someoneListened(facts)) return false;
  if (stall.to - stall.from < POLICY.most * (facts.to - from)) return false;
  // Restarting a worker that had listened for most of the wait ends it, and does not explain it.
  if (listeners.listenedMs(endedBy.worker, from, endedBy.at) > POLICY.most * (endedBy.at - from)) return false;
  // A pool opens a connection as it claims, whatever prompted the claim.
  const mayBePoll = Boolean(queueFacts.pollAround(stall.to));
  const fits = endedBy.worker
    ? silence.promptBefore || !mayBePoll
    : silence.promptBefore && !mayBePoll && facts.owedHint;
  return fits && { code: 'no-listener', worker: endedBy.worker, away: awayUntil(facts, endedBy.at) };
};

/** A listener left as the queue fell silent, and is not back, or only just. */
export const listenerLeft: CauseRule = (facts) => {
  const { queue, table, listeners, from, stall, silence, endedBy } = facts;
  const { left, returned } = facts.absence;
  if (someoneListened(facts) || (facts.capacity.perhapsFull > POLICY.most && !hintsFailed(facts))) return false;
  // A job that was owed no hint would have waited anyway, so only its own worker's absence counts.
  if (!facts.owedHint && !left.some((period) => mustServe(period, queue, table))) return false;
  const wasItsOwn =
    silence.wokeBefore !== null || left.some((period) => serves(period, queue) || listeners.hasOwnChannels(period));
  const backAt = returned.at(-1)?.from;
  if (!backAt) {
    // If a hint woke a worker later with no connect between, one had been listening all along.
    const wokeAt = endedBy?.by === 'arrival' ? endedBy.at : silence.wokeAfter;
    const oneStayed = wokeAt !== null && listeners.connectedBetween(queue, from, wokeAt + POLICY.slackMs).length === 0;
    const fits = left.length > 0 && wasItsOwn && !oneStayed;
    return fits && { code: 'no-listener', worker: named(facts, left), away: awayUntil(facts, null) };
  }
  // It has not had its time to claim yet, or a later hint came within that time.
  const justBack = stall.to - backAt < Math.min(POLICY.patienceMs, backAt - from);
  const wasAway = left.length > 0 || (!listeners.watched(from) && !mayWaitForOthers(facts));
  const fits = justBack && wasAway && (wasItsOwn || facts.workedQueues.length === 0);
  return fits && { code: 'no-listener', worker: named(facts, returned), away: awayUntil(facts, backAt) };
};

/** No connect is seen, but the queue stood still until a worker claimed by itself, as one does when it starts. */
export const resumedUnprompted: CauseRule = (facts) => {
  const { table, queueFacts, stall, silence, absence } = facts;
  if (!facts.owedHint || !facts.endedUnprompted || facts.slots !== 'free' || !table.evidence.keepsFinished)
    return false;
  if (someoneListened(facts) || absence.returned.length > 0 || facts.fault(TRIGGER_CODES)) return false;
  if (facts.listenerStayed) return false;
  const away = { from: absence.likelyLeft?.lastSeenAt ?? null, to: null };
  if (ownersChanged(facts, stall.from)) return { code: 'no-listener', away, unseen: 'replaced' };
  if (mayWaitForOthers(facts)) return false;
  // After a poll, new jobs would go on being left.
  const until = silence.wokeAfter ?? table.evidence.now;
  if (!(silence.promptAfter ?? queueFacts.unanswered.count(stall.to, until) === 0)) return false;
  if (absence.likelyLeft) return { code: 'no-listener', away, unseen: 'resumed' };
  const hadRung = silence.promptBefore && (silence.promptAfter || facts.hint === 'sent');
  if (!hadRung || !drainedSeveral(facts, until)) return false;
  return table.evidence.hasGates
    ? either('no-listener', 'gate-closed')
    : { code: 'no-listener', away, unseen: 'resumed' };
};

/** A slow producer's jobs too are picked up with nothing to prompt it, but each by itself. */
function drainedSeveral({ queue, silence }: WaitFacts, until: number): boolean {
  const picked = queue.latePickups.between(silence.firstLeftAt, until, 100);
  return picked.slice(1).some((next, index) => {
    const { readyAt, startAt, endAt } = picked[index] as TimedJob;
    const follows = (at: number | null) => at !== null && at <= startOf(next) && startOf(next) - at < POLICY.slackMs;
    return next.readyAt !== readyAt && (follows(startAt) || follows(endAt));
  });
}

export const nobodyListens: CauseRule = (facts) => {
  const { job, queue, listeners, from, to } = facts;
  if (facts.isNeverWorked || !(job.waiting || listeners.watched(from))) return false;
  // Workers that are named after other queues may serve this one too, but not once it has stopped waking any.
  const isNobody = listeners.nobodyBetween(queue, from, to, { trustsNames: facts.stoppedWaking });
  return isNobody && { code: 'no-listener', away: { from: null, to: null } };
};

/** Its worker's listener cannot be told from other connections, but one of them ended as the queue fell silent. */
export const connectionLeft: CauseRule = (facts) => {
  const { likelyLeft, returned, mayHaveReturned } = facts.absence;
  if (!likelyLeft || !facts.stoppedWaking || someoneListened(facts) || facts.backlogMovesOnHints) return false;
  const mayBeBack = [...returned, ...mayHaveReturned].some(
    ({ from }) => facts.to - (from ?? 0) > POLICY.patienceMs / 2,
  );
  if (mayBeBack) return either('no-listener', 'missed-in-worker-gap');
  return { code: 'no-listener', away: { from: likelyLeft.lastSeenAt, to: null }, unseen: 'ended' };
};
