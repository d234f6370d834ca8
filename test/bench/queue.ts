import { fileURLToPath } from 'node:url';
import pg from 'pg';
import type { Target } from '../../electron/engine/connect/target.ts';

export const CLI = fileURLToPath(new URL('../../dist/cli/doorbell.js', import.meta.url));

export async function connect(target: Target) {
  const client = new pg.Client(target);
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
