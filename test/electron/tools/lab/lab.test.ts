import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../../../electron/engine/session/session.ts';
import { Lab } from '../../../../electron/tools/lab/lab.ts';
import { LAB_ACTIONS } from '../../../../shared/contract/lab.ts';
import { UserError } from '../../../../shared/user-error.ts';
import { until } from '../../../support/until.ts';

async function connect(target) {
  const client = new pg.Client(target).on('error', () => {});
  await client.connect();
  return client;
}

async function openLab() {
  const lab = await Lab.start();
  onTestFinished(() => lab.stop());
  const client = await connect(lab.sessionOptions.target);
  const sql = async (text) => (await client.query(text)).rows;
  const heard: string[] = [];
  client.on('notification', ({ payload }) => heard.push(payload));
  await sql('LISTEN til_jobs');
  return {
    lab,
    sql,
    async act(...actions) {
      for (const action of actions) await lab.act(action);
    },
    statuses: async () => (await sql('SELECT status FROM jobs ORDER BY id')).map(({ status }) => status),
    /** Hints arrive in commit order, so all earlier ones are in once ours is. */
    async takeHints() {
      await sql("NOTIFY til_jobs, 'fence'");
      await until(() => heard.includes('fence'));
      return heard.splice(0).slice(0, -1);
    },
    /** When the worker last sent a claim, once that claim has ended. */
    lastClaim: () =>
      until(async () => {
        const [claim] = await sql(`SELECT query_start::text FROM pg_stat_activity
          WHERE application_name = 'lab-worker' AND state = 'idle' AND query LIKE '%SKIP LOCKED%'`);
        return claim?.query_start;
      }),
  };
}

test('each producer action commits the rows and sends the hints that it reports', async () => {
  const { lab, sql, takeHints } = await openLab();
  for (const [action, jobs, hints] of [
    ['enqueue', ['1'], ['1']],
    ['enqueue-three', ['2', '3', '4'], ['']],
    ['roll-back', [], []],
    ['ring', [], ['6']],
    ['enqueue-silently', ['7'], []],
  ] as const) {
    await lab.act(action);
    expect(lab.status.last).toMatchObject({ action, jobs });
    expect(await takeHints(), action).toEqual(hints);
  }
  const rows = await sql('SELECT id, status, payload::text FROM jobs ORDER BY id');
  expect(rows.map(({ id, status }) => `${id} ${status}`)).toEqual([1, 2, 3, 4, 7].map((id) => `${id} pending`));
  expect(rows[0].payload).toContain('9007199254740993');
});

test('the SQL on show does what the action did', async () => {
  const { lab, sql, statuses, takeHints } = await openLab();
  await lab.act('enqueue-three');
  await sql(lab.status.last.sql);
  expect(await statuses()).toHaveLength(6);
  expect(await takeHints()).toEqual(['', '']);
});

test("cutting Doorbell's listener touches no other connection", async () => {
  const { lab, act, takeHints } = await openLab();
  const { listenerTarget } = lab.sessionOptions;
  const listener = await connect(listenerTarget);
  await act('start-worker', 'cut-listener', 'enqueue');

  await expect(listener.query('SELECT 1')).rejects.toThrow();
  await expect(connect(listenerTarget)).rejects.toThrow();
  expect(await takeHints()).toEqual(['1']);
  await until(() => lab.status.worker.jobsDone === 1);
  expect(lab.status).toMatchObject({ listenerCut: true, worker: { state: 'listening', cut: false } });

  await act('restore-listener');
  expect((await (await connect(listenerTarget)).query('SELECT id FROM jobs')).rows).toEqual([{ id: '1' }]);
  expect(lab.status.listenerCut).toBe(false);
});

test('the worker drains at start, even a forgetful one, and then on each hint', async () => {
  const { lab, act, sql } = await openLab();
  await act('enqueue-silently', 'worker-forgets', 'start-worker');
  await until(() => lab.status.worker.jobsDone === 1);
  await act('enqueue-three');
  await until(() => lab.status.worker.jobsDone === 4);
  expect(await sql("SELECT id FROM jobs WHERE status = 'done' AND finished_at > claimed_at")).toHaveLength(4);
});

test('a worker that rescans runs the job that it never heard of', async () => {
  const { lab, act, statuses, lastClaim } = await openLab();
  await act('start-worker');
  await lastClaim();
  await act('cut-worker', 'enqueue');
  expect(lab.status.worker).toMatchObject({ state: 'reconnecting', cut: true });
  expect(await statuses()).toEqual(['pending']);

  await act('restore-worker');
  await until(() => lab.status.worker.jobsDone === 1);
  expect(await statuses()).toEqual(['done']);
});

test('a worker that forgets to rescan strands that job until another hint comes', async () => {
  const { lab, act, statuses, lastClaim } = await openLab();
  await act('worker-forgets', 'start-worker');
  const beforeGap = await lastClaim();
  await act('cut-worker', 'enqueue', 'restore-worker');
  // A second reconnect shows that the worker is past the point where it would have looked.
  await act('cut-worker', 'restore-worker');
  expect(lab.status.worker.state).toBe('listening');
  expect(await lastClaim()).toBe(beforeGap);
  expect(await statuses()).toEqual(['pending']);

  await act('ring');
  await until(() => lab.status.worker.jobsDone === 1);
});

test('cutting the forgetful worker commits one job, unless the user has, and ends by itself', async () => {
  const { lab, act, statuses, lastClaim } = await openLab();
  await act('worker-forgets', 'start-worker');
  await lastClaim();
  await act('cut-worker');
  await until(() => lab.status.worker.state === 'listening');
  expect(await statuses()).toEqual(['pending']);

  await act('cut-worker', 'enqueue');
  await until(() => lab.status.worker.state === 'listening');
  expect(await statuses()).toEqual(['pending', 'pending']);
});

test('a stopped worker leaves no job running and no connection, and can start again', async () => {
  const { lab, act, sql, statuses } = await openLab();
  await act('enqueue-three', 'start-worker');
  await until(async () => (await statuses())[0] !== 'pending');
  await act('stop-worker');
  expect(await statuses()).not.toContain('running');
  await until(async () => !(await sql("SELECT FROM pg_stat_activity WHERE application_name = 'lab-worker'")).length);

  await act('cut-worker', 'start-worker');
  expect(lab.status.worker.state).toBe('reconnecting');
  await act('restore-worker');
  await until(() => lab.status.worker.jobsDone === 3);
});

test("the busy queue's worker takes its own jobs only, and leaves none behind when it stops", async () => {
  const { act, sql } = await openLab();
  await act('enqueue', 'start-busy-queue');
  await until(async () => (await sql("SELECT FROM jobs WHERE queue = 'metrics'")).length >= 3);
  await act('stop-busy-queue');
  expect(await sql('SELECT DISTINCT queue, status FROM jobs ORDER BY queue')).toEqual([
    { queue: 'default', status: 'pending' },
    { queue: 'metrics', status: 'done' },
  ]);
});

test('the missed wake is named beside the busy queue, and its worker with it', async () => {
  const { lab, act, sql } = await openLab();
  const session = new Session(lab.sessionOptions);
  onTestFinished(() => session.close());
  await session.start();
  await act('start-busy-queue', 'start-worker', 'worker-forgets', 'cut-worker');
  const { id } = await until(async () => (await sql("SELECT id FROM jobs WHERE queue = 'default'"))[0]);
  const { waits } = session.diagnosis;
  await expect
    .poll(() => waits.waitOf(id)?.cause)
    .toMatchObject({ code: 'missed-in-worker-gap', worker: { name: 'lab-worker' } });
  expect(waits.queues.find(({ queue }) => queue === 'metrics')).toMatchObject({ openIncident: null });
});

test('actions asked for at once run in order, and each is announced', async () => {
  const { lab } = await openLab();
  const announced = new Set();
  const unsubscribe = lab.onChange(({ last }) => announced.add(last));
  // A tap needs a session, which this lab lacks.
  const actions = LAB_ACTIONS.filter((action) => action !== 'start-tapped-worker');
  await Promise.all(actions.map((action) => lab.act(action)));
  unsubscribe();
  await lab.act('ring');
  expect([...announced].map(({ action }) => action)).toEqual(actions);
});

test('a stopped lab is gone, and says so', async () => {
  const { lab, act } = await openLab();
  await act('start-worker', 'enqueue');
  await lab.stop();
  await expect(connect(lab.sessionOptions.target)).rejects.toThrow('ECONNREFUSED');
  await expect(lab.act('enqueue')).rejects.toThrow('The lab has stopped');
});

test('without server binaries the lab names the install command', async () => {
  vi.stubEnv('DOORBELL_PG_BIN', import.meta.dirname);
  onTestFinished(() => void vi.unstubAllEnvs());
  const error = await Lab.start().catch((reason) => reason);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(/DOORBELL_PG_BIN .* install them with: .*postgresql/i);
});
