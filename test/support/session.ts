import { Recorder } from '../../electron/engine/recording/recorder.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { Stepper } from '../../electron/engine/stepper/stepper.ts';
import { toCheck } from '../../shared/diagnosis/describe.ts';
import { onTestFinished } from './current-test.ts';
import { until } from './until.ts';

export const JOBS = `CREATE TABLE jobs (
  id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending', payload jsonb,
  run_at timestamptz NOT NULL DEFAULT now(), lease_until timestamptz);
  CREATE INDEX ON jobs (run_at, id) WHERE status = 'pending'`;

/** Inserts a job and rings `bell` with its id, in one transaction. */
export const ENQUEUE = `WITH job AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT id, pg_notify('bell', id::text) FROM job`;

/** A started session on `jobs` and `bell`, with everything that it reports. */
export async function watching({ target }, { queue = {}, intervals = {}, record, stepperTarget, ...options } = {}) {
  const session = new Session({
    target,
    queue: { table: 'jobs', channels: ['bell'], ...queue },
    // On a loaded machine every read looks costly, and would be followed by a long rest.
    intervals: { reconcileMs: 200, budgetChargeFactor: 0.1, longestRetryMs: 300, ...intervals },
    ...options,
  });
  const stepper = new Stepper(session, stepperTarget);
  const recorder = new Recorder(session, record);
  const changes = [];
  const evidence = [];
  session.subscribe((changed, fact) => {
    changes.push(...changed.map((change) => (change.type === 'finding' ? { ...change, ...toCheck(change) } : change)));
    evidence.push(fact);
  });
  onTestFinished(() => session.close());
  await session.start();
  const { ledger } = session;
  return {
    session,
    stepper,
    recorder,
    ledger,
    evidence,
    changes: (type) => changes.filter((change) => change.type === type),
    row: (id, state = 'ready') =>
      until(() => ledger.rows.get(String(id))?.fact.state === state && ledger.rows.get(String(id))),
    verdict: (id) => until(() => ledger.rows.get(String(id))?.verdict),
    phase: (phase) => until(() => ledger.listener.phase === phase),
  };
}

/** For tests in which only a hint may cause an inspection. */
export const NO_RECONCILING = { reconcileMs: 3_600_000 };
