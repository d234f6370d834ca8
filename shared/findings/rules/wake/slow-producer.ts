import { pass, type Rule, unknown } from '../../check.ts';
import { duration, jobsThat } from '../../wording.ts';
import { withoutRows } from './common.ts';

const SLOW_MS = 1_000;
/** Samples are a second apart, so a slow transaction may be caught only this far in. */
const CAUGHT_OPEN_MS = 300;
const REMEDY = "Shorten the producer's transaction, and measure a job's wait from its commit.";

export const slowProducer: Rule = {
  code: 'slow-producer',
  seen: 'live',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, workers, ledger, toServer, now } = situation;
    const arrivals = activity.recent.filter(({ foundBy }) => foundBy !== 'initial');
    const slow = arrivals.flatMap(({ id, fact: { createdAt }, foundAt, story }) => {
      if (createdAt === null || !ledger.profile?.createdAtIsServerTime || toServer(foundAt) - createdAt < SLOW_MS)
        return [];
      // now() is the start of the transaction, so an equal time identifies it.
      const open = workers.openTransactions.get(createdAt);
      const unseenAt = story.change === 'insert' && story.notReadyAt ? toServer(story.notReadyAt) : 0;
      const openFor = Math.max(open?.until ?? 0, unseenAt) - createdAt;
      return openFor >= (open ? CAUGHT_OPEN_MS : SLOW_MS)
        ? [{ id, openFor, caught: open !== undefined, late: toServer(foundAt) - createdAt }]
        : [];
    });
    if (slow.length > 0) {
      return {
        status: 'warn',
        basis: 'observed',
        // A transaction that no sample showed may be the stepper's own, held open on purpose.
        quiet: !slow.some(({ caught }) => caught),
        summary: `${jobsThat(slow.length, 'was', 'were')} committed well after being stamped. That part of the wait is the producer's, not a missed wake.`,
        evidence: slow
          .slice(-5)
          .map(
            ({ id, openFor, late }) =>
              `Job ${id} was still uncommitted ${duration(openFor)} after its creation time, and was found after ${duration(late)}.`,
          ),
        remedy: REMEDY,
        jobs: slow.map(({ id }) => id),
      };
    }
    const writer = workers.present.find(
      ({ latest }) => latest.kind === 'insert' && now - (latest.transactionAt ?? now) >= SLOW_MS,
    )?.latest;
    if (writer) {
      return {
        status: 'warn',
        basis: 'observed',
        quiet: true,
        summary:
          'A producer has inserted into the queue and not committed, so nobody can see its job or hear its hint yet.',
        evidence: [
          `Backend ${writer.pid} has been in its transaction for ${duration(now - (writer.transactionAt ?? now))}.`,
        ],
        remedy: REMEDY,
        jobs: [],
      };
    }
    if (!ledger.profile?.createdAtIsServerTime)
      return unknown('The table has no creation time that the server stamps.');
    return arrivals.length > 0
      ? pass('No job was seen to commit late.', 'inferred')
      : unknown('No job arrived while Doorbell watched.');
  },
};
