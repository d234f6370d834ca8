// Which listeners left and came while a queue was silent. Listeners rarely have names and share channels, so one that
// left as the queue fell silent is taken to be that queue's, unless its return shows otherwise.
import type { ListenPeriod } from '../workers/timeline.ts';
import type { WaitFacts } from './facts.ts';
import { type Listening, seemsOthers, seemsOwn, serves } from './listeners.ts';
import { POLICY } from './policy.ts';
import type { QueueJobs } from './queue-jobs.ts';

export interface Absence {
  /** They left as the silence began, and were not back when its last job was left. Latest first. */
  left: Listening[];
  /** They began to listen after that job came, and before the queue moved again. */
  returned: Listening[];
  /** They listened throughout. */
  stayed: Listening[];
  /** Other connections that ended as the silence began. Any of them may have been a listener. */
  mayHaveLeft: ListenPeriod[];
  /** One of those that is its worker's, going by its queues or by how seldom connections end. */
  likelyLeft: ListenPeriod | undefined;
  /** Other connections that began after the last job was left, and may be its worker's. */
  mayHaveReturned: ListenPeriod[];
}

export function absenceDuring(facts: WaitFacts): Absence {
  const { queue, table, listeners, silence } = facts;
  const { wokeBefore, firstLeftAt, lastLeftAt, until } = silence;
  const leftAsItBegan = ({ lastSeenAt, goneAt }: ListenPeriod) =>
    goneAt !== null && goneAt >= (wokeBefore ?? 0) && (lastSeenAt ?? 0) <= firstLeftAt;
  const came = listeners.connectedBetween(queue, lastLeftAt, until + POLICY.slackMs).filter(({ worker }) => worker);
  const ofOthers = came.filter((period) => !serves(period, queue) && drainedOtherQueues(facts, period, came));
  const isBack = ({ worker, from }: Listening) =>
    worker?.periods.some((later) => (later.from ?? 0) > (from ?? 0) && (later.from ?? 0) <= lastLeftAt) ||
    ofOthers.some((other) => other.worker === worker);
  const gone = listeners.of(queue).filter(leftAsItBegan);
  const own = came.filter((period) => serves(period, queue));
  // Listeners that came much later, and left the job too, do not undo what the first return showed.
  const isOfFirstReturn = ({ from }: Listening) => (from ?? 0) - (came[0]?.from ?? 0) <= POLICY.recentMs;
  const mayHaveLeft = [...gone.filter(({ worker }) => !worker), ...listeners.unidentified.filter(leftAsItBegan)];
  const isRare = listeners.chanceOfLeaving(queue, wokeBefore ?? 0, firstLeftAt, table.evidence.now) < POLICY.few;
  const isLikely = (period: ListenPeriod) => seemsOwn(period, queue) || (isRare && !seemsOthers(period, queue));
  return {
    left: gone.filter((each) => each.worker && !isBack(each)).sort((a, b) => (b.goneAt ?? 0) - (a.goneAt ?? 0)),
    returned: own.length > 0 ? own : came.filter((period) => isOfFirstReturn(period) && !ofOthers.includes(period)),
    stayed: listeners.upThroughout(queue, firstLeftAt, until).filter(({ worker }) => worker),
    mayHaveLeft,
    mayHaveReturned: [...listeners.of(queue).filter(({ worker }) => !worker), ...listeners.unidentified].filter(
      (period) =>
        (period.from ?? 0) > lastLeftAt &&
        (period.from ?? 0) <= until &&
        !seemsOthers(period, queue) &&
        !drainedOtherQueues(facts, period, [period]),
    ),
    likelyLeft: silence.promptBefore ? mayHaveLeft.find(isLikely) : undefined,
  };
}

/** A listener that set another queue moving is that queue's, unless more came with it than those queues account for. */
function drainedOtherQueues(
  { queue, table }: WaitFacts,
  { from }: ListenPeriod,
  came: readonly ListenPeriod[],
): boolean {
  const at = from as number;
  const moved = (each: QueueJobs) =>
    each.latePickups
      .between(at - POLICY.slackMs, at + POLICY.promptMs, 1)
      .some((first) => !each.capacity.handedOver.has(first));
  const others = [...table.queues.values()].filter((other) => other !== queue && moved(other)).length;
  const together = came.filter((each) => Math.abs((each.from ?? 0) - at) < POLICY.promptMs).length;
  return others > 0 && together <= 2 * others && !moved(queue);
}
