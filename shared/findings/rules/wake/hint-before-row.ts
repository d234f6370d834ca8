import type { HintEntry, RowEntry } from '../../../ledger/entries.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { jobsThat, moment } from '../../wording.ts';
import { withoutRows } from './common.ts';

const SEARCHED_HINTS = 1_000;

export const hintBeforeRow: Rule = {
  code: 'hint-before-row',
  seen: 'live',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, toServer } = situation;
    const early = activity.recent
      .filter(({ verdict }) => verdict?.wake === 'no-hint')
      .flatMap((row) => {
        const hint = earlyHint(row, situation);
        return hint ? [{ row, hint }] : [];
      });
    if (early.length === 0) {
      const arrived = activity.recent.some(({ foundBy }) => foundBy !== 'initial');
      return arrived
        ? pass('No hint was seen to come before its row.', 'inferred')
        : unknown('No job arrived while Doorbell watched.');
    }
    return {
      status: 'warn',
      basis: 'inferred',
      summary: `${jobsThat(early.length, 'was', 'were')} committed after the hint had already rung, and no second hint came.`,
      evidence: early.slice(-5).map(({ row, hint }) => {
        const link = hint.key === null ? `Job ${row.id} had been written by then` : `It named job ${row.id}`;
        return `A hint from backend ${hint.pid} at ${moment(toServer(hint.at))} found nothing new. ${link}, but was not yet committed.`;
      }),
      remedy: 'Send the NOTIFY in the inserting transaction, or only after its commit has returned.',
      jobs: early.map(({ row }) => row.id),
    };
  },
};

function earlyHint({ id, fact, foundAt }: RowEntry, { ledger, toServer }: Situation): HintEntry | undefined {
  const writtenAt = ledger.profile?.createdAtIsServerTime ? fact.createdAt : null;
  const { hints } = ledger;
  for (let index = hints.length - 1; index >= Math.max(0, hints.length - SEARCHED_HINTS); index--) {
    const hint = hints.at(index) as HintEntry;
    if (hint.at > foundAt || (hint.outcome !== 'nothing-found' && hint.outcome !== 'already-observed')) continue;
    if (writtenAt !== null && toServer(hint.at) < writtenAt) return undefined;
    if (hint.key === id || (hint.key === null && writtenAt !== null)) return hint;
  }
  return undefined;
}
