import { MOVES } from './record.ts';

const TABLES = `${MOVES};
  CREATE TABLE jobs (id bigserial PRIMARY KEY, state text NOT NULL DEFAULT 'ready', worker text,
    run_at timestamptz NOT NULL DEFAULT now(), created_at timestamptz NOT NULL DEFAULT now(),
    claimed_at timestamptz, finished_at timestamptz);
  CREATE INDEX ON jobs (run_at, id) WHERE state = 'ready';
  CREATE INDEX ON jobs (worker) WHERE state = 'running'`;

/** Both ring `bell`. An opaque payload is unique too, so that the checks can trace what Doorbell may not. */
export const QUEUES = [
  {
    payload: 'id',
    ringsByTrigger: true,
    prefix: '',
    schema: `${TABLES};
      CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('bell', NEW.id::text); RETURN NULL; END $$;
      CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`,
  },
  { payload: 'opaque', ringsByTrigger: false, prefix: 'wake ', schema: TABLES },
] as const;

export type Queue = (typeof QUEUES)[number];

export function enqueueSql({ ringsByTrigger, prefix }: Queue, move: string, jobs = 1, delayMs = 0) {
  const rings = move !== 'silent';
  return `SET LOCAL session_replication_role = ${rings ? 'origin' : 'replica'};
    WITH job AS (
      INSERT INTO jobs (run_at) SELECT now() + '${delayMs} ms' FROM generate_series(1, ${jobs}) RETURNING id, run_at)
    INSERT INTO moves SELECT id, '${move}', ${delayMs ? 'run_at' : 'NULL'} FROM job
    RETURNING job, xid${rings && !ringsByTrigger ? `, pg_notify('bell', '${prefix}' || job)` : ''}`;
}
