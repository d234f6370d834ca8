import { setTimeout as sleep } from 'node:timers/promises';
import type { RowFact } from '../../../shared/evidence/evidence.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import { type KeyType, type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import { judgeWaits } from '../../../shared/waits/explain.ts';
import { POLICY } from '../../../shared/waits/policy.ts';
import type { Wait } from '../../../shared/waits/wait.ts';
import { judgeJob } from '../../../shared/why/judge.ts';
import type { Why } from '../../../shared/why/why.ts';
import type { Session } from '../session/session.ts';
import { readNeighbours } from '../waits/neighbours.ts';
import { lookUpJob } from './look-up-job.ts';

const KEY_WORDS: Record<KeyType, string> = { integer: 'whole numbers', uuid: 'uuids', text: 'text, and never empty' };
/** The offset between the two clocks is an estimate. */
const MARGIN_MS = 100;

/** Answers at once, for any job, whether or not the ledger holds it. */
export async function explainJob(session: Session, id: string): Promise<Why> {
  const { ledger, diagnosis, onDemand } = session;
  const { profile } = ledger;
  if (!profile) throw new UserError('No table is chosen, so there is no job to explain.');
  const key = parseKey(id, profile.key.type);
  if (key === null) {
    const column = `${tableLabel(profile)}.${profile.key.column}`;
    throw new UserError(`That is not a job id; the values of ${column} are ${KEY_WORDS[profile.key.type]}.`);
  }
  // The rules see only what the ledger holds.
  const isStale = ledger.rows.get(key)?.fact.state !== 'done';
  const [lookup] = await Promise.all([lookUpJob(onDemand, profile, key), isStale && session.inspect([key])]);
  const row = 'failure' in lookup ? null : lookup.row;
  const wait = await waitOf(session, profile, key, row);
  return judgeJob(key, lookup, {
    wait,
    times: diagnosis.waits.timesOf(key),
    checks: diagnosis.results(Date.now()),
    story: ledger.rows.get(key)?.story ?? null,
  });
}

/** What watching found, or else what the table's own times show. */
async function waitOf(session: Session, profile: Profile, key: string, row: RowFact | null): Promise<Wait | null> {
  const { diagnosis } = session;
  diagnosis.review(Date.now());
  const known = diagnosis.waits.waitOf(key);
  const wasWatched = known !== null && known.readyAt >= diagnosis.waits.watchedFrom;
  if (!known || !row || wasWatched || known.waitMs <= POLICY.noticeableMs) return known;

  const [neighbours] = await Promise.all([
    readNeighbours(session.onDemand, profile, known).catch(() => null),
    session.surveyUnlessFresh(),
  ]);
  const held = diagnosis.waits.evidence();
  const own = diagnosis.waits.timesOf(key);
  const jobs = new Map([...(neighbours?.jobs ?? []), ...held.jobs, ...(own ? [own] : [])].map((job) => [job.id, job]));
  const evidence = {
    ...held,
    jobs: [...jobs.values()],
    complete: [...(neighbours?.complete ?? []), ...held.complete],
    keepsFinished: [...jobs.values()].some(({ state }) => state === 'done'),
  };
  return judgeWaits(evidence, (id) => id === key)[0] ?? known;
}

/** For a session that has only just opened: a worker that has only just connected first gets its time to look. */
export async function explainJobPatiently(session: Session, id: string, onWait: () => void): Promise<Why> {
  const why = await explainJob(session, id);
  const { waits, clockOffset } = session.diagnosis;
  const { wait } = why;
  if (!wait || wait.pickedUpAt !== null) return why;
  const periods = waits.evidence().workers?.workers.flatMap((worker) => worker.periods) ?? [];
  const lastListenAt = Math.max(...periods.map(({ from }) => from ?? 0));
  const judgeableAt = lastListenAt + POLICY.patienceMs + MARGIN_MS;
  if (lastListenAt < wait.readyAt || wait.readyAt + wait.waitMs >= judgeableAt) return why;
  onWait();
  await sleep(Math.min(Math.max(0, judgeableAt + clockOffset - Date.now()), POLICY.patienceMs + MARGIN_MS));
  return explainJob(session, id);
}
