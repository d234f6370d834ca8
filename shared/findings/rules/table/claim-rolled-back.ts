import { pass, type Rule, unknown } from '../../check.ts';
import { duration, jobsThat } from '../../wording.ts';
import { idsOf, longestWait, noneFound, PATIENCE_MS, withoutRows } from '../wake/common.ts';
import { stuckJobs } from './common.ts';
import { ringNow } from './remedies.ts';

export const claimRolledBack: Rule = {
  code: 'claim-rolled-back',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, now, workers } = situation;
    if (!activity.waiting.some(({ row }) => row.fact.lockRolledBack)) {
      return noneFound(situation, pass('No waiting job shows a rolled-back lock.'));
    }
    const jobs = stuckJobs(situation).filter(({ row }) => row.fact.lockRolledBack);
    if (jobs.length === 0) return unknown('A waiting job shows a rolled-back lock, but a worker may yet come to it.');
    return {
      status: 'warn',
      basis: 'inferred',
      // A worker that keeps trying a failing job leaves the same trace.
      quiet: activity.lookedSince(now - PATIENCE_MS) || workers.connected.length === 0,
      summary: `${jobsThat(jobs.length, 'is', 'are')} ready again after a rollback, which sends no hint.`,
      evidence: [
        'The last transaction to lock or update the row was rolled back. Who ran it, and whether it was a claim, is not recorded.',
        `Nothing holds the row now, and the oldest has been due for ${duration(longestWait(jobs))}.`,
      ],
      remedy: `-- Ring now, and keep a slow poll in the workers.\n${ringNow(situation, idsOf(jobs))}`,
      jobs: idsOf(jobs),
    };
  },
};
