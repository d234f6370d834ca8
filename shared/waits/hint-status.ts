// Whether a job rang: from what Doorbell's own listener heard, or else from the table's triggers.
import type { WaitFacts } from './facts.ts';
import { POLICY } from './policy.ts';

export type HintStatus = 'sent' | 'none' | 'not-owed' | 'unknown';

export function hintStatusOf(facts: WaitFacts): HintStatus {
  const { job, queue, table, from } = facts;
  const { seen, noHintExpected, state } = job.row;
  const { hintsOn, triggerRings, noHintSince = Number.POSITIVE_INFINITY } = table.evidence;
  // `noHintExpected` is read from columns which a pickup overwrites, so it is trusted only while the job waits.
  if (!hintsOn.includes(job.turnedReadyBy) || (noHintExpected && state === 'ready')) return 'not-owed';
  if (seen && seen.hint !== 'unknown') return seen.hint === 'heard' ? 'sent' : seen.hint;
  // A job of the same transaction woke a worker.
  if (queue.wokeWorker.count(from - 1, from) > 0) return 'sent';
  const isWatched = Boolean(seen?.notReadyAt);
  // Its own verdict may be yet to come, or be blurred by payloads that name no job.
  if (isWatched && from > noHintSince + POLICY.slackMs) return 'none';
  if (facts.fault(['trigger-disabled', 'trigger-missing'])) return facts.hasNotWokenSince ? 'none' : 'unknown';
  if (facts.lacksTrigger) return nothingRings(facts) ? 'none' : 'unknown';
  return !isWatched && triggerRings && facts.periodWithoutWakes.startedAtOnceBefore ? 'sent' : 'unknown';
}

/** Producers may ring by themselves, so the lack of a trigger counts only once job after job has woken nobody. */
function nothingRings({
  queue,
  table,
  listeners,
  from,
  longestPickupGap,
  periodWithoutWakes,
  listenerAbsence,
  hasNotWokenSince,
}: WaitFacts): boolean {
  const queues = [...table.queues.values()];
  const [since, until] = [from + POLICY.promptMs, longestPickupGap.to - POLICY.promptMs];
  // A quick poll takes some jobs as they come, by luck. Hints have most taken so.
  const oneRings = queues.some(
    ({ wokeWorker, arrivals }) => wokeWorker.count(since, until) > POLICY.majority * arrivals.count(since, until),
  );
  const othersCame =
    table.arrivals.count(periodWithoutWakes.firstUnclaimedAt - 1, until) > table.arrivals.count(from - 1, from);
  if (!hasNotWokenSince || !othersCame || oneRings) return false;
  const severalWoke = queues.filter(({ wokeWorker }) => wokeWorker.countUpTo(from) > 0).length > 1;
  const up = listeners.upThroughout(queue, periodWithoutWakes.firstUnclaimedAt, periodWithoutWakes.movedAgainAt);
  if (up.some(({ worker, onlySendsHeartbeats }) => worker || onlySendsHeartbeats))
    return severalWoke || listenerAbsence.reconnected.length === 0;
  // Workers that still claim, but in no queue on a hint, have not all lost their listeners at once.
  return severalWoke && table.pickups.count(periodWithoutWakes.firstUnclaimedAt, Number.POSITIVE_INFINITY) > 0;
}
