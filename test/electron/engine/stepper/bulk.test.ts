import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { RINGING_JOBS, ringingQueue, startWorker } from '../../../support/fixture.ts';
import { bossQueue, watchingLibrary } from '../../../support/real-libraries.ts';
import { relayTo } from '../../../support/relay.ts';
import { stepping } from '../../../support/stepping.ts';
import { until } from '../../../support/until.ts';

async function failedJobs(amount, more = '') {
  const db = await ringingQueue(undefined, `${RINGING_JOBS}; ${more}`);
  await db.sql(
    "INSERT INTO jobs (state, body) SELECT 'failed', CASE n % 2 WHEN 0 THEN 'even' END FROM generate_series(1, $1) n",
    [amount],
  );
  const states = async () =>
    Object.fromEntries((await db.sql('SELECT state, count(*)::int FROM jobs GROUP BY 1')).map(Object.values));
  const watch = await stepping(db);
  return { ...watch, db, states, bulk: watch.stepper.bulk };
}

test('10,000 failed jobs are retried in one confirmed action, in bounded batches, and no others', async () => {
  const { db, bulk, stepper, states } = await failedJobs(10_000);
  await db.sql("INSERT INTO jobs (state) VALUES ('cancelled'), ('done')");
  const plan = await bulk.plan({ action: 'retry', filter: {} });
  expect(plan).toMatchObject({ count: 10_000, jobs: ['1', '2', '3', '4', '5'], leftAlone: [] });
  expect(plan.sql.join()).toMatch(/^UPDATE.*pg_notify/s);
  await db.sql("INSERT INTO jobs (state) VALUES ('failed')");

  const progress = [];
  stepper.subscribe(() => bulk.progress && progress.push(bulk.progress.done));
  expect(await bulk.run(plan.id)).toMatchObject({ changed: 10_000, leftAlone: [], stopped: null });
  expect(await states()).toEqual({ ready: 10_000, failed: 1, cancelled: 1, done: 1 });
  expect(Math.max(...progress.map((done, index) => done - (progress[index - 1] ?? 0)))).toBeLessThanOrEqual(500);
  expect(progress.at(-1)).toBe(10_000);
  await expect(bulk.run(plan.id)).rejects.toThrow('out of date');
}, 300_000);

test('on a distant server, batches do not shrink to one job, and grow again after a slow one', async () => {
  const db = await ringingQueue();
  await db.sql(`INSERT INTO jobs (state) SELECT 'failed' FROM generate_series(1, 60);
    CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(3); RETURN NULL; END $$;
    CREATE TRIGGER slowly AFTER UPDATE ON jobs FOR EACH ROW WHEN (NEW.id = 1) EXECUTE FUNCTION slowly()`);
  const { relay, target } = await relayTo(db);
  const { stepper } = await stepping(db, { stepperTarget: target });
  const plan = await stepper.bulk.plan({ action: 'retry', filter: {} });
  relay.delay(200);
  const progress = new Set();
  stepper.subscribe(() => progress.add(stepper.bulk.progress?.done));
  expect(await stepper.bulk.run(plan.id)).toMatchObject({ changed: 60 });
  expect(progress.size).toBeLessThan(12);
});

test('a filter chooses the jobs, and an idle worker is rung for them', async () => {
  const { db, bulk } = await failedJobs(6);
  const worker = await startWorker(db);
  await worker.idle();
  await bulk.run((await bulk.plan({ action: 'retry', filter: { search: 'even' } })).id);
  await expect.poll(() => worker.done).toEqual(['2', '4', '6']);
});

test('a job that is locked, changed, soft-deleted or refused by the server is left, and the rest go on', async () => {
  const { db, bulk, states } = await failedJobs(
    30,
    "ALTER TABLE jobs ADD deleted_at timestamptz, ADD CONSTRAINT no_seven CHECK (id <> 7 OR state <> 'ready')",
  );
  await db.sql('UPDATE jobs SET deleted_at = now() WHERE id = 9');
  const plan = await bulk.plan({ action: 'retry', filter: { state: 'failed' } });
  await db.sql("UPDATE jobs SET state = 'done' WHERE id = 3");
  const holder = new pg.Client(db.target);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; SELECT FROM jobs WHERE id = 5 FOR UPDATE');

  const { changed, leftAlone } = await bulk.run(plan.id);
  expect(leftAlone).toEqual([
    { count: 2, jobs: ['3', '5'], reason: expect.stringContaining('locked') },
    { count: 1, jobs: ['7'], reason: expect.stringContaining('no_seven') },
    { count: 1, jobs: ['9'], reason: expect.stringContaining('cancelled') },
  ]);
  expect([changed, await states()]).toEqual([26, { ready: 26, failed: 3, done: 1 }]);
});

test('it gives up when the server refuses job after job', async () => {
  const { bulk } = await failedJobs(100, "ALTER TABLE jobs ADD CHECK (state <> 'ready')");
  const result = await bulk.run((await bulk.plan({ action: 'retry' })).id);
  expect(result).toMatchObject({ changed: 0, stopped: 'The server refused 20 jobs, with 80 jobs to go.' });
});

test('unarmed it only counts, and disarming stops it with a true account', async () => {
  const { bulk, stepper, states } = await failedJobs(2_000);
  await stepper.arm(false);
  const plan = await bulk.plan({ action: 'retry' });
  await expect(bulk.run(plan.id)).rejects.toThrow('not armed');
  await stepper.arm(true);
  const stop = stepper.subscribe(() => {
    if (!bulk.progress?.done) return;
    stop();
    void stepper.arm(false);
  });
  const { changed, stopped } = await bulk.run(plan.id);
  expect([changed, stopped]).toEqual([10, expect.stringContaining('1,990 jobs to go')]);
  expect(await states()).toEqual({ ready: 10, failed: 1_990 });
});

test('a young running job is never released in bulk, even by name, unless it is running too long', async () => {
  const db = await ringingQueue();
  await db.sql(`INSERT INTO jobs (state, claimed_at)
    SELECT 'running', now() - age FROM unnest('{3 days, 5 minutes, 5 minutes, 0}'::interval[]) age`);
  const { stepper } = await stepping(db);
  stepper.noteFindings([{ code: 'running-too-long', jobs: ['3', '4'] }]);
  const plan = await stepper.bulk.plan({ action: 'release', jobs: ['1', '2', '3', '4', '99'] });
  expect(plan).toMatchObject({ jobs: ['1', '3'], leftAlone: [{ jobs: ['2', '4'] }, { jobs: ['99'] }] });
  await stepper.bulk.run(plan.id);
  expect(await db.sql("SELECT id FROM jobs WHERE state = 'running' ORDER BY id")).toEqual([{ id: '2' }, { id: '4' }]);
});

test('a queue whose payload cannot be repeated is not rung, and the plan says so', async () => {
  const db = await ringingQueue(undefined, RINGING_JOBS.replace("'bell', ''", "'bell', row_to_json(NEW)::text"));
  await db.sql("INSERT INTO jobs (state) VALUES ('failed')");
  const { sql, ringing } = await (await stepping(db)).stepper.bulk.plan({ action: 'retry' });
  expect([sql.join().includes('pg_notify'), ringing]).toEqual([false, expect.stringContaining('Nothing will be rung')]);
});

test('a queue that its producers ring is rung once its hints have been heard to be empty', async () => {
  const { db, bulk, ledger } = await failedJobs(1, 'DROP TRIGGER ring ON jobs');
  const ringing = async () => (await bulk.plan({ action: 'retry' })).ringing;
  expect(await ringing()).toContain('Nothing will be rung');
  await db.sql('NOTIFY bell');
  await until(() => ledger.totals.hints === 1);
  expect(await ringing()).toContain('rings the channel bell');
});

test('on pg-boss, one queue is cancelled and retried, and rung by its name', async () => {
  const { db, boss } = await bossQueue();
  for (const name of ['mail', 'pdf']) {
    await boss.createQueue(name);
    await boss.insert(name, [{}, {}, { startAfter: '1 day' }]);
  }
  const { stepper, changes } = await watchingLibrary(db, 'pg-boss');
  await stepper.arm(true);
  const { bulk } = stepper;
  const act = async (action, filter) => (await bulk.run((await bulk.plan({ action, filter })).id)).changed;
  expect(await act('cancel', { queue: 'mail' })).toBe(3);
  expect(await act('retry', {})).toBe(0);
  expect(await act('retry', { state: 'cancelled' })).toBe(3);
  await until(() => changes('hint').length > 0);
  expect(changes('hint').map(({ payload }) => payload)).toEqual(['mail']);
  expect(await boss.fetch('mail', { batchSize: 9 })).toHaveLength(2);
});
