import { setTimeout as sleep } from 'node:timers/promises';
import { PATIENCE_MS } from '../../../shared/findings/rules/wake/common.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import { type KeyType, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import { judgeJob } from '../../../shared/why/judge.ts';
import type { Why } from '../../../shared/why/why.ts';
import { currentLife } from '../../../shared/workers/worker.ts';
import type { Session } from '../session/session.ts';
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
  const lookup = await lookUpJob(onDemand, profile, key);
  // The rules see only what the ledger holds.
  if (!ledger.rows.get(key)) await session.inspect([key]);
  return judgeJob(key, lookup, diagnosis.checks(Date.now()), ledger.rows.get(key)?.story ?? null);
}

/** For a session that has only just opened: a worker that has only just connected first gets its time to look. */
export async function explainJobPatiently(session: Session, id: string, onWait: () => void): Promise<Why> {
  const why = await explainJob(session, id);
  if (why.state !== 'ready' || why.holder) return why;
  const { workers, clockOffset } = session.diagnosis;
  const lastListenAt = Math.max(...workers.connected.map((worker) => currentLife(worker).listenAt));
  const judgeableAt = lastListenAt + clockOffset + PATIENCE_MS + MARGIN_MS;
  if ((session.ledger.inspection?.startedAt ?? 0) >= judgeableAt) return why;
  onWait();
  await sleep(Math.min(Math.max(0, judgeableAt - Date.now()), PATIENCE_MS + MARGIN_MS));
  await session.inspect();
  return explainJob(session, id);
}
