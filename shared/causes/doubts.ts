// What keeps a worker from being blamed, whichever rule would blame it.
import { kindOfCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { POLICY } from '../waits/policy.ts';
import { hadWaited, startOf, type TimedJob } from '../waits/timed-jobs.ts';
import type { CauseMatch } from './rule.ts';

const RECENT_PICKUPS = 10;

/** The cause itself, or `unknown` where a correct worker would look the same. */
export function unlessInDoubt(found: CauseMatch, facts: WaitFacts): CauseMatch {
  if (found.code === 'no-listener' && (mayBeOthersListener(facts) || outlastedAbsence(facts)))
    return { code: 'unknown' };
  if (!kindOfCause(found.code).blamesWorker) return found;
  // A poll shows in many waits, however short each is.
  if (found.code !== 'poll-only' && mayBeOverloaded(facts)) return { code: 'unknown' };
  if (found.code !== 'poll-only' && found.code !== 'claims-blocked' && mayHaveWaitedForSlot(facts))
    return { code: 'unknown' };
  // An outage explains neither a kind of job that is never taken, nor a worker that is seen to be back.
  const outlastsOutage = found.code === 'passed-over' || found.away?.to;
  if (!outlastsOutage && serverMayHaveStalled(facts)) return { code: 'unknown' };
  const blamesListener = found.code === 'hint-ignored' || found.code === 'missed-in-worker-gap';
  const { job, queue, listeners, from } = facts;
  const heardAt = (found.away?.to ?? from) + POLICY.claimDeadlineMs / 2;
  return blamesListener && job.waiting && listeners.mayBeCutOff(queue, heardAt)
    ? { code: 'unknown', missing: ['heartbeat'] }
    : found;
}

/** An overloaded machine makes a correct worker slow for a moment. */
function mayBeOverloaded({ queue, to, endedBy, periodWithoutWakes }: WaitFacts): boolean {
  const isClearlyRung =
    endedBy?.by === 'arrival' && endedBy.chance < POLICY.maxChance / 4 && queue.reactionMs < POLICY.slackMs;
  return to - periodWithoutWakes.firstUnclaimedAt <= POLICY.lateMs && !isClearlyRung;
}

/** The queue moved again just as a job ended, here or in a queue that was backed up too and may share its workers. */
function mayHaveWaitedForSlot({ queue, table, longestPickupGap: { from, to, endedWith } }: WaitFacts): boolean {
  if (!endedWith?.startExact) return false;
  const endedThen = (job: TimedJob) =>
    job.endAt !== null &&
    job.endAt >= to - queue.reactionMs &&
    (job.runningUntil ?? job.endAt) <= to &&
    job.endAt <= to + POLICY.noticeableMs &&
    startOf(job) < to - (hadWaited(job) ? POLICY.slackMs : POLICY.noticeableMs);
  return [...table.queues.values()].some(
    ({ pickups, wokeWorker }) =>
      wokeWorker.count(from + POLICY.claimDeadlineMs, to) === 0 && pickups.around(to, RECENT_PICKUPS).some(endedThen),
  );
}

/** Doorbell was cut off shortly before the queue moved again, or a steady stream of new jobs stopped too. */
function serverMayHaveStalled({ longestPickupGap, endedBy, table }: WaitFacts): boolean {
  const isNear = (outage: { from: number; to: number }) =>
    outage.from < longestPickupGap.to && outage.to > longestPickupGap.to - POLICY.warnAfterMs / 2;
  if (table.evidence.outages?.some(isNear)) return true;
  if (endedBy?.by !== 'arrival') return false;
  const silentSince = table.arrivals.lastAtOrBefore(endedBy.at - POLICY.promptMs)?.readyAt ?? 0;
  return (
    endedBy.at - silentSince > POLICY.noticeableMs &&
    table.arrivals.chanceWithin(POLICY.promptMs, silentSince - POLICY.lateMs) > POLICY.nearlyAll
  );
}

/** Some listener is often away, and an overloaded queue often lags. Only a longer stop ties the two together. */
function mayBeOthersListener(facts: WaitFacts): boolean {
  const { stayed, disconnected, reconnected } = facts.listenerAbsence;
  const isItsOwn = facts.includesOwnListener([...disconnected, ...reconnected]);
  return stayed.length > 0 && !isItsOwn && mayBeOverloaded(facts);
}

/** Its workers came back, took the other jobs and had a slot to spare. It may have been committed only later. */
function outlastedAbsence({ job, queue: { capacity }, longestPickupGap: gap, to }: WaitFacts): boolean {
  if (job.row.seen?.notReadyAt || !capacity.hasFinishTimes || to - gap.to < POLICY.noticeableMs) return false;
  return capacity.during(Math.max(gap.to, to - POLICY.lateMs), to).perhapsFull < POLICY.majority;
}
