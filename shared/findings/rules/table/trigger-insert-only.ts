import { fires } from '../../../evidence/table-survey.ts';
import { mentions } from '../../../profiles/columns.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { jobsThat } from '../../wording.ts';
import { idsOf, noneFound, withoutRows } from '../wake/common.ts';
import { bells, given, stuckJobs, triggerLabel } from './common.ts';
import { createRing, ringNow } from './remedies.ts';

export const triggerInsertOnly: Rule = {
  code: 'trigger-insert-only',
  seen: 'snapshot',
  check: given(['triggers'], ({ triggers }, situation, profile) => {
    const ringing = bells(triggers, situation).filter(fires);
    const inserting = ringing.find(({ onInsert }) => onInsert);
    if (!inserting) return pass('No trigger rings for inserts alone.');
    const updating = ringing.filter(
      ({ onUpdate, updateOf }) =>
        onUpdate && (updateOf.length === 0 || updateOf.some((column) => mentions(profile.claimable, column))),
    );
    if (updating.some(({ conditional }) => !conditional)) return pass('A trigger rings for updates too.');
    const blind = withoutRows(situation);
    if (blind) return blind;

    const { ledger, activity, workers, toServer } = situation;
    const lastHint = ledger.hints.at(ledger.hints.length - 1);
    const jobs = stuckJobs(situation).filter(({ row: { story, fact }, from, to }) => {
      const isRetry = story.change === 'retry' || (fact.pickedUpAt !== null && story.change !== 'due');
      const lapsed = fact.leaseExpired && !profile.fields.status;
      const rang = lastHint !== undefined && toServer(lastHint.at) >= from;
      return isRetry && !fact.unowed && !lapsed && !rang && !fact.lockRolledBack && !activity.lookedSince(to);
    });
    if (jobs.length === 0) return noneFound(situation, pass('No retried job is seen waiting for a hint.', 'inferred'));
    if (updating[0]) {
      return unknown(`Retried jobs wait; check that the condition of ${triggerLabel(updating[0])} lets them ring.`);
    }
    const watched = jobs.some(({ row }) => row.story.change === 'retry');
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: !watched && workers.connected.length === 0,
      summary: `${jobsThat(jobs.length, 'was', 'were')} made ready again, and the trigger rings only for inserts.`,
      evidence: [
        `${triggerLabel(inserting)} fires on insert, and none rings for the update that makes a job ready.`,
        watched
          ? 'No hint has been heard since the retry.'
          : 'Claimed before, and retried before Doorbell listened: the retry code may have rung by itself.',
      ],
      remedy: `${createRing(situation, profile, 'UPDATE')}\n${ringNow(situation, idsOf(jobs))}`,
      jobs: idsOf(jobs),
    };
  }),
};
