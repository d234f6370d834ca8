// The order of the rules. The first that fits a late wait gives its cause, so each may assume that those above it do
// not: something held the job; no slot was free; no hint was sent; nobody listened; and last, a worker was at fault.
import type { Missing, WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { POLICY } from '../waits/policy.ts';
import { MIN_ROUNDS_FOR_SHORT_WAITS } from '../waits/polls.ts';
import {
  backlogOfOneTraitIsOvertaken,
  busyOrNotWoken,
  declined,
  heldByConcurrencyOrRateLimit,
  passedOver,
  queueUnworked,
  workersFull,
} from './capacity.ts';
import { unlessInDoubt } from './doubts.ts';
import { noHintSent, noTriggerOrNoListener, pollOnly, scheduledSilent, setUpFault } from './hints.ts';
import { claimsBlocked, committedLate, foundOnlyAtPickup, gateClosed, heldByLock } from './holds.ts';
import {
  endedByConnect,
  listenerDisconnected,
  nobodyListens,
  pickedUpUnprompted,
  resumedUnprompted,
  unidentifiedConnectionEnded,
} from './listeners.ts';
import type { CauseMatch, CauseRule } from './rule.ts';
import { hintIgnored, missedWake, oneClaimPerHint } from './wakes.ts';
import { gapWithNoListenerSeen, listenerReturned, skippedByNewWorkers } from './worker-gap.ts';

/** Rules that do not need the jobs from before a wait. A wait that is older than the rows read gets only these. */
const RULES_NEEDING_NO_EARLIER_JOBS: readonly CauseRule[] = [
  heldByLock,
  gateClosed,
  claimsBlocked,
  heldByConcurrencyOrRateLimit,
  backlogOfOneTraitIsOvertaken,
  workersFull,
];

const RULES: readonly CauseRule[] = [
  ...RULES_NEEDING_NO_EARLIER_JOBS,
  foundOnlyAtPickup,
  setUpFault,
  passedOver,
  busyOrNotWoken,
  noHintSent,
  endedByConnect,
  listenerDisconnected,
  resumedUnprompted,
  pollOnly,
  nobodyListens,
  scheduledSilent,
  listenerReturned,
  oneClaimPerHint,
  declined,
  hintIgnored,
  gapWithNoListenerSeen,
  skippedByNewWorkers,
  missedWake,
  committedLate,
  unidentifiedConnectionEnded,
  queueUnworked,
  noTriggerOrNoListener,
  pickedUpUnprompted,
];

function firstMatch(facts: WaitFacts): CauseMatch {
  const { job, from, pickupsKnownFrom } = facts;
  for (const rule of job.waiting || pickupsKnownFrom === from ? RULES : RULES_NEEDING_NO_EARLIER_JOBS) {
    const found = rule(facts);
    if (found) return unlessInDoubt(found, facts);
  }
  return { code: 'unknown' };
}

export function causeOfWait(facts: WaitFacts): WaitCause {
  const { job, queue, from, to, endedBy, overtakenBy } = facts;
  const { abandonedJob, pickups } = queue;
  const maybeAbandonedJobId =
    job.waiting && abandonedJob && abandonedJob === pickups.lastAtOrBefore(to) ? abandonedJob.row.id : undefined;
  const context = {
    endedBy,
    overtakenBy,
    lastPickupAt: pickups.lastAtOrBefore(from)?.startAt ?? null,
    maybeAbandonedJobId,
  };
  const found = firstMatch(facts);
  if (found.code === 'no-listener') found.noWakeSince = facts.periodWithoutWakes.firstUnclaimedAt;
  if (found.code !== 'unknown') return { basis: 'inferred', ...context, ...found };
  const queueStoodStill = pickups.count(from, to) === 0 && facts.slotUsage.idle > 1 - POLICY.smallShare;
  return { basis: 'unknown', ...context, queueStoodStill, missing: missingFrom(facts), ...found };
}

/** A short poll makes no job late, so `poll-only` is also sought for shorter waits. */
export function pollOnlyCause(facts: WaitFacts): WaitCause | null {
  const isSure = (facts.queuePatterns.pollAround(facts.to)?.rounds ?? 0) >= MIN_ROUNDS_FOR_SHORT_WAITS;
  const cause = isSure && pollOnly(facts) ? causeOfWait(facts) : null;
  return cause?.code === 'poll-only' && !cause.mayBeByDesign ? cause : null;
}

function missingFrom({ job, queue, table, listeners, from, pickupsKnownFrom }: WaitFacts): Missing[] {
  const missing: Missing[] = [];
  if (!table.evidence.keepsFinished) missing.push('finished-rows');
  else if (!job.waiting && pickupsKnownFrom > from) missing.push('nearby-jobs');
  else if (!queue.capacity.hasFinishTimes) missing.push('finish-time');
  if (listeners.history && !listeners.history.seesOtherRoles) missing.push('activity-grant');
  missing.push(job.row.seen && (listeners.history?.watchedFrom ?? from) < from ? 'tap' : 'watching');
  return missing;
}
