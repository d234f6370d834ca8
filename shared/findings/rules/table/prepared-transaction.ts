import { fires } from '../../../evidence/table-survey.ts';
import { quoteText } from '../../../quote.ts';
import { pass, type Rule } from '../../check.ts';
import { duration, jobsThat } from '../../wording.ts';
import { PATIENCE_MS } from '../wake/common.ts';
import { bells, given, triggerLabel } from './common.ts';
import { ringNow } from './remedies.ts';

export const preparedTransaction: Rule = {
  code: 'prepared-transaction',
  seen: 'snapshot',
  check: given(['twoPhase', 'triggers'], ({ twoPhase, triggers }, situation) => {
    const surveyedAt = situation.survey?.at ?? 0;
    const lasting = twoPhase.prepared.filter(({ at }) => surveyedAt - at >= PATIENCE_MS);
    const jobs = lasting.flatMap((transaction) => transaction.jobs);
    if (lasting.length > 0) {
      return {
        status: 'warn',
        basis: 'observed',
        quiet: jobs.length === 0,
        summary:
          jobs.length > 0
            ? `${jobsThat(jobs.length, 'is', 'are')} held by a prepared transaction, which outlives its session.`
            : 'A prepared transaction has locked or written rows of the table, and is not resolved.',
        evidence: lasting.map(
          ({ gid, owner, at }) => `Role "${owner}" prepared "${gid}" ${duration(surveyedAt - at)} ago.`,
        ),
        remedy: [
          '-- Ask its owner first: its coordinator may still need to COMMIT PREPARED. Run each statement by itself.',
          ...lasting.map(({ gid }) => `ROLLBACK PREPARED ${quoteText(gid)};`),
          ringNow(situation, jobs),
        ].join('\n'),
        jobs,
      };
    }
    if (!twoPhase.enabled) return pass('Two-phase commit is off.');
    const trigger = bells(triggers, situation).find(fires);
    if (!trigger) return pass('No prepared transaction has held the table for long.');
    if (!twoPhase.inUse) {
      return pass(
        'Two-phase commit is enabled but not seen in use. A producer that used it would fail, as the trigger notifies.',
        'inferred',
      );
    }
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: true,
      summary: 'Two-phase commit is used in this database, and a transaction that enqueues cannot be prepared.',
      evidence: [
        `The trigger ${triggerLabel(trigger)} notifies, so PREPARE TRANSACTION fails with 0A000 and the job is not stored.`,
        'Only the producer sees that error; whether a producer uses two-phase commit is not known.',
      ],
      remedy: `-- Keep the trigger from firing for such producers, and have them run this after COMMIT PREPARED.\n${ringNow(situation, [])}`,
      jobs: [],
    };
  }),
};
