// These faults affect a whole server, so each has its own.
import { expect, inject, test } from 'vitest';
import { privateCluster, standbyOf } from '../../support/cluster.ts';
import { createDatabase } from '../../support/database.ts';
import { examine, ringingQueue } from '../../support/fixture.ts';
import { until } from '../../support/until.ts';

const QUICK = { watchMs: 0, intervals: { sampleMs: 100 } };
const PATIENT = { ...QUICK, watchMs: 1_200 };
const flood = (db) => db.sql("SELECT pg_notify('flood', g || repeat('x', 7000)) FROM generate_series(1, 2000) g");

test('standby: a replica refuses LISTEN, and a read-only primary does not', async () => {
  const primary = await privateCluster();
  const db = await ringingQueue(primary);
  await db.sql(`ALTER DATABASE ${db.name} SET default_transaction_read_only = on`);
  expect((await examine(db, QUICK)).standby.status).toBe('pass');
  const replica = { target: (await standbyOf(primary)).target(db.name) };
  const checks = await examine(replica, QUICK);
  expect([checks.standby.status, checks['transaction-pooler'].status]).toEqual(['warn', 'unknown']);
  const listener = await db.connect(replica.target);
  await expect(listener.query('LISTEN bell')).rejects.toMatchObject({ code: '25006' });
  expect((await examine(replica, QUICK)).standby.status).toBe('fail');
});

test('listener-not-reading and queue-pressure last as long as their causes', async () => {
  const cluster = await privateCluster();
  const [db, other] = [await ringingQueue(cluster), await createDatabase(cluster)];
  const drained = () => until(async () => (await db.sql('SELECT pg_notification_queue_usage() AS used'))[0].used === 0);
  const deaf = await db.connect();
  await deaf.query('LISTEN bell; LISTEN flood');
  deaf.connection.stream.pause();
  await flood(db);
  await until(async () => (await db.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'ClientWrite'")).length > 0);
  expect((await examine(db, PATIENT))['listener-not-reading'].status).toBe('warn');
  deaf.connection.stream.resume();
  await drained();

  const stalled = await other.connect();
  await stalled.query('LISTEN unrelated');
  await stalled.query('BEGIN');
  await flood(db);
  const pressure = (await examine(db, PATIENT))['queue-pressure'];
  expect(pressure.status).toBe('warn');
  expect(pressure.evidence.join()).toContain(`pid ${stalled.processID} in "${other.name}"`);
  await stalled.query('COMMIT');
  await drained();
  const checks = await examine(db, QUICK);
  expect([checks['listener-not-reading'].status, checks['queue-pressure'].status]).toEqual(['pass', 'pass']);
});

test('queue-pressure spares a listener in another database, which the server leaves a few pages behind', async () => {
  const cluster = await privateCluster(inject('serverVersion') >= 17 ? { max_notify_queue_pages: 64 } : {});
  const [db, other] = [await ringingQueue(cluster), await createDatabase(cluster)];
  await other.sql('LISTEN unrelated');
  await db.sql("SELECT pg_notify('flood', g || repeat('x', 7000)) FROM generate_series(1, 3) g");
  expect((await db.sql('SELECT pg_notification_queue_usage() AS used'))[0].used).toBeGreaterThan(0);
  expect((await examine(db, PATIENT))['queue-pressure'].status).toBe('pass');
});

test('notify-commit-lock: doctor answers while the lock is stuck, and blames no pooler', async () => {
  const db = await ringingQueue(await privateCluster());
  const [producer, bystander] = [await db.connect(), await db.connect()];
  const awaitStandby = async (names) => {
    await db.sql(`ALTER SYSTEM SET synchronous_standby_names = '${names}'`);
    await db.sql('SELECT pg_reload_conf()');
  };
  const waitsOn = async (event) =>
    (await db.sql('SELECT FROM pg_stat_activity WHERE wait_event = $1', [event])).length > 0;
  await awaitStandby('absent');
  // The setting takes hold a moment after the reload, so commit until one hangs.
  let hung = false;
  const enqueued = (async () => {
    while (!hung) await producer.query('INSERT INTO jobs DEFAULT VALUES');
  })();
  hung = await until(() => waitsOn('SyncRep'));
  const notified = bystander.query('NOTIFY unrelated');
  await until(() => waitsOn('object'));

  const checks = await examine(db, PATIENT);
  expect(checks['notify-commit-lock'].status).toBe('fail');
  expect(checks['notify-commit-lock'].evidence).toContain(
    `Backend ${producer.processID} holds the lock, and waits on SyncRep.`,
  );
  expect(checks['transaction-pooler'].status).toBe('pass');
  await awaitStandby('');
  await Promise.all([enqueued, notified]);
  expect((await examine(db, QUICK))['notify-commit-lock'].status).toBe('pass');
});
