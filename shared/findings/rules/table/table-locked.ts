import type { TableLock } from '../../../evidence/table-survey.ts';
import { tableLabel } from '../../../profiles/profile.ts';
import { pass, type Rule } from '../../check.ts';
import { SURVEYS_APART_MS } from '../../situation.ts';
import { idsOf } from '../wake/common.ts';
import { given, partOf, sessionLabel, stuckJobs } from './common.ts';

export const tableLocked: Rule = {
  code: 'table-locked',
  seen: 'snapshot',
  check: given(['locks'], ({ locks }, situation, profile) => {
    const blocking = locks.filter(({ mode }) => !mode.startsWith('Row'));
    if (blocking.length === 0) return pass('No lock on the table keeps a claim waiting.');
    const { survey, earlierSurvey, ledger } = situation;
    const earlier =
      (survey?.at ?? 0) - (earlierSurvey?.at ?? 0) >= SURVEYS_APART_MS ? partOf(earlierSurvey, 'locks') : null;
    const seenTwice = blocking.some((lock) =>
      earlier?.some(({ transaction, mode }) => transaction === lock.transaction && mode === lock.mode),
    );
    const stuck = stuckJobs(situation);
    const lasted = seenTwice || ledger.inspection?.disposition === 'failed';
    const how = blocking.some(({ granted }) => granted) ? 'holds' : 'waits for';
    return {
      status: lasted ? 'fail' : 'warn',
      basis: 'observed',
      quiet: !lasted && stuck.length === 0,
      summary: `Another transaction ${how} a lock on ${tableLabel(profile)}, and claims queue behind it.`,
      evidence: [
        ...blocking.slice(0, 10).map(({ pid, mode, granted, blockedBy }) => {
          const behind = blockedBy.length > 0 ? `, behind pid ${blockedBy.join(', ')}` : '';
          return `${sessionLabel(situation, pid)} ${granted ? 'holds' : 'waits for'} ${mode}${behind}.`;
        }),
        lasted ? 'SKIP LOCKED skips locked rows, not a locked table.' : 'It was seen once, and may be brief.',
      ],
      remedy: [
        '-- Let it finish, or stop it; its work is rolled back. Run migrations with a lock_timeout.',
        ...new Set(blocking.map(release)),
      ].join('\n'),
      jobs: idsOf(stuck),
    };
  }),
};

function release({ pid, granted }: TableLock): string {
  if (pid === null) return 'SELECT gid, owner, prepared FROM pg_prepared_xacts;';
  return `SELECT ${granted ? 'pg_terminate_backend' : 'pg_cancel_backend'}(${pid});`;
}
