import { runOnce } from 'graphile-worker';
import { expect, onTestFinished, test } from 'vitest';
import { cutListener, graphileQueue, listening, watchingLibrary } from '../../../support/real-libraries.ts';
import { until } from '../../../support/until.ts';

const NAME = 'graphile-worker';
const inMs = (ms) => new Date(Date.now() + ms);

test.each(['graphile_worker', 'My Jobs'])(
  'in schema %s, the claimable rows are those a worker takes',
  async (schema) => {
    const { db, utils, options } = await graphileQueue(schema);
    const add = async (task, spec = {}) => (await utils.addJob(task, { n: 1 }, spec)).id;
    const running = await add('slow', { queueName: 'serial' });
    const failed = await add('broken', { maxAttempts: 1 });
    await runOnce(options, { broken: () => Promise.reject(new Error('boom')) });
    let finish;
    const slow = runOnce(options, { slow: () => new Promise((resolve) => (finish = resolve)) });
    await until(() => finish);
    onTestFinished(() => finish());
    const behind = await add('mail', { queueName: 'serial' });
    const later = await add('mail', { runAt: inMs(3_600_000), flags: ['slow'] });
    const free = [await add('mail'), await add('mail', { queueName: 'other', priority: -1 })];

    const { row, fieldsOf, held, claimable, ledger } = await watchingLibrary(db, NAME);
    await row(running, 'running');
    expect(await fieldsOf(running)).toMatchObject({ queue: 'serial', task: 'slow', attempts: 1 });
    await row(failed, 'failed');
    expect((await fieldsOf(failed)).error).toBe('boom');
    expect((await row(later, 'scheduled')).fact).toMatchObject({
      queue: 'mail',
      traits: { task: 'mail', priority: '0', flags: '{"slow": true}' },
    });
    await held(behind, /named queue/);
    expect(ledger.profile.library.caveat).toBeUndefined();

    const taken = [];
    const drain = () => runOnce(options, { mail: (_, { job }) => void taken.push(job.id) });
    expect(claimable()).toEqual(free);
    await drain();
    expect(taken.splice(0).sort()).toEqual(free);

    finish();
    await slow;
    await expect.poll(claimable).toEqual([behind]);
    await drain();
    expect(taken).toEqual([behind]);
  },
);

test('a healthy worker is accused of nothing: plain, delayed and retried jobs, and a listener cut', async () => {
  const { db, utils, work } = await graphileQueue();
  const done = [];
  await work({
    mail({ flaky }, { job }) {
      if (flaky && job.attempts === 1) throw new Error('once');
      done.push(job.id);
    },
  });
  const { accusations } = await watchingLibrary(db, NAME);
  await utils.addJob('mail', {});
  await utils.addJob('mail', { flaky: true });
  for (const ms of [200, 1_500]) await utils.addJob('mail', {}, { runAt: inMs(ms) });
  await until(() => done.length === 4);
  await cutListener(db);
  await utils.addJob('mail', {});
  await listening(db);
  await until(() => done.length === 5);
  expect(await accusations()).toEqual([]);
});

test('add_job is covered, a due time is silent by design, and only a plain INSERT is no-hint', async () => {
  const { db, utils } = await graphileQueue();
  const { verdict } = await watchingLibrary(db, NAME);
  const rung = await utils.addJob('mail', {});
  expect((await verdict(rung.id)).wake).toBe('covered');
  const delayed = await utils.addJob('mail', {}, { runAt: inMs(1_500) });
  expect((await verdict(delayed.id)).wake).toBe('silent-by-design');
  const [{ id }] = await db.sql('INSERT INTO graphile_worker._private_jobs (task_id) VALUES (1) RETURNING id');
  expect((await verdict(id)).wake).toBe('no-hint');
});

test("the stepper fails, retries and completes a job through the library's functions", async () => {
  const { db, utils } = await graphileQueue('work');
  const { id } = await utils.addJob('mail', {});
  const { step, row } = await watchingLibrary(db, NAME);
  const succeed = async (...lines) => {
    for (const record of await step(...lines)) expect(record).toMatchObject({ outcome: 'ok' });
  };
  await succeed('A claim', 'A fail', 'A commit');
  await row(id, 'failed');
  await succeed(`A retry ${id}`, 'A commit');
  await row(id, 'ready');
  await succeed('A claim', 'A complete', 'A commit');
  expect(await db.sql('SELECT FROM work.jobs')).toEqual([]);
});

test('a migration that the profile does not know is reported', async () => {
  const { db } = await graphileQueue();
  await db.sql('INSERT INTO graphile_worker.migrations (id) VALUES (21)');
  expect((await watchingLibrary(db, NAME)).ledger.profile.library.caveat).toContain('21');
});

test('with no worker, a job that has outwaited the poll is reported, and so is a plain INSERT', async () => {
  const { db, utils } = await graphileQueue();
  const { id } = await utils.addJob('mail', {}, { runAt: inMs(700) });
  const { waited, accusations } = await watchingLibrary(db, NAME);
  await db.sql('INSERT INTO graphile_worker._private_jobs (task_id) VALUES (1)');
  await waited(id, 8_500);
  const said = (await accusations()).join('\n');
  expect(said).toMatch(/no-listener: mail: job 1 has waited/);
  expect(said).toMatch(/trigger-missing: mail: job 2 /);
});
