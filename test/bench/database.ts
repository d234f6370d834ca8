import { setTimeout as pause } from 'node:timers/promises';
import pg from 'pg';
import type { Target } from '../../electron/engine/connect/target.ts';
import { type Address, addressFor } from '../support/address.ts';
import { until } from '../support/until.ts';

export async function connect(target: Target) {
  // A case that fails leaves its clients open, and their server is then removed.
  const client = new pg.Client(target).on('error', () => {});
  await client.connect();
  return client;
}

/** A job table, indexed as a queue would be. Its channel has the same name. */
export async function createQueue(client: pg.Client, name: string, backlog = 0) {
  await client.query(`
    DROP TABLE IF EXISTS ${name};
    CREATE TABLE ${name} (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      status text NOT NULL DEFAULT 'pending',
      payload jsonb NOT NULL DEFAULT '{"to": "someone@example.com"}',
      created_at timestamptz NOT NULL DEFAULT now()
    );
    INSERT INTO ${name} (status) SELECT 'pending' FROM generate_series(1, ${backlog});
    CREATE INDEX ON ${name} (id) WHERE status = 'pending'`);
  await client.query(`VACUUM ANALYZE ${name}`);
}

/** Commits the open transaction, and gives the moment from which every measure counts. */
export async function commit(producer: pg.Client) {
  const sentAt = performance.now();
  await producer.query('COMMIT');
  return sentAt;
}

/** Runs a measure in a database of its own, and drops that afterwards. */
export async function inScratchDatabase(
  server: Target,
  measure: (client: pg.Client, address: Address) => Promise<void>,
) {
  const admin = await connect(server);
  await admin.query('CREATE DATABASE scratch');
  const address = addressFor({ ...server, database: 'scratch' });
  const client = await connect(address.target);
  try {
    await measure(client, address);
  } finally {
    await client.end();
    await admin.query('DROP DATABASE scratch WITH (FORCE)');
    await admin.end();
  }
}

/** So far, by any kind of scan. */
export async function rowsRead(client, table: string) {
  await untilAlone(client);
  // This backend's own are handed in at most once a second.
  await pause(1_100);
  await client.query('SELECT');
  const read = 'SELECT seq_tup_read + idx_tup_fetch AS read FROM pg_stat_user_tables WHERE relname = $1';
  return Number((await client.query(read, [table])).rows[0].read);
}

/** A backend hands in its statistics as it ends. */
export function untilAlone(client: pg.Client) {
  const others = `SELECT FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND datname = current_database() AND pid <> pg_backend_pid()`;
  return until(async () => (await client.query(others)).rowCount === 0);
}

export function refuseFullScan(read: number, size: number) {
  console.log(`  ${Math.round(read).toLocaleString('en')} of ${size.toLocaleString('en')} rows were read`);
  // A scaled-down table is rightly read whole.
  if (read >= size && size >= 1e6) throw new Error('The large table was read whole.');
}
