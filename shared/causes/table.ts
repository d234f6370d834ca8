// One ordered table: the first cause that fits a late wait is its cause.
import { HOLD_CODES, type Missing, type WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { POLICY } from '../waits/policy.ts';
import { SURE_ROUNDS } from '../waits/polls.ts';
import {
  backlogMoves,
  claimsBlocked,
  declined,
  limitedByKind,
  passedOver,
  probablyBusy,
  queueUnworked,
  workersFull,
} from './capacity.ts';
import { noHintSent, noTrigger, pollOnly, scheduledSilent, setUpFault } from './hints.ts';
import { endedByConnect, listenerLeft, missedInWorkerGap, nobodyListens } from './listeners.ts';
import { type CauseRule, fault, type Match } from './rule.ts';
import { hintIgnored, missedWake, oneClaimPerHint } from './wakes.ts';

const heldByLock: CauseRule = (facts) => fault(facts, HOLD_CODES);

const gateClosed: CauseRule = ({ job: { row } }) =>
  row.gate && { code: 'gate-closed', basis: 'observed', gate: row.gate };

/** These hold whatever happened before the jobs that were read. */
const CAUSES_OF_ANY_WAIT: readonly CauseRule[] = [
  heldByLock,
  gateClosed,
  claimsBlocked,
  limitedByKind,
  workersFull,
  backlogMoves,
];

const CAUSES: readonly CauseRule[] = [
  ...CAUSES_OF_ANY_WAIT,
  setUpFault,
  passedOver,
  noHintSent,
  endedByConnect,
  listenerLeft,
  pollOnly,
  nobodyListens,
  scheduledSilent,
  missedInWorkerGap,
  probablyBusy,
  oneClaimPerHint,
  noTrigger,
  declined,
  hintIgnored,
  missedWake,
  queueUnworked,
];

const BLAMES_A_WAKE = new Set(['hint-ignored', 'missed-wake', 'passed-over', 'one-claim-per-hint']);

const MIMICKED_BY_AN_OUTAGE = new Set(['hint-ignored', 'missed-wake', 'poll-only', 'one-claim-per-hint']);
const BLAMES_A_LISTENER = new Set(['hint-ignored', 'missed-in-worker-gap', 'one-claim-per-hint']);
const silentSince = ({ away }: Match, readyAt: number) => (away?.to ?? readyAt) + POLICY.patienceMs / 2;

export function causeOfWait(facts: WaitFacts): WaitCause {
  const { job, queue, listeners, from, to, knownFrom, endedBy, overtakenBy, lastPickupAt } = facts;
  const { orphan } = queue;
  const slowJob = job.waiting && orphan && orphan === queue.pickups.lastBy(to) ? orphan.row.id : undefined;
  const context = { endedBy, overtakenBy, lastPickupAt, slowJob };
  const isClearlyRung =
    endedBy?.by === 'arrival' && endedBy.chance < POLICY.chance / 4 && facts.table.reactionMs < POLICY.slackMs;
  for (const rule of job.waiting || knownFrom === from ? CAUSES : CAUSES_OF_ANY_WAIT) {
    const found = rule(facts);
    // An overloaded machine makes a correct worker this slow.
    if (found && BLAMES_A_WAKE.has(found.code) && to - from <= POLICY.lateMs && !isClearlyRung) break;
    if (found && MIMICKED_BY_AN_OUTAGE.has(found.code) && (facts.endedWithOutage || facts.producersStalled)) break;
    if (
      found &&
      BLAMES_A_LISTENER.has(found.code) &&
      job.waiting &&
      listeners.mayBeCutOff(queue, silentSince(found, from))
    )
      return { code: 'unknown', basis: 'unknown', ...context, missing: ['heartbeat'] };
    if (found) return { basis: 'inferred', ...context, ...found };
  }
  const stopped = queue.pickups.count(from, to) === 0 && facts.capacity.idle > 0.9;
  return { code: 'unknown', basis: 'unknown', ...context, stopped, missing: missingFrom(facts) };
}

/** For a wait that is too short to be late, unless its queue's usual wait is itself the fault. */
export function pollOnlyCause(facts: WaitFacts): WaitCause | null {
  const isSure = (facts.queueFacts.pollAround(facts.to)?.rounds ?? 0) >= SURE_ROUNDS;
  const cause = isSure && pollOnly(facts) ? causeOfWait(facts) : null;
  return cause?.code === 'poll-only' && !cause.mayBeByDesign ? cause : null;
}

function missingFrom({ job, queue, table, listeners, from, knownFrom }: WaitFacts): Missing[] {
  const missing: Missing[] = [];
  if (!table.evidence.keepsFinished) missing.push('finished-rows');
  else if (!job.waiting && knownFrom > from) missing.push('neighbours');
  else if (!queue.capacity.known) missing.push('finish-time');
  if (listeners.history && !listeners.history.seesAll) missing.push('activity-grant');
  missing.push(job.row.seen && (listeners.history?.watchedFrom ?? from) < from ? 'tap' : 'watching');
  return missing;
}
