// Causes in which a hint was sent, a worker was free, and the job still waited.
import { type Listening, mustServe, serves } from '../waits/listeners.ts';
import { POLICY } from '../waits/policy.ts';
import { startOf, type TimedJob, wasPrompt } from '../waits/timed-jobs.ts';
import { named } from './listeners.ts';
import type { CauseRule } from './rule.ts';

/** The tap sees every hint that these workers are given, and every claim that they make. */
const tappedOnly = (up: readonly Listening[]) =>
  up.some(({ worker }) => worker) && up.every(({ worker }) => worker?.tapped ?? true);

export const oneClaimPerHint: CauseRule = (facts) => {
  const { job, queue, queueFacts, to, overtakenBy, capacity, tookInstead: other } = facts;
  if (!other || overtakenBy > 0 || queueFacts.traits.hasLimit) return false;
  if (!other.startExact && facts.endedBy && facts.endedBy.by !== 'arrival') return false;
  const picked = facts.pickedMeanwhile.slice(0, 12).filter((each) => each !== other);
  // Doorbell reads the table at each hint, so with no pickup times any pickup seems to follow one.
  if (!other.startExact && other.readyAt !== job.readyAt && picked.length < 3) return false;
  const cameWithHint = (each: TimedJob) =>
    each.startExact
      ? queueFacts.whatPrompted(each)?.by === 'arrival'
      : capacity.idle > 0.5 && queue.arrivals.count((each.waitedUntil ?? 0) - POLICY.promptMs, startOf(each)) > 0;
  // A worker that has drained other backlogs by itself does not stop at one claim.
  const others = queue.latePickups.around(facts.from, 20).filter(({ startExact }) => startExact);
  if (others.length >= 5 && others.filter(cameWithHint).length < 0.6 * others.length) return false;
  if (queue.arrivals.chanceWithin(facts.table.reactionMs, facts.from) > 10 * POLICY.chance) return false;
  const onHints = picked.filter(cameWithHint).length;
  const leftFree = queue.capacity.known && capacity.idle > 0.5 && to - (other.endAt ?? to) >= POLICY.patienceMs / 2;
  const fits = picked.length > 0 ? onHints >= 0.6 * picked.length : leftFree && job.waiting;
  const { listeners, from } = facts;
  const isSeen = tappedOnly(listeners.upThroughout(queue, from, to)) && Boolean(listeners.claims.lastBy(to)?.rows);
  return fits && { code: 'one-claim-per-hint', otherJob: other.row.id, ...(isSeen && { basis: 'observed' }) };
};

export const hintIgnored: CauseRule = (facts) => {
  const { job, queue, listeners, table, from, to, endedBy } = facts;
  if (job.row.seen?.hint !== 'heard' || !facts.owedHint || !facts.stoodStill || facts.overtakenBy > 0) return false;
  const up = listeners.upThroughout(queue, from, facts.stall.to);
  if (
    !up.some(({ worker }) => worker) ||
    !listeners.watched(from) ||
    facts.anyConnectionLeft ||
    facts.tookInstead ||
    facts.queueFacts.traits.hasLimit
  )
    return false;
  // Where jobs seldom start at once, it is not this one hint that went unanswered.
  const before = queue.pickups.between(from - POLICY.recentMs, from).slice(-10);
  if (before.length >= 4 && before.filter(wasPrompt).length < before.length / 3) return false;
  // Until a later hint is answered, a queue that is paused or has no worker looks the same.
  const isServed =
    table.hasOneQueue || queue.pickedUpAtOnce.upTo(from) > 0 || up.some((period) => serves(period, queue));
  const wasLeft = facts.pickedMeanwhile.length > 0;
  const hadTime = to - from >= POLICY.patienceMs + (table.evidence.pollMs ?? 0);
  const isShown =
    endedBy?.by === 'arrival' ||
    (job.waiting && isServed && !wasLeft && hadTime && !table.evidence.mayPause && !facts.mayWaitForOthers);
  const tapped = tappedOnly(up);
  if (tapped && !up.some(({ worker }) => (worker?.lastHintAt ?? 0) >= from - POLICY.slackMs)) return false;
  // The only listener in sight may be another queue's, if this queue's worker listens on the connection that it claims on.
  const own = up.filter((period) => tapped || mustServe(period, queue, table));
  return isShown && { code: 'hint-ignored', worker: named(facts, own), ...(tapped && { basis: 'observed' }) };
};

export const missedWake: CauseRule = (facts) => {
  const { job, queue, table, listeners, from, stall, owedHint, endedBy } = facts;
  if (!owedHint || endedBy?.by !== 'arrival' || !facts.stoodStill || !table.evidence.keepsFinished) return false;
  if (queue.wokeWorker.count(from + POLICY.slackMs, stall.to - POLICY.promptMs) > 0 || facts.overtakenBy > 0)
    return false;
  // With no finish times, a job that was left even after that hint may have been waiting for a slot.
  if (!queue.capacity.known && (job.startAt ?? facts.to) - stall.to > POLICY.noticeableMs) return false;
  // Where jobs seldom start at once, a pickup that follows a hint is luck.
  const before = queue.pickups.between(from - POLICY.recentMs, from).slice(-50);
  if (before.length >= 20 && before.filter(wasPrompt).length < before.length / 2) return false;
  // Where hint after hint woke nobody, the worker was away, and may have come back just as one more was sent.
  if (facts.otherArrivalsUnclaimed <= 1) return endedBy.chance < 10 * POLICY.chance && { code: 'missed-wake' };
  const cameBack = listeners.connectedBetween(queue, endedBy.at - POLICY.promptMs, stall.to).length > 0;
  const isClear = stall.to - endedBy.at <= table.reactionMs || endedBy.chance < POLICY.chance / 2;
  return !cameBack && isClear && endedBy.chance < POLICY.chance && { code: 'missed-wake' };
};
