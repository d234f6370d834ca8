import type { BackendFact } from '../../../evidence/backend.ts';
import type { RowEntry } from '../../../ledger/entries.ts';
import { identityOf } from '../../../workers/worker.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { duration, jobsThat } from '../../wording.ts';
import { GRANT_STATS, noneFound, PATIENCE_MS, withoutRows } from '../wake/common.ts';
import { partOf, sessionLabel } from './common.ts';
import { ringNow } from './remedies.ts';

/** A worker may do its job inside the claiming transaction, but hardly for this long without a statement. */
const ABANDONED_MS = 600_000;
const CONSOLES = /^(psql|pgcli|pgadmin|dbeaver|datagrip|tableplus|postico)/i;

export const rowLocked: Rule = {
  code: 'row-locked',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, workers, now, toServer } = situation;
    const prepared = new Set(partOf(situation.survey, 'twoPhase')?.prepared.flatMap(({ jobs }) => jobs));
    const held = activity.held.filter(({ id }) => !prepared.has(id));
    if (held.length === 0) return noneFound(situation, pass('No session is seen to lock a due job.', 'inferred'));

    const backends = new Map(workers.present.map(({ latest }) => [latest.pid, latest]));
    const unnamed = soleLocker(situation);
    const isAbandoned = ({ state, stateAt }: BackendFact) =>
      state !== 'active' && now - (stateAt ?? now) >= ABANDONED_MS;
    const identities = new Set(workers.workers.map(({ identity }) => identity));
    const isWorker = (backend: BackendFact) =>
      backend.kind === 'claim' || (backend.name !== '' && identities.has(identityOf(backend)));
    const locks: { row: RowEntry; backend: BackendFact; since: number }[] = [];
    let undecided = null;
    for (const row of held) {
      const backend = backends.get(row.fact.holder?.pid ?? unnamed ?? 0);
      if (backend && isWorker(backend) && !isAbandoned(backend)) continue;
      if (!backend) undecided = unknown('A due job is locked, and its holder cannot be named.');
      else if (backend.kind === 'hidden')
        undecided = unknown(
          `${sessionLabel(situation, backend.pid)} locks a due job; this role cannot see for how long.`,
          GRANT_STATS,
        );
      else {
        const since = Math.max(backend.transactionAt ?? now, row.fact.dueAt ?? 0, row.fact.createdAt ?? 0);
        if (toServer(row.inspection.startedAt) - since < PATIENCE_MS) continue;
        if (activity.lookedSince(since)) locks.push({ row, backend, since });
        else
          undecided = unknown(
            `${sessionLabel(situation, backend.pid)} locks a due job, but no claim is seen to have passed it over.`,
          );
      }
    }
    if (locks.length === 0)
      return undecided ?? pass('Due jobs are locked only briefly, or by workers at work.', 'inferred');

    const holders = [...new Map(locks.map(({ backend, since }) => [backend, since]))];
    const jobs = locks.map(({ row }) => row.id);
    const isByHand = ({ name }: BackendFact) => CONSOLES.test(name);
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: !holders.some(([backend]) => isAbandoned(backend) || isByHand(backend)),
      summary: `${jobsThat(jobs.length, 'is', 'are')} due but locked by an open transaction, and claims pass ${jobs.length === 1 ? 'it' : 'them'} over.`,
      evidence: [
        ...holders
          .slice(0, 10)
          .map(
            ([{ pid, state }, since]) =>
              `${sessionLabel(situation, pid)} is ${state}, and has held its lock for up to ${duration(now - since)}.`,
          ),
        'A claim or a pickup has been seen since. The holder is not seen to be a worker, but one that works inside its transaction can look the same.',
      ],
      remedy: [
        "-- Commit or roll back the holder's transaction; ending its session discards its work. Neither sends a hint.",
        ...holders.map(([{ pid }]) => `SELECT pg_terminate_backend(${pid});`),
        ringNow(situation, jobs),
      ].join('\n'),
      jobs,
    };
  },
};

/** A released savepoint's lock names no backend, but its holder is among those that have locked some row. */
function soleLocker({ survey }: Situation): number | null {
  const [pid = null, ...others] = new Set(partOf(survey, 'locks')?.map((lock) => lock.pid));
  return others.length === 0 ? pid : null;
}
