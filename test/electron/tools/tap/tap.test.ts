import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { findPostgres, programIn } from '../../../../electron/tools/lab/binaries.ts';
import { Tap } from '../../../../electron/tools/tap/tap.ts';
import { createDatabase } from '../../../support/database.ts';
import { findPsycopg } from '../../../support/programs.ts';
import { ENQUEUE, JOBS, watching } from '../../../support/session.ts';
import { createTlsCluster } from '../../../support/tls.ts';
import { until } from '../../../support/until.ts';

const CLAIM = `UPDATE jobs SET status = $1 WHERE id = (
  SELECT id FROM jobs WHERE status = 'pending' LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`;

async function tapped(cluster?, route = {}, schema = JOBS) {
  const db = await createDatabase(cluster);
  await db.sql(schema);
  const target = { ...db.target, ...route };
  const { session, evidence } = await watching({ target });
  const tap = await Tap.start(session, target);
  onTestFinished(() => tap.close());
  const events = [];
  tap.onEvent((event) => events.push(event));
  const python = (args, env = {}) =>
    promisify(execFile)(findPsycopg(), args, { env: { PGPASSWORD: target.password, ...env } });
  const seen = (kind) => events.filter((event) => event.kind === kind);
  const connect = (more = {}) => db.connect({ port: tap.port, ...more });
  return { db, session, evidence, tap, seen, python, connect };
}

test('a psycopg worker works with SCRAM and TLS upstream', async () => {
  const { cluster, authority } = await createTlsCluster();
  onTestFinished(() => cluster.remove());
  const tls = { mode: 'verify-ca', rootCert: authority.rootCert };
  const { db, tap, seen, python } = await tapped(cluster, { tls });
  const worker = python([fileURLToPath(new URL('worker.py', import.meta.url)), tap.url.replace('disable', 'prefer')]);
  await Promise.race([worker, until(() => seen('subscribed').length)]);
  await db.sql(ENQUEUE);
  expect((await worker).stdout).toBe('True\n');
  expect(seen('hint')).toMatchObject([{ channel: 'bell', count: 1 }]);
  expect(seen('look')).toMatchObject([1, 0].map((rows) => ({ claims: true, rows })));
  await until(() => seen('closed').length);
});

test('LISTEN counts from its commit', async () => {
  const { tap, connect } = await tapped();
  const worker = await connect();
  for (const sql of [
    'BEGIN; LISTEN a; ROLLBACK',
    'LISTEN b; SELECT 1/0',
    'BEGIN; LISTEN "C;c"; SAVEPOINT s; LISTEN d; ROLLBACK TO s',
    'COMMIT',
    "SELECT E'\\'; LISTEN e'; LISTEN F",
    'BEGIN; UNLISTEN *; SELECT 1/0',
    'COMMIT',
    'UNLISTEN f',
    'DISCARD ALL',
  ]) {
    await worker.query(sql).catch(() => {});
    if (sql.startsWith('BEGIN; LISTEN "')) expect(tap.links).toMatchObject([{ channels: [], inTransaction: true }]);
    else if (!sql.startsWith('BEGIN; UN')) {
      const { rows } = await worker.query('SELECT pg_listening_channels() AS name');
      expect(tap.links[0].channels, sql).toEqual(rows.map(({ name }) => name));
    }
  }
});

test('big values pass whole, and nothing of them is kept', async () => {
  const { connect, evidence, seen } = await tapped();
  const worker = await connect();
  const value = 'secret'.repeat(1_000_000);
  expect((await worker.query('SELECT $1::text AS v', [value])).rows[0].v === value).toBe(true);
  await worker.query("UPDATE jobs SET status = 'done' WHERE id = $1 RETURNING id", [1]);
  await worker.query("SELECT 'secret' FROM jobs");
  expect(seen('look')).toMatchObject([{ claims: false, rows: 0 }]);
  const wire = () => JSON.stringify(evidence.filter(({ type }) => type === 'wire'));
  await until(() => wire().includes('look'));
  expect(wire()).not.toContain('secret');
});

test('holds a LISTEN and an empty claim until they are released', async () => {
  const { db, tap, connect } = await tapped();
  const worker = await connect();
  const order = [];
  for (const [matches, query] of [
    [({ statements }) => statements?.[0].kind === 'listen', () => worker.query('LISTEN bell')],
    [({ statement, rows }) => statement?.kind === 'claim' && rows === 0, () => worker.query(CLAIM, ['running'])],
  ]) {
    const hold = tap.hold(matches);
    const answered = query().then(() => order.push('answered'));
    await hold.reached;
    await db.sql('SELECT 1');
    order.push('released');
    hold.release();
    await answered;
  }
  expect(order).toEqual(['released', 'answered', 'released', 'answered']);
});

test('a look names the queues that it asks for, and no other value', async () => {
  const { connect, seen } = await tapped(undefined, {}, `${JOBS}; ALTER TABLE jobs ADD queue text`);
  const worker = await connect();
  const claim = (queues) => `SELECT id FROM jobs WHERE status = $1 AND queue = ${queues} LIMIT 1 FOR UPDATE`;
  await worker.query(claim('$2'), ['pending', 'mail']);
  await worker.query(claim('ANY ($2)'), ['pending', ['a', 'b c']]);
  await worker.query(claim('$2'), ['pending', null]);
  expect(seen('look').map(({ queues }) => queues)).toEqual([['mail'], ['a', 'b c'], undefined]);
});

test('refuse drops listeners and lets claims go on', async () => {
  const { tap, connect, seen } = await tapped();
  const [listener, claimer] = [await connect(), await connect()];
  await listener.query('LISTEN bell');
  tap.fault('refuse');
  await until(() => seen('closed').length);
  await expect((await connect()).query('LISTEN bell')).rejects.toThrow();
  await claimer.query(CLAIM, ['running']);
  tap.fault('restore');
  await (await connect()).query('LISTEN bell');
  expect(seen('subscribed')).toHaveLength(2);
});

test("passes on a cancel request, also with protocol 3.2's longer key", async () => {
  const { db, tap } = await tapped();
  const env = { PGPASSWORD: db.target.password, PGMAXPROTOCOLVERSION: 'latest' };
  const psql = programIn(findPostgres(), 'psql');
  const worker = promisify(execFile)(psql, ['-X', '-c', 'SELECT pg_sleep(60)', tap.url], { env });
  const sleeping = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
  await until(async () => (await db.sql(sleeping)).length);
  worker.child.kill('SIGINT');
  await expect(worker).rejects.toThrow('canceling statement due to user request');
});

test('a worker that asks for too new a protocol is told so, and then asked to log in', async () => {
  const { db, tap } = await tapped();
  const packet = Buffer.from(`\0\0\0\0\0\x03\0\x63user\0${db.target.user}\0database\0${db.name}\0\0`);
  packet.writeInt32BE(packet.length);
  const worker = createConnection(tap.port, '127.0.0.1');
  onTestFinished(() => void worker.destroy());
  worker.write(packet);
  const [answer] = await once(worker, 'data');
  expect(String.fromCharCode(answer[0], answer[1 + answer.readInt32BE(1)])).toBe('vR');
});

test('explains what it turns away', async () => {
  const { db, session, tap, connect, seen } = await tapped();
  await expect(connect({ database: 'postgres' })).rejects.toThrow(`leads only to ${db.name}`);
  await expect(connect({ password: 'wrong' })).rejects.toThrow('password authentication failed');
  await expect(connect({ ssl: true })).rejects.toThrow();
  await until(() => seen('turned-away')[1]?.reason.includes('sslmode=disable'));
  await expect(Tap.start(session, { ...db.target, host: '/nowhere' })).rejects.toThrow('--lend-identity');
  await expect(Tap.start(session, db.target, { port: tap.port })).rejects.toThrow('is in use');
});

test("a session's taps never give two links one number", async () => {
  const { db, session, tap, connect } = await tapped();
  const second = await Tap.start(session, db.target);
  onTestFinished(() => second.close());
  for (const { port } of [tap, second, tap]) await connect({ port });
  expect([tap, second].map(({ links }) => links.map(({ link }) => link))).toEqual([[1, 3], [2]]);
});
