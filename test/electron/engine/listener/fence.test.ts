import { expect, test } from 'vitest';
import { privateCluster } from '../../../support/cluster.ts';
import { createDatabase } from '../../../support/database.ts';
import { ENQUEUE, JOBS, watching } from '../../../support/session.ts';
import { until } from '../../../support/until.ts';

const SILENT = 'INSERT INTO jobs DEFAULT VALUES RETURNING id';

test('among 2,000 jobs from busy producers, exactly those planted without a NOTIFY draw no-hint', async () => {
  const db = await createDatabase();
  await db.sql(JOBS);
  const watch = await watching(db, { queue: { payload: 'id' }, intervals: { reconcileMs: 5000 } });
  const planted = [];
  let next = 0;
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      const producer = await db.connect();
      for (let n = next++; n < 2000; n = next++) {
        if (n % 97 === 0) planted.push((await producer.query(SILENT)).rows[0].id);
        else if (n % 7 === 0) await producer.query(`BEGIN; SAVEPOINT s; ${ENQUEUE}; RELEASE s; COMMIT`);
        else if (n % 11 === 0) await producer.query(`NOTIFY bell, '${(await producer.query(SILENT)).rows[0].id}'`);
        else await producer.query(ENQUEUE);
      }
    }),
  );
  await until(() => watch.ledger.rows.list.filter((row) => row.verdict).length === 2000);

  const having = (wake) => watch.changes('verdict').filter((verdict) => verdict.wake === wake);
  expect(
    having('no-hint')
      .map(({ id }) => id)
      .sort(),
  ).toEqual(planted.sort());
  expect(having('named')).toHaveLength(2000 - planted.length);
  expect(watch.ledger.totals).toEqual({ hints: 2000 - planted.length, rows: 2000, gaps: 0 });
});

test('no fence is sent while no verdict waits', async () => {
  const db = await createDatabase();
  await db.sql(JOBS);
  const watch = await watching(db, { queue: { payload: 'id' } });
  await db.sql(ENQUEUE);
  await watch.verdict(1);
  await until(() => watch.evidence.some(({ type }) => type === 'heartbeat'));
  expect(watch.evidence.filter(({ type }) => type === 'fence-sent')).toEqual([]);
});

test('no-hint is observed when a trigger rings in the same transaction', async () => {
  const db = await createDatabase();
  await db.sql(`${JOBS};
    CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('bell', NEW.id::text); RETURN NULL; END $$;
    CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`);
  const watch = await watching(db, { queue: { channels: [] } });
  await db.sql(`${SILENT}; SET session_replication_role = replica; ${SILENT}`);
  expect(await watch.verdict(1)).toMatchObject({ wake: 'named' });
  expect(await watch.verdict(2)).toMatchObject({ wake: 'no-hint', basis: 'observed' });
});

test('a fence that cannot get the commit lock gives unknown', async () => {
  const db = await createDatabase(await privateCluster());
  await db.sql(JOBS);
  const watch = await watching(db);
  await db.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'");
  await db.sql('SELECT pg_reload_conf(); SET synchronous_commit = local');
  const blocker = await db.connect();
  await blocker.query('SET synchronous_commit = on');
  await until(async () => {
    blocker
      .query('BEGIN; CREATE TABLE IF NOT EXISTS other (); INSERT INTO other DEFAULT VALUES; NOTIFY other; COMMIT')
      .catch(() => {});
    return (await db.sql("SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'")).length > 0;
  });
  await db.sql(SILENT);
  expect(await watch.verdict(1)).toMatchObject({ wake: 'unknown', reason: expect.stringContaining('lock timeout') });
});
