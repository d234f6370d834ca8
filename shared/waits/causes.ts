// One ordered table: the first cause that fits a late wait is its cause.
import type { ClaimSeen } from '../workers/timeline.ts';
import { type FaultCode, HOLD_CODES, type Missing, SET_UP_CODES, type WaitCause } from './cause.ts';
import type { WaitFacts } from './facts.ts';
import { type Listening, nameOf, serves } from './listeners.ts';
import { POLICY } from './policy.ts';
import { SURE_ROUNDS } from './polls.ts';
import { startOf, type TimedJob, wasPrompt } from './timed-jobs.ts';

type Found = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
type Test = (facts: WaitFacts) => Found | null | undefined | false;

function fault(facts: WaitFacts, codes: readonly FaultCode[]): Found | undefined {
  const found = facts.fault(codes);
  return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
}

const held: Test = (facts) => fault(facts, HOLD_CODES);

const gateClosed: Test = ({ job: { row } }) => row.gate && { code: 'gate-closed', basis: 'observed', gate: row.gate };

/** A claim does not show its queue, but it waits for a row of the queue whose rows are locked. */
const claimsBlocked: Test = ({ listeners, queue, from, to }) => {
  const before = queue.pickups.lastBy(from)?.startAt ?? from;
  const blocked = listeners.blockedClaims.count(Math.min(before, from) - POLICY.patienceMs / 2, to);
  if (blocked === 0 || queue.capacity.runningAt((from + to) / 2).count > 1) return false;
  const locksRows = queue.pickups.around(to, 5).some(({ row }) => row.locked || row.seen?.wasLocked);
  return locksRows && { code: 'claims-blocked' };
};

const limited: Test = ({ job, shared, to, stall, capacity }) => {
  const other = shared.traits.limiting(job, job.startAt ?? to);
  const stalledLong =
    stall.to - stall.from > 3 * (to - (other?.startAt ?? 0)) + POLICY.patienceMs && capacity.idle > 0.5;
  return other && !stalledLong && { code: 'declined', otherJob: other.row.id };
};

function busy({ queue, knownFrom, to, mayBeOrphaned }: WaitFacts): Found | false {
  if (mayBeOrphaned) return false;
  const running = queue.capacity.known ? queue.capacity.runningAt((knownFrom + to) / 2) : undefined;
  return { code: 'workers-busy', running: running?.count ? running : undefined };
}

/** Priorities overtake on full workers too, and a few of those pickups look prompt by chance. */
const wasOvertaken = ({ overtakenBy, pickedMeanwhile }: WaitFacts) => overtakenBy > pickedMeanwhile.length / 10;

/** With no hint, a free slot too waits for the next finish, so handovers prove nothing. */
const wasSilent = (facts: WaitFacts) => !facts.owedHint || Boolean(noHintSent(facts));

const workersFull: Test = (facts) =>
  facts.queue.capacity.known &&
  facts.capacity[wasSilent(facts) ? 'atMost' : 'full'] > 0.5 &&
  !wasOvertaken(facts) &&
  busy(facts);

/** Where too few ends are known to count slots: older jobs go one by one, on no hint and on no beat. */
const backlogMoves: Test = (facts) => {
  const { job, queue, table, shared, knownFrom, to, stall, capacity } = facts;
  if (wasOvertaken(facts) || (queue.capacity.known && wasSilent(facts))) return false;
  if (job.waiting && !(table.evidence.keepsFinished && queue.capacity.known)) {
    // The finished jobs are gone or undated, but those that run now had waited too.
    const running = queue.running.filter((each) => startOf(each) > facts.from - POLICY.patienceMs);
    if (running.some((each) => startOf(each) - (each.readyAt ?? to) > POLICY.promptMs)) return busy(facts);
  }
  const spanMs = Math.max(stall.to - stall.from, POLICY.patienceMs);
  const near = queue.waited.between(knownFrom - 2 * spanMs, to + 2 * spanMs, 60);
  const claims = near.filter((each, index) => each.startAt !== near[index - 1]?.startAt);
  const gaps = claims.slice(1).map((each, index) => startOf(each) - startOf(claims[index] ?? each));
  const alike = gaps.filter((gap) => gap > (stall.to - stall.from) / 8).length;
  const onHints = claims.filter((each) => shared.whatPrompted(each)?.by === 'arrival').length;
  // A poll or a wake takes several at once, where a freed slot takes one.
  const together = gaps.filter((gap) => gap < table.reactionMs).length;
  if (together > 0.4 * gaps.length || alike < 2 || onHints > claims.length / 3 || shared.pollAround(to)) return false;
  const exact = claims.every(
    ({ startExact, endExact, endAt }) => startExact && (endExact || endAt === Number.POSITIVE_INFINITY),
  );
  if (!exact || !queue.capacity.known) return (!queue.capacity.known || capacity.idle < 0.5) && busy(facts);
  // Another queue's finishes may be starting them.
  const onFinishes = claims.filter(
    (each) => table.finishes.count(startOf(each) - table.reactionMs, startOf(each) + 1) > 0,
  );
  return onFinishes.length > 0.7 * claims.length && capacity.idle < 0.9 && busy(facts);
};

/** Today's set-up says nothing about last night, if jobs have woken workers since. */
const stillSilent = ({ queue, from }: WaitFacts) =>
  queue.woke.count(from, Number.POSITIVE_INFINITY) <= queue.waited.count(from, Number.POSITIVE_INFINITY) / 20;

const setUpFault: Test = (facts) => facts.overtakenBy === 0 && stillSilent(facts) && fault(facts, SET_UP_CODES);

const passedOver: Test = (facts) => {
  const { job, shared, from, stall } = facts;
  const found = shared.traits.separating(job, from, stall.to - POLICY.promptMs);
  // It takes more to believe where a reconnect, or the lack of a hint, would explain the wait as well.
  const hasRival = facts.returned.length > 0 || !facts.owedHint || !job.waiting;
  return found && found.chance < POLICY.chance * (hasRival ? 0.1 : 5) && { code: 'passed-over', trait: found.trait };
};

const noHintSent: Test = (facts) => {
  const { job, owedHint } = facts;
  const hint = job.row.seen?.hint;
  if (hint === 'heard') return false;
  if (job.change === 'retry') return fault(facts, ['trigger-insert-only']);
  const trigger =
    owedHint &&
    (hint === 'none' || (stillSilent(facts) && (!job.row.seen?.notReadyAt || facts.tableWasSilent))) &&
    fault(facts, ['trigger-disabled', 'trigger-missing']);
  return trigger || (owedHint && hint === 'none' && { code: 'trigger-missing' });
};

const pollOnly: Test = ({ job, table, shared, owedHint, to, from, endedBy }) => {
  const poll =
    owedHint && table.evidence.keepsFinished && !(endedBy?.by === 'connect' && endedBy.worker) && shared.pollAround(to);
  if (!poll || to - from > 1.5 * (poll.everyMs ?? POLICY.recentMs / 2) + (job.waiting ? 0 : POLICY.patienceMs))
    return false;
  const mayBeMeant = job.row.seen?.hint !== 'heard' && (table.evidence.noChannel || job.row.noHintExpected);
  return { code: 'poll-only', pollMs: poll.everyMs, mayBeMeant };
};

/** A worker is named only where it can be told from the workers of other queues. */
function named({ queue, table }: WaitFacts, candidates: readonly Listening[]) {
  const own = candidates.find((period) => serves(period, queue));
  const first = own ?? (table.queues.size === 1 || candidates.length === 1 ? candidates[0] : undefined);
  return first && nameOf(first);
}

const listenerAway: Test = (facts) => {
  const { queue, listeners, from, stall, endedBy, left, returned } = facts;
  if (queue.woke.count(from + POLICY.promptMs, stall.to - POLICY.promptMs) > 0) return false;
  const away = (until: number | null) => ({ from: left[0]?.lastSeenAt ?? null, to: until });
  const mayBePool =
    endedBy?.by === 'connect' &&
    !endedBy.worker &&
    (!facts.owedHint || queue.prompt.upTo(from) === 0 || facts.shared.pollAround(stall.to));
  if (endedBy?.by === 'connect' && !facts.tookInstead && !mayBePool)
    return { code: 'no-listener', worker: endedBy.worker, away: away(endedBy.at) };
  const stayed = listeners.upThroughout(queue, from, stall.to).some((period) => serves(period, queue));
  const usedToWake =
    queue.prompt.upTo(from) > 0 || left.some((period) => serves(period, queue) || listeners.hasOwnChannels(period));
  // A job that was owed no hint would have waited anyway, so only its own worker's absence counts.
  const isUnrelated = !facts.owedHint && facts.table.queues.size > 1 && !left.some((period) => serves(period, queue));
  if (stayed || isUnrelated || facts.mayWaitForOthers || facts.capacity.perhapsFull > 0.5) return false;
  const backAt = returned.at(-1)?.from;
  // If every queue stopped, and listeners stayed, one listener's leaving does not explain it.
  const isAlone = !(facts.table.queues.size > 1 && facts.tableWasSilent && facts.fault(['trigger-missing'], true));
  if (!backAt)
    return (
      left.length > 0 && usedToWake && isAlone && { code: 'no-listener', worker: named(facts, left), away: away(null) }
    );
  // It has not had its time to look yet, or a later hint came within that time.
  const hadTime = stall.to - backAt >= POLICY.patienceMs;
  const absentMostly = backAt - from > stall.to - backAt;
  const stoodStill = queue.pickups.count(stall.from, stall.to - POLICY.slackMs) === 0;
  const isWorked = usedToWake || facts.workedQueues.length === 0;
  const wasAway = stoodStill && isWorked && (left.length > 0 || !listeners.watched(from));
  return (
    wasAway && !hadTime && absentMostly && { code: 'no-listener', worker: named(facts, returned), away: away(backAt) }
  );
};

const nobodyListens: Test = ({ job, queue, listeners, from, to, workedQueues }) => {
  const knowsThen = job.waiting || listeners.watched(from);
  const isWorked = queue.workedAt !== null || workedQueues.length === 0;
  return (
    knowsThen &&
    isWorked &&
    listeners.nobodyBetween(queue, from, to) && { code: 'no-listener', away: { from: null, to: null } }
  );
};

const scheduledSilent: Test = (facts) => {
  const { job, queue, owedHint } = facts;
  const isWorked = queue.workedAt !== null || facts.workedQueues.length === 0;
  const stopped = job.waiting && job.change !== 'insert' && facts.overtakenBy + facts.othersLeft > 0;
  return !owedHint && isWorked && !stopped && { code: 'scheduled-silent', change: job.change };
};

const missedInWorkerGap: Test = (facts) => {
  const { job, queue, table, stall, left, returned } = facts;
  const back = returned.findLast(({ worker }) => worker !== null);
  if (!back?.from || !facts.owedHint || stall.to - back.from < POLICY.patienceMs || stall.from > back.from)
    return false;
  if (!queue.capacity.known && !job.waiting && facts.endedBy?.by !== 'arrival' && facts.overtakenBy === 0) return false;
  const isItsQueue = serves(back, queue) || table.queues.size === 1;
  if (facts.mayWaitForOthers || !(isItsQueue || likelyItsWorker(facts))) return false;
  // Jobs that came after it returned were left as well, so its return is not the whole story.
  const since = queue.arrivals.between(back.from + POLICY.promptMs, stall.to - POLICY.promptMs, 20);
  if (since.some((later) => later.change === 'insert' && !wasPrompt(later)) && facts.overtakenBy === 0) return false;
  if (askedOnReturn(facts, back)) return job.waiting && { code: 'declined' };
  const away = { from: left[0]?.lastSeenAt ?? null, to: back.from };
  return { code: 'missed-in-worker-gap', worker: named(facts, returned.toReversed()), away };
};

/** Nothing ties the returning listener to this queue but the time, so anything else that stirred then is a doubt. */
function likelyItsWorker({ job, queue, shared, listeners, from, stall, left, returned, endedBy }: WaitFacts): boolean {
  if (returned.some((back) => listeners.hasOwnChannels(back))) return true;
  if (queue.workedAt === null || (listeners.watched(from) && left.length === 0)) return false;
  if (endedBy?.by === 'arrival') return true;
  const isOneReturn = (returned.at(-1)?.from ?? 0) - (returned[0]?.from ?? 0) < POLICY.patienceMs / 2;
  const isUnusual = shared.traits.neverTaken(job) && queue.pickups.upTo(stall.to) >= 3;
  return isOneReturn && !isUnusual && (job.waiting || listeners.watched(from));
}

/** A claim came with the worker's return, and no other job accounts for it. */
function askedOnReturn({ listeners, table, queue }: WaitFacts, { from, worker }: Listening): boolean {
  const backAt = from as number;
  return listeners.claims.between(backAt - 1, backAt + POLICY.promptMs).some(({ at, worker: sender, queues = [] }) => {
    if (queues.length > 0) return queues.includes(queue.name as string);
    if (sender !== null) return sender === worker?.number;
    const near = [table.arrivals, table.pickups, table.finishes];
    return near.every((events) => events.count(at - POLICY.promptMs, at + POLICY.slackMs) === 0);
  });
}

/** The tap sees every hint that these workers are given, and every claim that they make. */
const tappedOnly = (up: readonly Listening[]) =>
  up.some(({ worker }) => worker) && up.every(({ worker }) => worker?.tapped ?? true);

const oneClaimPerHint: Test = (facts) => {
  const { job, queue, shared, to, overtakenBy, capacity, tookInstead: other } = facts;
  if (!other || overtakenBy > 0 || shared.traits.hasLimit) return false;
  const picked = facts.pickedMeanwhile.slice(0, 12).filter((each) => each !== other);
  const cameWithHint = (each: TimedJob) =>
    each.startExact
      ? shared.whatPrompted(each)?.by === 'arrival'
      : capacity.idle > 0.5 && queue.arrivals.count((each.waitedUntil ?? 0) - POLICY.promptMs, startOf(each)) > 0;
  // A worker that has drained other backlogs by itself does not stop at one claim.
  const others = queue.waited.around(facts.from, 20).filter(({ startExact }) => startExact);
  if (others.length >= 5 && others.filter(cameWithHint).length < 0.6 * others.length) return false;
  if (queue.arrivals.chanceWithin(facts.table.reactionMs, facts.from) > 10 * POLICY.chance) return false;
  const onHints = picked.filter(cameWithHint).length;
  const leftFree = queue.capacity.known && capacity.idle > 0.5 && to - (other.endAt ?? to) >= POLICY.patienceMs / 2;
  const fits = picked.length > 0 ? onHints >= 0.6 * picked.length : leftFree && job.waiting;
  const { listeners, from } = facts;
  const isSeen = tappedOnly(listeners.upThroughout(queue, from, to)) && Boolean(listeners.claims.lastBy(to)?.rows);
  return fits && { code: 'one-claim-per-hint', otherJob: other.row.id, ...(isSeen && { basis: 'observed' }) };
};

const perhapsFull: Test = (facts) => {
  const { job, capacity, queue, endedBy } = facts;
  const fits = job.waiting ? facts.pickedMeanwhile.length > 0 || facts.othersLeft < 2 : endedBy?.by !== 'arrival';
  const handedOver = job.waiting || queue.capacity.handedOver.has(job) || endedBy?.by === 'connect';
  return (
    queue.capacity.known && capacity.perhapsFull > 0.5 && fits && handedOver && !wasOvertaken(facts) && busy(facts)
  );
};

/** A claim that took nothing shows that a worker left this job, if that worker serves its queue. */
const declined: Test = (facts) => {
  const { job, listeners, table, queue, stall } = facts;
  if (!job.waiting || stall.endedWith || !facts.stoodStill || !table.evidence.keepsFinished || queue.workedAt === null)
    return false;
  const isOfItsQueue = ({ worker, queues = [] }: ClaimSeen) =>
    queues.length > 0
      ? queues.includes(queue.name as string)
      : table.queues.size === 1 ||
        listeners.of(queue).some((each) => each.worker?.number === worker && serves(each, queue));
  const asked = listeners.claims
    .between(stall.from + POLICY.promptMs, stall.to - POLICY.promptMs, 50)
    .some(
      (claim) =>
        isOfItsQueue(claim) && queue.pickups.count(claim.at - POLICY.promptMs, claim.at + POLICY.promptMs) === 0,
    );
  return asked && { code: 'declined' };
};

/** Producers may ring by themselves, so the lack of a trigger counts only once hint after hint has woken nobody. */
const noTrigger: Test = (facts) => {
  const { job, queue, listeners, from, stall } = facts;
  const listened = listeners.upThroughout(queue, from, stall.to).some(({ worker }) => worker !== null);
  const wasSilent =
    job.row.seen?.hint !== 'heard' && facts.othersLeft > 0 && facts.tableWasSilent && stillSilent(facts);
  return (
    facts.owedHint && listened && wasSilent && facts.fault(['trigger-missing'], true) && { code: 'trigger-missing' }
  );
};

const hintIgnored: Test = (facts) => {
  const { job, queue, listeners, table, from, to, endedBy } = facts;
  if (job.row.seen?.hint !== 'heard' || !facts.owedHint || !facts.stoodStill || facts.overtakenBy > 0) return false;
  const up = listeners.upThroughout(queue, from, facts.stall.to);
  if (
    !up.some(({ worker }) => worker) ||
    !listeners.watched(from) ||
    facts.anyLeft ||
    facts.tookInstead ||
    facts.shared.traits.hasLimit
  )
    return false;
  // Until a later hint is answered, a queue that is paused or has no worker looks the same.
  const isServed = table.queues.size === 1 || facts.lastPickupAt !== null || up.some((period) => serves(period, queue));
  const hadTime = to - from >= POLICY.patienceMs + (table.evidence.pollMs ?? 0);
  const isShown =
    endedBy?.by === 'arrival' ||
    (job.waiting && isServed && hadTime && !table.evidence.mayPause && !facts.mayWaitForOthers);
  const tapped = tappedOnly(up);
  if (tapped && !up.some(({ worker }) => (worker?.lastHintAt ?? 0) >= from - POLICY.slackMs)) return false;
  return isShown && { code: 'hint-ignored', worker: named(facts, up), ...(tapped && { basis: 'observed' }) };
};

const missedWake: Test = (facts) => {
  const { owedHint, overtakenBy, endedBy } = facts;
  if (!owedHint || overtakenBy > 0 || endedBy?.by !== 'arrival' || !facts.stoodStill) return false;
  // Where jobs seldom start at once, a pickup that follows a hint is luck.
  const before = facts.queue.pickups.between(facts.from - POLICY.recentMs, facts.from).slice(-50);
  if (before.length >= 20 && before.filter(wasPrompt).length < before.length / 2) return false;
  // Where hint after hint woke nobody, the worker was away, and may have come back just as one more was sent.
  return endedBy.chance < POLICY.chance * (facts.othersLeft > 1 ? 1 : 10) && { code: 'missed-wake' };
};

const queueUnworked: Test = (facts) => {
  const { job, queue, table, listeners, from, to, workedQueues } = facts;
  const { keepsFinished, mayPause, pollMs = 0 } = table.evidence;
  const isRunning = queue.capacity.runningAt(to).count > 0;
  // Where finished jobs are deleted, the workers' claims are all that shows of the other queues.
  const othersWorked = workedQueues.length > 0 || (!keepsFinished && listeners.claims.count(from, to) > 0);
  if (!job.waiting || !othersWorked || isRunning || queue.pickups.count(from, to) > 0) return false;
  const neverWorked =
    queue.workedAt === null && (keepsFinished || (to - from > POLICY.warnAfterMs && facts.othersLeft > 0));
  const longStopped = to - from > (mayPause ? POLICY.warnAfterMs + pollMs : 10 * POLICY.recentMs);
  const hasNoWorker = neverWorked || longStopped || listeners.nobodyBetween(queue, from, to);
  const mayBeBusy = facts.mayWaitForOthers && to - from < POLICY.recentMs;
  return hasNoWorker && !mayBeBusy && { code: 'queue-unworked', workedQueues: workedQueues.slice(0, 5) };
};

/** These hold whatever happened before the jobs that were read. */
const CAUSES_OF_ANY_WAIT: readonly Test[] = [held, gateClosed, claimsBlocked, limited, workersFull, backlogMoves];

const CAUSES: readonly Test[] = [
  ...CAUSES_OF_ANY_WAIT,
  setUpFault,
  passedOver,
  noHintSent,
  listenerAway,
  pollOnly,
  nobodyListens,
  scheduledSilent,
  missedInWorkerGap,
  perhapsFull,
  oneClaimPerHint,
  noTrigger,
  declined,
  hintIgnored,
  missedWake,
  queueUnworked,
];

const BLAMES_A_WAKE = new Set(['hint-ignored', 'missed-wake', 'passed-over']);

const MIMICKED_BY_AN_OUTAGE = new Set(['hint-ignored', 'missed-wake', 'poll-only', 'one-claim-per-hint']);
const BLAMES_A_LISTENER = new Set(['hint-ignored', 'missed-in-worker-gap', 'one-claim-per-hint']);
const silentSince = ({ away }: Found, readyAt: number) => (away?.to ?? readyAt) + POLICY.patienceMs / 2;

export function causeOf(facts: WaitFacts): WaitCause {
  const { job, queue, listeners, from, to, knownFrom, endedBy, overtakenBy, lastPickupAt } = facts;
  const context = { endedBy, overtakenBy, lastPickupAt };
  const isClearlyRung =
    endedBy?.by === 'arrival' && endedBy.chance < POLICY.chance / 4 && facts.table.reactionMs < POLICY.slackMs;
  for (const test of job.waiting || knownFrom === from ? CAUSES : CAUSES_OF_ANY_WAIT) {
    const found = test(facts);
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
  const isSure = (facts.shared.pollAround(facts.to)?.rounds ?? 0) >= SURE_ROUNDS;
  const cause = isSure && pollOnly(facts) ? causeOf(facts) : null;
  return cause?.code === 'poll-only' && !cause.mayBeMeant ? cause : null;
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
