// Causes in which the workers could not take the job, or chose not to.

import type { WaitFacts } from '../waits/facts.ts';
import { serves } from '../waits/listeners.ts';
import { POLICY } from '../waits/policy.ts';
import type { QueueJobs } from '../waits/queue-jobs.ts';
import { startOf, type TimedJob } from '../waits/timed-jobs.ts';
import type { ClaimSeen } from '../workers/timeline.ts';
import { noHintSent } from './hints.ts';
import type { CauseRule, Match } from './rule.ts';

/** A claim does not show its queue, but it waits for a row of the queue whose rows are locked. */
export const claimsBlocked: CauseRule = ({ listeners, table, queue, from, to }) => {
  const before = queue.pickups.lastBy(from)?.startAt ?? from;
  const blocked = listeners.blockedClaims.count(Math.min(before, from) - POLICY.patienceMs / 2, to);
  if (blocked === 0 || queue.capacity.runningAt((from + to) / 2).count > 1) return false;
  const locksRows = ({ pickups }: QueueJobs) =>
    pickups.around(to, 5).some(({ row }) => row.locked || row.seen?.wasLocked);
  const isRival = (other: QueueJobs) =>
    other.capacity !== queue.capacity && locksRows(other) && other.capacity.runningAt((from + to) / 2).count === 1;
  return locksRows(queue) && ![...table.queues.values()].some(isRival) && { code: 'claims-blocked' };
};

export const limitedByKind: CauseRule = ({ job, queueFacts, to, stall, capacity }) => {
  const other = queueFacts.traits.limiting(job, job.startAt ?? to);
  const stalledLong =
    stall.to - stall.from > 3 * (to - (other?.startAt ?? 0)) + POLICY.patienceMs && capacity.idle > 0.5;
  return other && !stalledLong && { code: 'declined', otherJob: other.row.id, spacingMs: queueFacts.traits.spacingMs };
};

function busy({ job, queue, queueFacts, knownFrom, to, mayBeOrphaned }: WaitFacts): Match {
  const [first] = queue.running;
  if (mayBeOrphaned && first) return { code: 'unknown', basis: 'unknown', slowJob: first.row.id, missing: ['lease'] };
  const trait = queueFacts.traits.mayLimit(job);
  if (trait) return { code: 'unknown', basis: 'unknown', trait, missing: ['other-kind'] };
  const running = queue.capacity.known ? queue.capacity.runningAt((knownFrom + to) / 2) : undefined;
  return { code: 'workers-busy', running: running?.count ? running : undefined };
}

/** Priorities overtake on full workers too, and a few of those pickups look prompt by chance. */
const wasOvertaken = ({ overtakenBy, pickedMeanwhile }: WaitFacts) => overtakenBy > pickedMeanwhile.length / 10;

/** With no hint, a free slot too waits for the next finish, so handovers prove nothing. */
const wasSilent = (facts: WaitFacts) => (!facts.owedHint || Boolean(noHintSent(facts))) && !joinedBacklog(facts);

/** Jobs that did ring were waiting for a slot as it came, or just before. */
function joinedBacklog({ queue, from }: WaitFacts): boolean {
  const rung = queue.latePickups.around(from, 30).findLast((each) => {
    return each.row.seen?.hint === 'heard' && (each.readyAt ?? from) < from && queue.capacity.handedOver.has(each);
  });
  return rung !== undefined && queue.capacity.during(rung.readyAt ?? from, from).idle === 0;
}

export const workersFull: CauseRule = (facts) =>
  facts.queue.capacity.known &&
  facts.capacity[wasSilent(facts) ? 'atMost' : 'full'] > 0.5 &&
  !wasOvertaken(facts) &&
  busy(facts);

/** Where too few ends are known to count slots: older jobs go one by one, on no hint and on no beat. */
export const backlogMoves: CauseRule = (facts) => {
  const { job, queue, table, queueFacts, knownFrom, to, stall, capacity } = facts;
  if (wasOvertaken(facts) || (queue.capacity.known && wasSilent(facts))) return false;
  const lacksPast = !job.row.seen?.notReadyAt && !queue.pickups.lastBy(facts.from + POLICY.patienceMs);
  const isDeleted = lacksPast && queue.pickups.around(to, 5).some(({ row }) => row.state === 'gone');
  if (job.waiting && (isDeleted || !(table.evidence.keepsFinished && queue.capacity.known))) {
    // The finished jobs are gone or undated, but those that run now had waited too.
    const running = queue.running.filter((each) => startOf(each) > facts.from - POLICY.patienceMs);
    if (running.some((each) => startOf(each) - (each.readyAt ?? to) > POLICY.promptMs)) return busy(facts);
  }
  const spanMs = Math.max(stall.to - stall.from, POLICY.patienceMs);
  const near = queue.latePickups.between(knownFrom - 2 * spanMs, to + 2 * spanMs, 60);
  const claims = near.filter((each, index) => each.startAt !== near[index - 1]?.startAt);
  const gaps = claims.slice(1).map((each, index) => startOf(each) - startOf(claims[index] ?? each));
  const alike = gaps.filter((gap) => gap > (stall.to - stall.from) / 5).length;
  const onHints = claims.filter((each) => queueFacts.whatPrompted(each)?.by === 'arrival').length;
  // A poll or a wake takes several at once, where a freed slot takes one.
  const together = gaps.filter((gap) => gap < table.reactionMs).length;
  if (together > 0.4 * gaps.length || alike < 2 || onHints > claims.length / 3 || queueFacts.pollAround(to))
    return false;
  const exact = claims.every(
    ({ startExact, endExact, endAt }) => startExact && (endExact || endAt === Number.POSITIVE_INFINITY),
  );
  if (!exact || !queue.capacity.known) return (!queue.capacity.known || capacity.idle < 0.5) && busy(facts);
  // Another queue's finishes may be starting them.
  const onFinish = (each: TimedJob) => table.finishes.count(startOf(each) - table.reactionMs, startOf(each) + 1) > 0;
  const fits = claims.filter(onFinish).length > 0.7 * claims.length && (!stall.endedWith || onFinish(stall.endedWith));
  const workerLeft = capacity.idle > 0.5 && facts.left.some((period) => serves(period, queue));
  return fits && capacity.idle < 0.9 && !workerLeft && busy(facts);
};

export const probablyBusy: CauseRule = (facts) => {
  const { job, capacity, queue, endedBy } = facts;
  const fits = job.waiting
    ? facts.pickedMeanwhile.length > 0 || facts.otherArrivalsUnclaimed < 2
    : endedBy?.by !== 'arrival';
  const handedOver = job.waiting || queue.capacity.handedOver.has(job) || endedBy?.by === 'connect';
  return (
    queue.capacity.known && capacity.perhapsFull > 0.5 && fits && handedOver && !wasOvertaken(facts) && busy(facts)
  );
};

export const passedOver: CauseRule = (facts) => {
  const { job, queueFacts, from, stall } = facts;
  const found = queueFacts.traits.separating(job, from, stall.to - POLICY.promptMs);
  // It takes more to believe where a reconnect, or the lack of a hint, would explain the wait as well.
  const hasRival = facts.returned.length > 0 || !facts.owedHint || !job.waiting;
  return found && found.chance < POLICY.chance * (hasRival ? 0.25 : 12) && { code: 'passed-over', trait: found.trait };
};

/** A claim that took nothing shows that a worker left this job, if that worker serves its queue. */
export const declined: CauseRule = (facts) => {
  const { job, listeners, table, queue, stall } = facts;
  if (!job.waiting || stall.endedWith || !facts.stoodStill || !table.evidence.keepsFinished || queue.workedAt === null)
    return false;
  const isOfItsQueue = ({ worker, queues = [] }: ClaimSeen) =>
    queues.length > 0
      ? queues.includes(queue.name as string)
      : table.hasOneQueue || listeners.of(queue).some((each) => each.worker?.number === worker && serves(each, queue));
  const asked = listeners.claims
    .between(stall.from + POLICY.promptMs, stall.to - POLICY.promptMs, 50)
    .some(
      (claim) =>
        isOfItsQueue(claim) && queue.pickups.count(claim.at - POLICY.promptMs, claim.at + POLICY.promptMs) === 0,
    );
  return asked && { code: 'declined' };
};

export const queueUnworked: CauseRule = (facts) => {
  const { job, queue, table, listeners, from, to, workedQueues } = facts;
  const { keepsFinished, mayPause, pollMs = 0 } = table.evidence;
  const isRunning = queue.capacity.runningAt(to).count > 0;
  // Where finished jobs are deleted, the workers' claims are all that shows of the other queues.
  const othersWorked = workedQueues.length > 0 || (!keepsFinished && listeners.claims.count(from, to) > 0);
  if (!job.waiting || !othersWorked || isRunning || queue.pickups.count(from, to) > 0) return false;
  // With no past to go by, a lost wake looks the same, unless a poll would have made up for it.
  const outlastedPolls = pollMs > 0 && to - from > Math.max(POLICY.warnAfterMs, 2 * pollMs);
  const neverWorked = queue.workedAt === null && (keepsFinished || outlastedPolls);
  const longStopped = to - from > (mayPause ? POLICY.warnAfterMs + pollMs : 10 * POLICY.recentMs);
  const hasNoWorker = neverWorked || longStopped || listeners.nobodyBetween(queue, from, to);
  const mayBeBusy = facts.mayWaitForOthers && to - from < POLICY.recentMs;
  return hasNoWorker && !mayBeBusy && { code: 'queue-unworked', workedQueues: workedQueues.slice(0, 5) };
};
