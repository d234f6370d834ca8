import type { Life } from '../../../workers/life.ts';
import { currentLife, groundsOf } from '../../../workers/worker.ts';
import { type Outcome, pass, type Rule } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { duration } from '../../wording.ts';
import { idsOf, PATIENCE_MS } from '../wake/common.ts';
import { linkLabel } from '../wire/common.ts';
import { connectionLabel, ifListenersSeen, neglected, STUCK_MS, unlisted } from './common.ts';

const CONSEQUENCE = 'is inside a transaction. Its hints are held back until that ends; none is lost.';
const REMEDY = 'End that transaction. Keep the connection for listening alone, and claim and work on another.';

export const listenerInTransaction: Rule = {
  code: 'listener-in-transaction',
  seen: 'live',
  check(situation) {
    const seen = seenOnTheWire(situation);
    if (seen) return seen;
    const blind = unlisted(situation);
    if (blind) return blind;
    const { connected } = situation.workers;
    const held = connected.filter((worker) => {
      const life = currentLife(worker);
      // A mark also fits the pool that claims, where transactions belong.
      return heldFor(life) >= STUCK_MS && !(worker.grounds === 'marked' && life.seenAtWork);
    });
    if (held.length === 0)
      return ifListenersSeen(situation, pass('No known listener is stuck in a transaction.', 'inferred'));
    const jobs = held.length === connected.length ? neglected(situation) : [];
    return {
      status: 'warn',
      basis: 'inferred',
      // A worker may do its job on the connection that listens, and then it is only busy.
      quiet: jobs.length === 0 || held.every((worker) => currentLife(worker).seenAtWork),
      summary: `A listener ${CONSEQUENCE}`,
      evidence: held.slice(0, 5).map((worker) => {
        const life = currentLife(worker);
        return `${connectionLabel(life)} is ${life.latest.state}, after ${duration(heldFor(life))}; ${groundsOf(worker)}.`;
      }),
      remedy: REMEDY,
      jobs: idsOf(jobs),
    };
  },
};

/** One that has claimed a job in its transaction, or just before it, is only busy. */
function seenOnTheWire(situation: Situation): Outcome | null {
  const { now, workers, activity } = situation;
  const link = [...workers.wire.links.values()].find(
    ({ listenAt, transactionAt, holdsJob, looks }) =>
      listenAt !== null &&
      transactionAt !== null &&
      !holdsJob &&
      !(looks && activity.anyIsBusy) &&
      now - transactionAt >= PATIENCE_MS,
  );
  if (!link?.transactionAt) return null;
  return {
    status: 'warn',
    basis: 'observed',
    summary: `${linkLabel(link)} listens on a connection that ${CONSEQUENCE}`,
    evidence: [
      `The tap saw backend ${link.pid} begin it ${duration(now - link.transactionAt)} ago, and claim nothing.`,
    ],
    remedy: REMEDY,
    jobs: workers.connected.length === 1 ? idsOf(neglected(situation)) : [],
  };
}

function heldFor({ lastSeenAt, latest: { kind, state, transactionAt, stateAt } }: Life): number {
  if (kind === 'listen' || !(state === 'active' || state?.startsWith('idle in'))) return 0;
  // An aborted transaction shows no start.
  return lastSeenAt - (transactionAt ?? stateAt ?? lastSeenAt);
}
