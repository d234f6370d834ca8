// What keeps a worker from being blamed, whichever rule would blame it.
import type { CauseCode } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { POLICY } from '../waits/policy.ts';
import type { Match } from './rule.ts';

const BLAMES_A_WORKER = new Set<CauseCode>([
  'passed-over',
  'poll-only',
  'missed-in-worker-gap',
  'one-claim-per-hint',
  'hint-ignored',
  'missed-wake',
]);

/** The cause itself, or `unknown` where a correct worker would look the same. */
export function unlessInDoubt(found: Match, facts: WaitFacts): Match {
  if (!BLAMES_A_WORKER.has(found.code)) return found;
  // A poll shows in many waits, however short each is.
  if (found.code !== 'poll-only' && mayBeOverloaded(facts)) return { code: 'unknown' };
  if (found.code !== 'passed-over' && serverMayHaveStalled(facts)) return { code: 'unknown' };
  const blamesListener = found.code === 'hint-ignored' || found.code === 'missed-in-worker-gap';
  const { job, queue, listeners, from } = facts;
  const heardAt = (found.away?.to ?? from) + POLICY.patienceMs / 2;
  return blamesListener && job.waiting && listeners.mayBeCutOff(queue, heardAt)
    ? { code: 'unknown', missing: ['heartbeat'] }
    : found;
}

/** An overloaded machine makes a correct worker slow for a moment. */
function mayBeOverloaded({ queue, to, endedBy, silence }: WaitFacts): boolean {
  const isClearlyRung =
    endedBy?.by === 'arrival' && endedBy.chance < POLICY.chance / 4 && queue.reactionMs < POLICY.slackMs;
  return to - silence.firstLeftAt <= POLICY.lateMs && !isClearlyRung;
}

/** Doorbell was cut off shortly before the queue moved again, or a steady stream of new jobs stopped too. */
function serverMayHaveStalled({ stall, endedBy, table }: WaitFacts): boolean {
  const isNear = (outage: { from: number; to: number }) =>
    outage.from < stall.to && outage.to > stall.to - POLICY.warnAfterMs / 2;
  if (table.evidence.outages?.some(isNear)) return true;
  if (endedBy?.by !== 'arrival') return false;
  const silentSince = table.arrivals.lastBy(endedBy.at - POLICY.promptMs)?.readyAt ?? 0;
  return (
    endedBy.at - silentSince > POLICY.noticeableMs &&
    table.arrivals.chanceWithin(POLICY.promptMs, silentSince - POLICY.lateMs) > POLICY.nearlyAll
  );
}
