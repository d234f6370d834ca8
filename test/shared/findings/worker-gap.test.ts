import { setTimeout as pause } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { explainJob } from '../../../electron/engine/why/explain-job.ts';
import { privateCluster } from '../../support/cluster.ts';
import { byCode, CLAIM, examine, ringingQueue, startWorker } from '../../support/fixture.ts';
import { watching } from '../../support/session.ts';
import { until } from '../../support/until.ts';

const CODE = 'missed-in-worker-gap';
const DEFAULT_RHYTHM = { rhythm: { reconcileMs: 5000 } };

const BARE = `CREATE TABLE jobs (id bigserial PRIMARY KEY, state text NOT NULL DEFAULT 'ready', body text);
  CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NOTIFY bell; RETURN NULL; END $$;
  CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`;
const BARE_WORKER = {
  claim: `UPDATE jobs SET state = 'running' WHERE id = (SELECT id FROM jobs WHERE state = 'ready' LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`,
  finish: 'DELETE FROM jobs WHERE id = $1',
};

/** A worker that has done one job while Doorbell watched. */
async function warmedUp(workerOptions, { cluster, schema, ...watchOptions } = {}) {
  const db = await ringingQueue(cluster, schema);
  const worker = await startWorker(db, workerOptions);
  const watch = await watching(db, { ...DEFAULT_RHYTHM, ...watchOptions });
  await until(() => watch.session.diagnosis.workers.connected.length > 0);
  await db.enqueue();
  await until(() => worker.done.length === 1);
  await worker.idle();
  return { db, worker, watch };
}

async function enqueueDuringGap({ db, worker }, gapMs) {
  await worker.cut();
  const ids = [...(await db.enqueue()), ...(await db.enqueue())];
  await pause(gapMs);
  await worker.restore();
  return ids;
}

const found = (watch) => until(() => watch.changes('finding').find(({ code }) => code === CODE));

/** Doctor watches for longer than a finding takes to appear. */
async function expectNoAccusation(watch) {
  const checks = await watch.session.doctor(3000);
  expect(watch.changes('finding')).toEqual([]);
  expect(checks.filter(({ status }) => status === 'fail')).toEqual([]);
  return byCode(checks);
}

describe('a worker that forgets to rescan', () => {
  test.each([
    ['a gap of seconds', 3000, { name: 'mailer' }, {}],
    ['a gap of 200 ms', 150, {}, {}],
    ['a gap, when a heartbeat hides its new LISTEN', 150, { heartbeatMs: 20 }, { workers: ['role=postgres'] }],
    ['a gap, on a table with no times', 150, BARE_WORKER, { schema: BARE }],
    [
      'a gap, with an earlier job still running',
      150,
      { claim: CLAIM.replace('now()', 'clock_timestamp()'), finish: null },
      {},
    ],
  ])('is caught with exactly its jobs after %s', async (_, gapMs, workerOptions, watchOptions) => {
    const scene = await warmedUp({ rescans: false, ...workerOptions }, watchOptions);
    const ids = await enqueueDuringGap(scene, gapMs);
    expect(await found(scene.watch)).toMatchObject({ basis: 'inferred', jobs: ids });

    await scene.db.enqueue();
    const { findings } = scene.watch.session.diagnosis;
    await until(() => !findings.get(CODE).active);
    expect(findings.list).toMatchObject([{ code: CODE, jobs: ids, occurrences: 1 }]);
    expect(findings.about(ids[0])).toEqual([CODE]);
  });

  test('is caught unmarked and unnamed, by the heartbeat that it had before', async () => {
    const scene = await warmedUp({ rescans: false });
    scene.worker.beatEvery(5);
    await until(() => scene.watch.session.diagnosis.workers.connected[0].lives[0].heartbeats > 0);
    const ids = await enqueueDuringGap(scene, 150);
    expect((await found(scene.watch)).jobs).toEqual(ids);
  });

  test('is suspected when no sample ever shows its LISTEN', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { rescans: false, heartbeatMs: 5 });
    await worker.idle();
    await until(
      async () =>
        (await db.sql("SELECT FROM pg_stat_activity WHERE pid = $1 AND query = 'SELECT 1'", [worker.pid])).length,
    );
    const watch = await watching(db, DEFAULT_RHYTHM);
    await until(() => watch.session.diagnosis.workers.present.some(({ heartbeats }) => heartbeats > 1));
    const ids = await enqueueDuringGap({ db, worker }, 150);
    expect(await found(watch)).toMatchObject({ jobs: ids, basis: 'inferred' });
  });

  test('is caught beside a job that was abandoned days ago', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { rescans: false, claim: `SELECT id FROM jobs WHERE false` });
    await db.sql("INSERT INTO jobs (state, claimed_at) VALUES ('running', now() - interval '3 days')");
    const ids = await enqueueDuringGap({ db, worker }, 0);
    expect((await examine(db))[CODE]).toMatchObject({ status: 'fail', jobs: ids });
  });

  test('is not blamed for jobs that rang no bell or are not due, nor excused by a bystander', async () => {
    const scene = await warmedUp({ rescans: false });
    await (await scene.db.connect({ application_name: 'psql' })).query('LISTEN bell');
    await scene.db.sql("INSERT INTO jobs (run_at) VALUES (now() + '1 hour')");
    await scene.watch.row(2, 'scheduled');
    await scene.worker.idle();
    await scene.watch.session.inspect();
    const silent = await scene.db.connect();
    await silent.query('SET session_replication_role = replica; INSERT INTO jobs DEFAULT VALUES');
    await scene.watch.session.inspect();
    await scene.watch.verdict(3);
    const ids = await enqueueDuringGap(scene, 150);
    expect((await found(scene.watch)).jobs).toEqual(ids);
  });

  test('is caught after a server restart', async () => {
    const cluster = await privateCluster();
    const { db, worker, watch } = await warmedUp({ rescans: false }, { cluster });
    await worker.cut();
    await cluster.restart();
    const ids = await db.enqueue(2);
    await worker.restore();
    expect((await found(watch)).jobs).toEqual(ids);
  });

  test('is caught when Doorbell is opened only afterwards, and still once a later job has drained the queue', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { rescans: false });
    await worker.idle();
    const ids = await enqueueDuringGap({ db, worker }, 0);
    const checks = await examine(db);
    expect(checks[CODE]).toMatchObject({ status: 'fail', basis: 'inferred', jobs: ids });
    expect(checks['no-listener']).toMatchObject({ status: 'warn', jobs: ids });

    await db.enqueue();
    await until(() => worker.done.length === 3);
    expect((await examine(db, { watchMs: 0 }))[CODE]).toMatchObject({ status: 'warn', jobs: ids });
  });

  test('is named by why for a job behind the cap, and the count is given as a floor', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { rescans: false });
    await worker.idle();
    await worker.cut();
    await db.enqueue(12_000);
    await worker.restore();
    const watch = await watching(db);
    expect((await found(watch)).summary).toMatch(/^At least [\d,]+ jobs/);
    expect((await explainJob(watch.session, '9000')).wait.cause.code).toBe(CODE);
  });

  test('cannot be seen without the privilege, and the grant is named', async () => {
    const db = await ringingQueue();
    const role = await db.createRole('GRANT SELECT ON jobs TO %ROLE%');
    const worker = await startWorker(db, { rescans: false, name: 'mailer' });
    await worker.idle();
    expect((await examine(role, { watchMs: 0 }))[CODE]).toMatchObject({
      status: 'unknown',
      remedy: expect.stringContaining('GRANT'),
    });
    const watch = await watching(role, { workers: [`pid=${worker.pid}`] });
    expect(watch.session.diagnosis.workers.connected).toMatchObject([{ grounds: 'marked' }]);
  });
});

describe('a correct worker draws no finding', () => {
  test.each([
    ['named, after a gap of seconds', 3000, { name: 'mailer' }],
    ['unnamed, after a short gap', 150, {}],
  ])('%s', async (_, gapMs, options) => {
    const scene = await warmedUp(options);
    await enqueueDuringGap(scene, gapMs);
    expect((await expectNoAccusation(scene.watch))[CODE].status).toBe('pass');
  });

  test('when it is busy with a long job right through its gap', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { jobMs: 60_000 });
    const watch = await watching(db, DEFAULT_RHYTHM);
    await db.enqueue();
    await watch.row(1, 'running');
    const ids = await enqueueDuringGap({ db, worker }, 150);
    const checks = await expectNoAccusation(watch);
    expect(checks['workers-busy']).toMatchObject({ status: 'warn', jobs: ids });
  });

  test.each([
    ['one job of its last batch', CLAIM.replace('id = (', 'id IN (').replace('LIMIT 1', 'LIMIT 2'), 2],
    [
      'a job that it deleted as it claimed it',
      'DELETE FROM jobs WHERE id = (SELECT id FROM jobs LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id',
      1,
    ],
  ])('when it is busy with %s', async (_, claim, batch) => {
    const db = await ringingQueue();
    await db.enqueue(batch);
    const watch = await watching(db, DEFAULT_RHYTHM);
    const worker = await startWorker(db, { claim, jobMs: 60_000 });
    await until(async () => (await db.sql("SELECT FROM jobs WHERE state = 'ready'")).length === 0);
    await db.sql("UPDATE jobs SET state = 'done' WHERE id = 2");
    await until(() => watch.session.diagnosis.workers.connected.length > 0);
    await watch.session.inspect();
    const ids = await enqueueDuringGap({ db, worker }, 150);
    expect((await expectNoAccusation(watch))[CODE]).toMatchObject({ status: 'unknown', jobs: ids });
  });

  test('when the jobs that it rescans are not its own', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, {
      claim: CLAIM.replace("state = 'ready'", "state = 'ready' AND body = 'mine'"),
    });
    const watch = await watching(db, DEFAULT_RHYTHM);
    await enqueueDuringGap({ db, worker }, 150);
    await expectNoAccusation(watch);
  });
});
