// Causes in which no hint reached a worker.
import { SET_UP_CODES } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { POLICY } from '../waits/policy.ts';
import { startOf } from '../waits/timed-jobs.ts';
import { type CauseRule, fault } from './rule.ts';

/** Today's set-up says nothing about last night, if jobs have woken workers since. */
const stillSilent = ({ queue, from }: WaitFacts) =>
  queue.wokeWorker.count(from, Number.POSITIVE_INFINITY) <=
  queue.latePickups.count(from, Number.POSITIVE_INFINITY) / 20;

/** A job of the same transaction woke a worker, so that transaction rang. */
const wokeAsItCame = ({ queue, from }: WaitFacts) => queue.wokeWorker.count(from - 1, from) > 0;

export const setUpFault: CauseRule = (facts) =>
  facts.overtakenBy === 0 && stillSilent(facts) && fault(facts, SET_UP_CODES);

export const noHintSent: CauseRule = (facts) => {
  const { job, owedHint } = facts;
  const hint = job.row.seen?.hint;
  if (hint === 'heard' || (hint !== 'none' && wokeAsItCame(facts))) return false;
  if (job.change === 'retry') return fault(facts, ['trigger-insert-only']);
  const trigger =
    owedHint &&
    (hint === 'none' || (stillSilent(facts) && (!job.row.seen?.notReadyAt || facts.tableWasSilent))) &&
    fault(facts, ['trigger-disabled', 'trigger-missing']);
  return trigger || (owedHint && hint === 'none' && { code: 'trigger-missing' });
};

/** Producers may ring by themselves, so the lack of a trigger counts only once hint after hint has woken nobody. */
export const noTrigger: CauseRule = (facts) => {
  const { job, queue, listeners, from, stall } = facts;
  const listened = listeners.upThroughout(queue, from, stall.to).some(({ worker }) => worker !== null);
  const wasSilent =
    job.row.seen?.hint !== 'heard' && facts.otherArrivalsUnclaimed > 0 && facts.tableWasSilent && stillSilent(facts);
  return facts.owedHint && listened && wasSilent && facts.lacksTrigger && { code: 'trigger-missing' };
};

/** A poll takes all that waits. Jobs that go one by one may be waiting for a slot, which only finish times would show. */
function mayBeFull(facts: WaitFacts): boolean {
  const { queue, from, to, pickedMeanwhile } = facts;
  const claims = pickedMeanwhile.filter(
    (each, index) => startOf(each) - (pickedMeanwhile[index - 1]?.startAt ?? 0) > POLICY.noticeableMs,
  );
  const leftOlder = queue.arrivals
    .around(from, 20)
    .some((each) => (each.readyAt ?? to) < from && (each.waitedUntil ?? 0) > to + POLICY.noticeableMs);
  return claims.length > 1 || leftOlder || facts.overtakenBy > 0 || wokeAsItCame(facts);
}

export const pollOnly: CauseRule = (facts) => {
  const { job, queue, table, queueFacts, owedHint, to, from, endedBy } = facts;
  if (!queue.capacity.known && mayBeFull(facts)) return false;
  const poll =
    owedHint &&
    table.evidence.keepsFinished &&
    !(endedBy?.by === 'connect' && endedBy.worker) &&
    queueFacts.pollAround(to);
  if (!poll || to - from > 1.5 * (poll.everyMs ?? POLICY.recentMs / 2) + (job.waiting ? 0 : POLICY.patienceMs))
    return false;
  const mayBeByDesign =
    job.row.seen?.hint !== 'heard' &&
    (table.evidence.noChannel || job.row.noHintExpected || (table.evidence.someSilent && !job.waiting));
  return { code: 'poll-only', pollMs: poll.everyMs, mayBeByDesign };
};

export const scheduledSilent: CauseRule = (facts) => {
  const { job, owedHint } = facts;
  const missedPoll = facts.to - facts.from > (facts.table.evidence.pollMs ?? 0);
  const stopped =
    job.waiting && missedPoll && job.change !== 'insert' && facts.overtakenBy + facts.otherArrivalsUnclaimed > 0;
  return !owedHint && !facts.isNeverWorked && !stopped && { code: 'scheduled-silent', change: job.change };
};
