import type { SessionState } from '../diagnosis/session-state.ts';
import { parseKey } from '../profiles/key.ts';
import { judgeJob } from '../why/judge.ts';
import type { Why } from '../why/why.ts';

/** The others ask the database. */
const GATES_OF_THE_ROW = ['status', 'due', 'lock', 'lease'];

/** The answer of `why` as far as a recording has been replayed. Null if its ledger does not hold the job. */
export function recordedWhy({ ledger, diagnosis }: Pick<SessionState, 'ledger' | 'diagnosis'>, id: string): Why | null {
  const { profile } = ledger;
  const key = profile && (parseKey(id, profile.key.type) ?? id.trim());
  const entry = key === null ? undefined : ledger.rows.get(key);
  if (!profile || !entry) return null;
  const { fact: row, story } = entry;
  const { waits, clockOffset } = diagnosis;
  const serverTime = waits.evidence().now;
  const standing = { rowSecurity: false, hasUpdatePrivilege: true, mayUpdate: true, position: null, blockedBy: {} };
  const why = judgeJob(
    row.id,
    { row, profile, serverTime, ...standing },
    {
      wait: waits.waitOf(row.id),
      times: waits.timesOf(row.id),
      checks: diagnosis.results(serverTime + clockOffset),
      story,
    },
  );
  return {
    ...why,
    next: entry.decision?.next ?? 'none',
    gates: why.gates.filter(({ name }) => GATES_OF_THE_ROW.includes(name)),
  };
}
