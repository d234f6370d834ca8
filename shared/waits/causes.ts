// One ordered table: the first cause that fits a late wait is its cause.
import { type FaultCode, HOLD_CODES, type Missing, SET_UP_CODES, type WaitCause } from './cause.ts';
import type { WaitFacts } from './facts.ts';
import { nameOf } from './listeners.ts';
import { POLICY } from './policy.ts';
import { wasPrompt } from './timed-jobs.ts';

type Found = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
type Test = (facts: WaitFacts) => Found | null | undefined | false;

const fault =
  (codes: readonly FaultCode[]): Test =>
  (facts) => {
    const found = facts.fault(codes);
    return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
  };

const gateClosed: Test = ({ job: { row } }) => row.gate && { code: 'gate-closed', basis: 'observed', gate: row.gate };

const claimsBlocked: Test = ({ listeners, from, to }) => {
  const blocked = listeners.blockedClaims.count(from - POLICY.patienceMs, to + POLICY.patienceMs / 2);
  return blocked >= Math.max(2, (to - from) / 4_000) && { code: 'claims-blocked' };
};

function busy({ queue, from, to }: WaitFacts): Found {
  return { code: 'workers-busy', running: queue.capacity.runningAt((from + to) / 2) };
}

const workersFull: Test = (facts) => facts.queue.capacity.known && facts.capacity.full > 0.5 && busy(facts);

/** A backlog that moves: older jobs go one by one, each as some job finishes or, with no finish time, on no hint. */
const backlogMoves: Test = (facts) => {
  const { queue, table, from, to, stall, overtakenBy, pickedMeanwhile } = facts;
  const starts = [...new Set(pickedMeanwhile.map(({ startAt }) => startAt as number))];
  if (starts.length < 3 || stall.to - stall.from > (to - from) / 2 || overtakenBy > starts.length / 2) return false;
  const events = queue.capacity.known ? table.finishes : table.arrivals;
  const following = starts.filter((at) => events.count(at - POLICY.slackMs, at + 1) > 0).length / starts.length;
  if (queue.capacity.known) return following > 0.8 && facts.capacity.idle < 0.9 && busy(facts);
  return (
    following < 0.5 + events.chanceWithin(POLICY.slackMs, to) &&
    !facts.shared.pollAround(to) && { code: 'workers-busy' }
  );
};

const setUpFault: Test = (facts) => facts.overtakenBy === 0 && fault(SET_UP_CODES)(facts);

const passedOver: Test = ({ job, shared, from, stall }) => {
  const trait = shared.traits.separating(job, from, stall.to - POLICY.promptMs);
  return trait && { code: 'passed-over', trait };
};

/** Later jobs went first, while one of its own kind ran: a concurrency key. */
const waitedForItsKind: Test = ({ job, shared, overtakenBy, endedBy, to }) => {
  if (!job.waiting && endedBy?.by !== 'finish') return false;
  const other = shared.traits.runningAlike(job, to);
  const heldIt = other && (job.waiting ? overtakenBy > 0 : (other.endAt as number) <= to);
  return heldIt && { code: 'declined', otherJob: other.row.id };
};

const noHintSent: Test = (facts) => {
  const { job, owedHint } = facts;
  const heard = job.row.seen?.hint === 'heard';
  if (job.change === 'retry' && !heard) return fault(['trigger-insert-only'])(facts);
  if (!owedHint || heard) return false;
  const trigger = facts.fault(['trigger-disabled', 'trigger-missing']);
  // Today's triggers say nothing about last night, and a later job that rang shows that the bell worked.
  const rangSince =
    facts.queue.prompt.count(facts.from, Number.POSITIVE_INFINITY) >
    facts.queue.waited.count(facts.from, Number.POSITIVE_INFINITY);
  if (trigger && (job.row.seen?.hint === 'none' || !rangSince)) return { code: trigger.code };
  return job.row.seen?.hint === 'none' && { code: 'trigger-missing' };
};

const pollOnly: Test = ({ job, shared, owedHint, to, from, endedBy }) => {
  const poll = owedHint && endedBy?.by !== 'connect' && shared.pollAround(to);
  if (!poll || (job.waiting && to - from > 1.5 * (poll.everyMs ?? POLICY.recentMs / 2))) return false;
  return { code: 'poll-only', pollMs: poll.everyMs };
};

const noListener: Test = (facts) => {
  const { job, queue, listeners, from, to, stall, endedBy, overtakenBy } = facts;
  if (overtakenBy > 0) return false;
  const left = listeners.leftBefore(queue, from);
  const away = (until: number | null) => ({ from: left?.lastSeenAt ?? null, to: until });
  if (endedBy?.by === 'connect') return { code: 'no-listener', worker: endedBy.worker, away: away(endedBy.at) };
  const back = facts.returned;
  if (back) {
    // It has not had its time to look yet, or a later hint came within that time.
    const hadTime = stall.to - (back.from as number) >= POLICY.patienceMs;
    const absentMostly = (back.from as number) - from > stall.to - (back.from as number);
    return (
      !hadTime && (job.waiting || absentMostly) && { code: 'no-listener', worker: nameOf(back), away: away(back.from) }
    );
  }
  const knowsThen = job.waiting || listeners.watched(from);
  if (knowsThen && listeners.nobodyBetween(from, to)) return { code: 'no-listener', away: away(null) };
  const stayed = listeners
    .upThroughout(queue, from, to)
    .some(({ worker }) => worker.queues.includes(queue.name as string));
  const wasWorked = facts.lastPickupAt !== null;
  return left && wasWorked && !stayed && { code: 'no-listener', worker: nameOf(left), away: away(null) };
};

const scheduledSilent: Test = (facts) => {
  const { job, queue, owedHint } = facts;
  const isWorked = queue.pickups.items.length > 0 || facts.table.queues.size === 1;
  const stopped = job.waiting && job.change !== 'insert' && facts.overtakenBy + facts.laterArrivalsLeft > 0;
  return !owedHint && isWorked && !stopped && { code: 'scheduled-silent', change: job.change };
};

const missedInWorkerGap: Test = (facts) => {
  const { job, queue, listeners, table, from, stall } = facts;
  const back = facts.returned;
  if (!back || !facts.owedHint) return false;
  const backAt = back.from as number;
  // A waiting job that went as it returned shows that it looked.
  if (queue.waited.count(backAt - POLICY.slackMs, Math.min(backAt + POLICY.promptMs, stall.to - 1)) > 0) return false;
  const left = listeners.leftBefore(queue, from);
  const isItsQueue = back.worker.queues.includes(queue.name as string) || table.queues.size === 1;
  if (!isItsQueue && queue.pickups.items.length === 0) return false;
  if (listeners.watched(from) && !left && listeners.upThroughout(queue, from, backAt).length > 0 && !isItsQueue)
    return false;
  // Jobs that came after it returned were left as well, so its return is not the whole story.
  const since = queue.arrivals.between(backAt + POLICY.promptMs, stall.to - POLICY.patienceMs / 2, 20);
  if (since.some((later) => later.change === 'insert' && !wasPrompt(later)) && facts.overtakenBy === 0) return false;
  if (askedOnReturn(facts, backAt, back.worker.number))
    return job.waiting && { code: 'declined', worker: nameOf(back) };
  return {
    code: 'missed-in-worker-gap',
    worker: nameOf(back),
    away: { from: left?.lastSeenAt ?? null, to: backAt },
  };
};

/** A claim came with the worker's return, and no other job accounts for it. */
function askedOnReturn({ listeners, table }: WaitFacts, backAt: number, worker: number): boolean {
  return listeners.claims.between(backAt - 1, backAt + 2 * POLICY.promptMs).some(({ at, worker: sender }) => {
    if (sender !== null && sender !== worker) return false;
    const near = [table.arrivals, table.pickups, table.finishes];
    return near.every((events) => events.count(at - POLICY.promptMs, at + POLICY.slackMs) === 0);
  });
}

/** Only on a table of one queue does a claim that returned nothing show that a worker left this job. */
const declined: Test = ({ job, listeners, table, queue, from, stall }) => {
  const claims = listeners.claims.between(Math.max(from, stall.from) + POLICY.slackMs, stall.to - POLICY.promptMs, 50);
  const ofItsQueue = (sender: number | null) =>
    table.queues.size === 1 ||
    listeners.of(queue).some(({ worker }) => worker.number === sender && worker.queues.includes(queue.name as string));
  const asked = claims.some(
    ({ at, worker }) => ofItsQueue(worker) && table.pickups.count(at - POLICY.promptMs, at + POLICY.promptMs) === 0,
  );
  return asked && job.row.state !== 'cancelled' && { code: 'declined' };
};

const oneClaimPerHint: Test = (facts) => {
  const { job, queue, from, stall, endedBy, overtakenBy } = facts;
  // The pickup that its own hint prompted took another job: one of its batch, or an older one.
  const other = queue.pickups.firstAfter(from - 1);
  if (!other || other === job || (other.startAt as number) - from > POLICY.promptMs || job.change !== 'insert')
    return false;
  if ((other.readyAt ?? 0) > from + 1) return false;
  const freeAt = other.endAt;
  if (freeAt === null) return endedBy?.by === 'arrival' && { code: 'one-claim-per-hint', otherJob: other.row.id };
  const leftFree = job.waiting ? facts.to - freeAt >= POLICY.patienceMs / 2 && overtakenBy === 0 : freeAt < facts.to;
  const picked = facts.pickedMeanwhile.slice(0, 12);
  const onHints = picked.filter((each) => facts.whatPrompted(each)?.by === 'arrival').length;
  return (
    leftFree &&
    stall.to > stall.from &&
    onHints >= picked.length / 2 && { code: 'one-claim-per-hint', otherJob: other.row.id }
  );
};

const perhapsFull: Test = (facts) => {
  const { job, capacity, queue, endedBy, overtakenBy } = facts;
  const fits = job.waiting || endedBy?.by === 'finish' || endedBy?.by === 'connect';
  return queue.capacity.known && capacity.perhapsFull > 0.5 && fits && overtakenBy === 0 && busy(facts);
};

const hintIgnored: Test = (facts) => {
  const { job, queue, listeners, table, from, to, endedBy } = facts;
  const [listener] = listeners.upThroughout(queue, from, to);
  if (job.row.seen?.hint !== 'heard' || !listener || !facts.owedHint || !queue.capacity.known) return false;
  if (facts.laterArrivalsLeft > 1 || listeners.leftBefore(queue, from)) return false;
  // A paused queue looks the same until a later hint is answered.
  const answersOthers = endedBy?.by === 'arrival' || facts.overtakenBy > 0;
  const isOnlyQueue = table.queues.size === 1 && to - from >= POLICY.patienceMs + (table.evidence.pollMs ?? 0);
  return (answersOthers || isOnlyQueue) && { code: 'hint-ignored', worker: nameOf(listener) };
};

const missedWake: Test = ({ endedBy, owedHint, overtakenBy }) =>
  owedHint && overtakenBy === 0 && endedBy?.by === 'arrival' && { code: 'missed-wake' };

const queueUnworked: Test = (facts) => {
  const { job, queue, from, to, workedQueues } = facts;
  if (workedQueues.length === 0 || queue.pickups.count(from, to - POLICY.promptMs) > 0) return false;
  const stopped = queue.pickups.upTo(from) === 0 || facts.laterArrivalsLeft > 0 || leftEarlier(facts);
  return job.waiting && stopped && { code: 'queue-unworked', workedQueues: workedQueues.slice(0, 5) };
};

/** A job of its queue that came apart from it, and earlier, still waits too. */
function leftEarlier({ queue, from }: WaitFacts): boolean {
  const earlier = queue.arrivals.lastBy(from - POLICY.promptMs);
  return earlier?.waiting === true && earlier.change === 'insert';
}

const CAUSES: readonly Test[] = [
  fault(HOLD_CODES),
  gateClosed,
  claimsBlocked,
  workersFull,
  backlogMoves,
  setUpFault,
  passedOver,
  noHintSent,
  pollOnly,
  noListener,
  scheduledSilent,
  missedInWorkerGap,
  waitedForItsKind,
  perhapsFull,
  oneClaimPerHint,
  declined,
  hintIgnored,
  missedWake,
  queueUnworked,
];

export function causeOf(facts: WaitFacts): WaitCause {
  const { endedBy, overtakenBy, lastPickupAt } = facts;
  const context = { endedBy, overtakenBy, lastPickupAt };
  for (const test of CAUSES) {
    const found = test(facts);
    if (found) return { basis: 'inferred', ...context, ...found };
  }
  return { code: 'unknown', basis: 'unknown', ...context, missing: missingFrom(facts) };
}

/** Too short to be late, unless the queue's usual wait is itself the fault. */
export function pollOnlyCause(facts: WaitFacts): WaitCause | null {
  const cause = pollOnly(facts) ? causeOf(facts) : null;
  return cause?.code === 'poll-only' ? cause : null;
}

function missingFrom({ job, queue, table, listeners, from }: WaitFacts): Missing[] {
  const missing: Missing[] = [];
  if (!table.evidence.keepsFinished) missing.push('finished-rows');
  else if (!queue.capacity.known) missing.push('finish-time');
  if (listeners.history && !listeners.history.seesAll) missing.push('activity-grant');
  missing.push(job.row.seen && listeners.watched(from) ? 'tap' : 'watching');
  return missing;
}
