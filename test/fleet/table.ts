// A fleet's table on a real server.
import type pg from 'pg';
import { EPOCH, rowAt } from './evidence.ts';
import type { Fleet, TableSpec } from './fleet.ts';
import { simulate } from './simulate.ts';
import { Truth } from './truth.ts';

/** The arguments of pg_notify. */
const HINTS = {
  'channel-per-queue': "'jobs_' || NEW.queue, NEW.id::text",
  json: "'jobs', json_build_object('id', NEW.id, 'queue', NEW.queue)::text",
  'queue-name': "'jobs', NEW.queue",
  id: "'jobs', NEW.id::text",
};

export function schemaOf({ pickup, finish, owner, lease, hints, clockOffMs }: TableSpec) {
  const columns = [
    'id bigserial PRIMARY KEY',
    "status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'running', 'done'))",
    'queue text NOT NULL',
    'task text NOT NULL',
    'tenant text NOT NULL',
    'priority int NOT NULL DEFAULT 0',
    'attempts int NOT NULL DEFAULT 0',
    `created_at timestamptz NOT NULL ${clockOffMs === null ? 'DEFAULT now()' : ''}`,
    'run_at timestamptz',
    pickup && 'started_at timestamptz',
    finish && 'finished_at timestamptz',
    owner && 'locked_by text',
    lease && 'locked_until timestamptz',
  ];
  return `CREATE TABLE jobs (${columns.filter(Boolean).join(', ')});
    CREATE INDEX ON jobs (queue, id) WHERE status = 'pending';
    CREATE TABLE paused_queues (name text PRIMARY KEY);
    CREATE FUNCTION notify_job() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN PERFORM pg_notify(${HINTS[hints]}); RETURN NULL; END $$;
    CREATE TRIGGER notify_job AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION notify_job()`;
}

const ROWS_PER_INSERT = 20_000;

/**
 * Simulates a fleet, such as `drawHistory` gives, and creates `jobs` as the fleet would have left it at `endsAt`.
 * The times in `fleet.planted` and in the truth count from `origin`.
 */
export async function loadHistory(client: Pick<pg.Client, 'query'>, fleet: Fleet, endsAt = Date.now()) {
  const truth = new Truth(fleet, simulate(fleet));
  const origin = endsAt - fleet.durationMs;
  const time = (at: number | null) => (at === null ? null : new Date(at - EPOCH + origin));
  await client.query(`${schemaOf(fleet.table)}; ALTER TABLE jobs DISABLE TRIGGER notify_job`);
  for (let first = 0; first < fleet.jobs.length; first += ROWS_PER_INSERT) {
    const rows = fleet.jobs.slice(first, first + ROWS_PER_INSERT).flatMap((job) => {
      const row = rowAt(truth, job, fleet.durationMs);
      if (!row) return [];
      return {
        ...job,
        status: row.state === 'ready' || row.state === 'scheduled' ? 'pending' : row.state,
        attempts: row.attempts,
        created_at: time(row.createdAt),
        run_at: time(row.dueAt),
        started_at: time(row.pickedUpAt),
        finished_at: time(row.finishedAt),
        locked_by: row.owner,
      };
    });
    await client.query('INSERT INTO jobs SELECT * FROM json_populate_recordset(NULL::jobs, $1)', [
      JSON.stringify(rows),
    ]);
  }
  await client.query(
    `ALTER TABLE jobs ENABLE TRIGGER notify_job; SELECT setval('jobs_id_seq', ${fleet.jobs.length}); ANALYZE jobs`,
  );
  return { truth, origin };
}
