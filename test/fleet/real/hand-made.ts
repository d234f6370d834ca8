// A process of a fleet whose queue is the table of ../table.ts.
import pg from 'pg';
import { LEASE_MS, type TableSpec, type WorkerSpec } from '../fleet.ts';
import { type Hint, runWorker } from '../worker.ts';
import { runApplication } from './application.ts';
import { type Process, runPart } from './process.ts';

const ORDERS = { oldest: 'id', newest: 'id DESC', priority: 'priority DESC, id', random: 'id * 7919 % 101' };
const list = (...parts: (string | false)[]) => parts.filter(Boolean).join(', ');

function statements(table: TableSpec, spec: WorkerSpec, worker: number) {
  // Inside a long transaction now() would be the time at which the claim began.
  const now = spec.inTransaction ? 'clock_timestamp()' : 'now()';
  const claimed = list(
    "status = 'running', attempts = attempts + 1",
    table.pickup && `started_at = ${now}`,
    table.owner && `locked_by = 'worker-${worker}'`,
    table.lease && `locked_until = now() + interval '${LEASE_MS} ms'`,
  );
  return {
    claim: `WITH next AS (
      SELECT id FROM jobs WHERE status = 'pending' AND queue = ANY ($1) AND (run_at IS NULL OR run_at <= now())
        AND ($2::bigint IS NULL OR id = $2) AND tenant <> ALL ($3) AND task IS DISTINCT FROM $4
        AND queue NOT IN (SELECT name FROM paused_queues)
      ORDER BY ${ORDERS[spec.order]} LIMIT $5 FOR UPDATE${spec.skipsLocked ? ' SKIP LOCKED' : ''})
    UPDATE jobs SET ${claimed} FROM next WHERE jobs.id = next.id RETURNING jobs.id::int, attempts`,
    complete: table.keepsFinished
      ? `UPDATE jobs SET ${list("status = 'done'", table.finish && `finished_at = ${now}`)} WHERE id = $1`
      : 'DELETE FROM jobs WHERE id = $1',
    retry: `UPDATE jobs SET ${list("status = 'pending', run_at = $2", table.lease && 'locked_until = NULL')} WHERE id = $1`,
  };
}

function readHint({ hints }: TableSpec, { channel, payload = '' }: pg.Notification): Hint {
  if (hints === 'json') return { id: null, ...JSON.parse(payload) };
  if (hints === 'queue-name') return { id: null, queue: payload };
  return { id: Number(payload) || null, queue: hints === 'id' ? null : channel.slice('jobs_'.length) };
}

function worker(process: Process) {
  const { fleet, direct, queries, origin } = process;
  const spec = fleet.workers[process.worker as number];
  const sql = statements(fleet.table, spec, process.worker as number);
  const name = { application_name: spec.name };
  const pool = spec.oneConnection
    ? new pg.Pool({ ...direct, ...name, max: 1, idleTimeoutMillis: 0 })
    : new pg.Pool({ ...queries, ...name, max: spec.inTransaction ? spec.slots : Math.min(spec.slots + 1, 4) });
  let listener: pg.Client | null = null;

  runWorker(fleet, spec, {
    ...process,
    async listen(channels, onHint, then) {
      listener = spec.oneConnection ? null : new pg.Client({ ...direct, ...name });
      await listener?.connect();
      const client = listener ?? (await pool.connect());
      client.on('notification', (notification) => onHint(readHint(fleet.table, notification)));
      for (const channel of channels) await client.query(`LISTEN ${channel}`);
      if ('release' in client) client.release();
      then((client as unknown as { processID: number }).processID);
    },
    closeListener: () => void listener?.end(),
    heartbeat: () => void (listener ?? pool).query('SELECT 1').catch(() => {}),
    async claim({ id, exceptTenants, limit }, then) {
      const held = spec.inTransaction ? await pool.connect() : null;
      const commit = () => held?.query('COMMIT').then(() => held.release());
      await held?.query('BEGIN');
      const { rows } = await (held ?? pool).query(sql.claim, [spec.queues, id, exceptTenants, spec.unknownTask, limit]);
      if (rows.length === 0) await commit();
      const finish = async (id: number, retryAt: number | null, then: () => void) => {
        if (retryAt === null) await (held ?? pool).query(sql.complete, [id]);
        else await (held ?? pool).query(sql.retry, [id, new Date(origin + retryAt)]);
        await commit();
        then();
      };
      then(rows.map((row) => ({ ...row, finish: finish.bind(null, row.id) })));
    },
  });
}

runPart({
  worker,
  application: (process) =>
    runApplication(process, async (client, jobs) => {
      await client.query(
        `INSERT INTO jobs (id, queue, task, tenant, priority, created_at, run_at)
        SELECT id, queue, task, tenant, priority, now() + $2 * interval '1 ms', now() + "delayMs" * interval '1 ms'
        FROM json_to_recordset($1) AS job (id bigint, queue text, task text, tenant text, priority int, "delayMs" int)`,
        [JSON.stringify(jobs), process.fleet.table.clockOffMs ?? 0],
      );
      return jobs.map(({ id }) => String(id));
    }),
});
