import { expect, test } from 'vitest';
import { privateCluster } from './cluster.ts';
import { createDatabase } from './database.ts';
import { pgbouncer } from './pgbouncer.ts';
import { until } from './until.ts';

test('a role has its grants and no others', async () => {
  const db = await createDatabase();
  await db.sql('CREATE TABLE open (n int); CREATE TABLE closed (n int); INSERT INTO open VALUES (1)');
  const client = await db.connect((await db.createRole('GRANT SELECT ON open TO %ROLE%')).target);
  expect((await client.query('TABLE open')).rows).toEqual([{ n: 1 }]);
  await expect(client.query('TABLE closed')).rejects.toThrow('permission denied');
});

test('sql goes on after a restart', async () => {
  const cluster = await privateCluster();
  const db = await createDatabase(cluster);
  await db.sql('CREATE TABLE kept AS SELECT 1 AS n');
  await cluster.restart();
  expect(await db.sql('SELECT 0; TABLE kept')).toEqual([{ n: 1 }]);
});

test.each([
  ['transaction', 1],
  ['session', 2],
] as const)('PgBouncer in %s mode serves two idle clients from %i backends', async (mode, backends) => {
  const db = await createDatabase();
  const { target } = await pgbouncer(db, mode);
  const pids = new Set();
  for (const client of [await db.connect(target), await db.connect(target)]) {
    pids.add((await client.query('SELECT pg_backend_pid() AS pid')).rows[0].pid);
  }
  expect(pids.size).toBe(backends);
});

test('until names the condition that never held', async () => {
  await expect(until(() => Math.random() > 2, 20)).rejects.toThrow('Math.random() > 2');
});
