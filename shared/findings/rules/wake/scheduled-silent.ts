import { pass, type Rule } from '../../check.ts';
import { duration, jobsThat } from '../../wording.ts';
import { awaitsPoll, idsOf, longestWait, noneFound, withoutRows } from './common.ts';

const LATE_MS = 500;
/** Longer than most safety polls take. */
const WORTH_RAISING_MS = 6_000;

export const scheduledSilent: Rule = {
  code: 'scheduled-silent',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, workers } = situation;
    const jobs = activity.waiting.filter(
      (job) =>
        job.delayed &&
        !awaitsPoll(situation, job) &&
        job.confirmedAt - job.from >= LATE_MS &&
        !activity.mayBeBusy &&
        !activity.lookedSince(job.from),
    );
    if (jobs.length === 0) return noneFound(situation, pass('No delayed job is overdue on an idle queue.'));
    return {
      status: 'warn',
      basis: 'inferred',
      quiet:
        workers.connected.length === 0 ||
        longestWait(jobs) < WORTH_RAISING_MS + (situation.ledger.profile?.pollMs ?? 0),
      summary: `${jobsThat(jobs.length, 'has', 'have')} come due, and nothing rings for a due time. No hint was lost.`,
      evidence: [`The oldest is ${duration(longestWait(jobs))} past its due time, with no claim or pickup seen since.`],
      remedy: 'After draining, set a timer for the earliest due time in the future; or poll.',
      jobs: idsOf(jobs),
    };
  },
};
