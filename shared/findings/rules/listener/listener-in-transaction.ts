import type { Life } from '../../../workers/life.ts';
import { currentLife } from '../../../workers/worker.ts';
import { type Found, PATIENCE_MS, pass, type Rule } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { type Client, clientLabel, clientOf, ifListenersSeen, STUCK_MS, withoutConnections } from '../common.ts';
import { idsOf, isAnyRunning, neglectedJobs, rowsIn } from '../jobs.ts';

interface Facts {
  listeners: (Client & { since: number })[];
  tapped: boolean;
}

export const listenerInTransaction: Rule<Facts> = {
  code: 'listener-in-transaction',
  seen: 'live',
  check(situation) {
    const known = seenOnTheWire(situation) ?? withoutConnections(situation);
    if (known) return known;
    const { connected } = situation.workers;
    const lockers = new Set(rowsIn(situation, 'ready').map(({ fact }) => fact.holder?.pid));
    // A worker may do its job on the connection that listens, and then it is only busy.
    const held = connected
      .map(currentLife)
      .filter(
        (life) => life.lastSeenAt - openSince(life) >= STUCK_MS && !life.seenAtWork && !lockers.has(life.latest.pid),
      );
    if (held.length === 0)
      return ifListenersSeen(situation, pass('No known listener is stuck in a transaction.', 'inferred'));
    const jobs = held.length === connected.length ? idsOf(neglectedJobs(situation)) : [];
    const listeners = held.slice(0, 5).map((life) => ({ ...clientOf(life.latest), since: openSince(life) }));
    return { status: 'warn', basis: 'inferred', quiet: jobs.length === 0, jobs, facts: { listeners, tapped: false } };
  },
  describe: ({ listeners, tapped }, w) => ({
    summary: 'A listener is inside a transaction. Its hints are held back until that ends; none is lost.',
    evidence: listeners.map(
      (each) =>
        `${clientLabel(each, w)} listens, and began a transaction at ${w.time(each.since)}${tapped ? '; the tap saw it claim nothing' : ''}.`,
    ),
    remedy: 'End that transaction. Keep the connection for listening alone, and claim and work on another.',
  }),
};

/** One that has claimed a job in its transaction, or just before it, is only busy. */
function seenOnTheWire(situation: Situation): Found<Facts> | null {
  const { now, workers } = situation;
  const link = [...workers.wire.links.values()].find(
    ({ listenAt, transactionAt, holdsJob, looks }) =>
      listenAt !== null &&
      transactionAt !== null &&
      !holdsJob &&
      now - transactionAt >= PATIENCE_MS &&
      !(looks && isAnyRunning(situation)),
  );
  if (!link?.transactionAt) return null;
  return {
    status: 'warn',
    basis: 'observed',
    jobs: workers.connected.length === 1 ? idsOf(neglectedJobs(situation)) : [],
    facts: { listeners: [{ ...clientOf(link), since: link.transactionAt }], tapped: true },
  };
}

function openSince({ lastSeenAt, latest: { kind, state, transactionAt, stateAt } }: Life): number {
  if (kind === 'listen' || !(state === 'active' || state?.startsWith('idle in'))) return lastSeenAt;
  // An aborted transaction shows no start.
  return transactionAt ?? stateAt ?? lastSeenAt;
}
