// Causes in which no claim could have taken the job.
import { HOLD_CODES } from '../waits/cause.ts';
import { POLICY } from '../waits/policy.ts';
import { startOf } from '../waits/timed-jobs.ts';
import { type CauseRule, either, fault } from './rule.ts';

export const heldByLock: CauseRule = (facts) => {
  const { job, from, to } = facts;
  const wasHeld = (job.row.seen?.heldMs ?? 0) > Math.min(POLICY.claimDeadlineMs, POLICY.most * (to - from));
  return fault(facts, HOLD_CODES) ?? (wasHeld && { code: 'row-locked' });
};

export const gateClosed: CauseRule = ({ job: { row } }) =>
  row.gate && { code: 'gate-closed', basis: 'observed', gate: row.gate };

/** A claim does not show its queue, but the row that it waits for does. */
export const claimsBlocked: CauseRule = ({ listeners, queue, from, to }) => {
  const awaited = queue.pickups.around(to, 10).filter(({ row }) => row.seen?.lockAwaited);
  if (awaited.length === 0 || queue.capacity.runningAt((from + to) / 2).count > 1) return false;
  const since = Math.min(from, ...awaited.map(startOf)) - POLICY.claimDeadlineMs;
  // An operator's UPDATE waits for a row too. Where statements are hidden, only repeated waits with FOR UPDATE are claims.
  const isClaim = listeners.history?.seesAll
    ? listeners.blockedClaims.count(since, to + POLICY.recentMs) > 0
    : awaited.filter(({ row }) => row.seen?.lockAwaited !== 'write').length > 1;
  return isClaim && { code: 'claims-blocked' };
};

/**
 * A table does not keep the time of a commit. A job that later jobs overtook, and that was then picked up by itself,
 * may have been committed late. A job that waited for something hidden, such as another job, looks the same.
 */
export const committedLate: CauseRule = (facts) => {
  const { job, queue, table, queueFacts, listeners, from, to } = facts;
  const isDated = job.startExact && job.change === 'insert' && queue.capacity.known;
  if (!isDated || job.row.seen?.notReadyAt || !facts.wasOvertaken) return false;
  const wasCommitted = queue.pickups.between(from - 1, to - POLICY.promptMs, 20).some((each) => each.readyAt === from);
  const wasPrompted = [queue.arrivals, queue.capacity.finishes].some(
    (events) => events.count(to - POLICY.slackMs, to) > 0,
  );
  const mayHaveBeenLeft =
    table.evidence.hasGates ||
    queueFacts.traits.hasLimit ||
    queueFacts.pollAround(to) ||
    listeners.connectedBetween(queue, from, to).some(({ worker }) => worker);
  return !wasCommitted && !wasPrompted && !mayHaveBeenLeft && either('slow-producer', 'declined');
};
