// The application's steps, on a real server.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { channelOf, type JobSpec } from '../fleet.ts';
import type { Process } from './process.ts';

/** Inserts jobs in an open transaction, and gives their keys. */
type Insert = (client: pg.PoolClient, jobs: JobSpec[]) => Promise<string[]>;

export function runApplication({ fleet, direct, origin, at, log }: Process, insert: Insert) {
  const pool = new pg.Pool({ ...direct, max: 10 });
  let rings = true;

  async function inTransaction<Result>(work: (client: pg.PoolClient, begunAt: number) => Promise<Result>) {
    const client = await pool.connect();
    const [, { rows }] = (await client.query('BEGIN; SELECT now()')) as unknown as pg.QueryResult[];
    const result = await work(client, rows[0].now.getTime() - origin);
    await client.query('COMMIT');
    client.release();
    return result;
  }

  for (const step of fleet.steps)
    at(step.at, async () => {
      if (step.kind === 'enqueue') {
        const committed = await inTransaction(async (client, begunAt) => {
          const keys = await insert(client, step.jobs);
          // DROP TRIGGER waits for inserts, and they for it, so this is read in the order in which they ran.
          const rang =
            rings || (await client.query("SELECT FROM pg_trigger WHERE tgname = 'notify_job'")).rowCount === 1;
          if (step.commitAfterMs > 0) await sleep(step.commitAfterMs);
          return { keys, begunAt, rang };
        });
        log({ kind: 'committed', ids: step.jobs.map(({ id }) => id), ...committed });
      } else if (step.kind === 'lock') {
        const { id } = step.job;
        const locked = await inTransaction(async (client) => {
          const { rowCount } = await client.query(
            "SELECT * FROM jobs WHERE id = $1 AND status = 'pending' FOR UPDATE",
            [id],
          );
          if (rowCount === 0) return false;
          log({ kind: 'locked', id });
          return sleep(step.forMs, true);
        });
        if (locked) log({ kind: 'unlocked', id });
      } else if (step.kind === 'drop-trigger') {
        rings = false;
        await dropTrigger(pool);
      } else if (step.kind === 'pause') {
        await pool.query('INSERT INTO paused_queues VALUES ($1)', [step.queue]);
        log({ kind: 'paused', queue: step.queue });
      } else {
        const { table } = fleet;
        const payload = { json: JSON.stringify({ queue: step.queue }), 'queue-name': step.queue }[table.hints] ?? '';
        await pool.query('WITH gone AS (DELETE FROM paused_queues WHERE name = $1) SELECT pg_notify($2, $3)', [
          step.queue,
          channelOf(table, step.queue),
          payload,
        ]);
        log({ kind: 'resumed', queue: step.queue });
      }
    });
}

/** As a careful migration would: it never queues for its lock for long, which would stop every claim. */
async function dropTrigger(pool: pg.Pool) {
  for (;;) {
    try {
      return await pool.query("SET LOCAL lock_timeout = '50ms'; DROP TRIGGER notify_job ON jobs");
    } catch (error) {
      if ((error as pg.DatabaseError).code !== '55P03') throw error;
      await sleep(200);
    }
  }
}
