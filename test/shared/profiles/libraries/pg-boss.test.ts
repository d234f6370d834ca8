import { getConstructionPlans, getRollbackPlans } from 'pg-boss';
import { expect, test } from 'vitest';
import { createDatabase } from '../../../support/database.ts';
import { bossQueue, cutListener, listening, watchingLibrary } from '../../../support/real-libraries.ts';
import { until } from '../../../support/until.ts';

const NAME = 'pg-boss';

test('across each gate, the claimable rows are those that fetch takes', async () => {
  const { db, boss } = await bossQueue({ schema: 'work' });
  const queues = {
    plain: {},
    paused: { partition: true },
    single: { policy: 'singleton' },
    stately: { policy: 'stately' },
    fifo: { policy: 'key_strict_fifo' },
  };
  for (const [name, options] of Object.entries(queues)) await boss.createQueue(name, options);
  const send = (queue, options = {}) => boss.send(queue, { n: 1 }, options);
  const start = async (queue, options) => {
    const id = await send(queue, options);
    await boss.fetch(queue);
    return id;
  };
  const [done, cancelled, retried] = [await start('plain'), await start('plain'), await start('plain')];
  await boss.complete('plain', done);
  await boss.cancel('plain', cancelled);
  await boss.fail('plain', retried, new Error('boom'));
  const failed = await start('fifo', { singletonKey: 'a', retryLimit: 0 });
  await boss.fail('fifo', failed);
  const active = await start('single');
  await start('stately', { singletonKey: 'a' });
  await boss.pauseQueue('paused');
  const { parent, child } = await boss.flow([
    { ref: 'parent', name: 'plain' },
    { ref: 'child', name: 'plain', dependsOn: ['parent'] },
  ]);
  const later = await send('plain', { startAfter: 3_600, group: { id: 'acme' } });
  const free = [retried, parent];
  for (const queue of ['single', 'stately', 'fifo']) free.push(await send(queue, { singletonKey: 'b' }));
  const gated = [
    [await send('paused'), /paused/],
    [await send('single'), /one job with this key/],
    [await send('stately', { singletonKey: 'a' }), /one job with this key/],
    [await send('fifo', { singletonKey: 'a' }), /active, retrying or failed/],
    [await send('fifo', { singletonKey: 'b', priority: 9 }), /ahead/],
    [child, /other jobs/],
  ];

  const { row, fieldsOf, held, claimable, ledger } = await watchingLibrary(db, NAME);
  const drain = async () => {
    const batches = await Promise.all(Object.keys(queues).map((queue) => boss.fetch(queue, { batchSize: 50 })));
    return batches.flatMap((jobs) => jobs.map(({ id }) => id)).sort();
  };
  expect(ledger.profile.library.caveat).toBeUndefined();
  expect(await fieldsOf(retried)).toMatchObject({ status: 'retry', queue: 'plain', attempts: 1, error: 'boom' });
  expect((await row(active, 'running')).fact.leaseUntil).toBeGreaterThan(Date.now());
  expect((await row(later, 'scheduled')).fact.traits).toEqual({ task: 'plain', priority: '0', group_id: 'acme' });
  for (const [id, reason] of gated) await held(id, reason);
  expect(claimable()).toEqual(free.sort());
  expect(await drain()).toEqual(free);

  await boss.resumeQueue('paused');
  await boss.complete('single', active);
  const freed = [gated[0][0], gated[1][0]].sort();
  await expect.poll(claimable).toEqual(freed);
  expect(await drain()).toEqual(freed);
  await row(active, 'done');
});

test.each(['pgboss', 'MixedCase', '"My Jobs"', '"quoted"'])('a send is heard in schema %s', async (schema) => {
  const { db, boss } = await bossQueue({ schema });
  await boss.createQueue('loud', { notify: true });
  await boss.createQueue('quiet');
  const { verdict } = await watchingLibrary(db, NAME);
  expect((await verdict(await boss.send('quiet'))).wake).toBe('silent-by-design');
  expect((await verdict(await boss.send('loud'))).wake).toBe('covered');
});

test('a plain INSERT into a queue that rings is no-hint', async () => {
  const { db, boss } = await bossQueue();
  await boss.createQueue('loud', { notify: true });
  const { verdict } = await watchingLibrary(db, NAME);
  const [{ id }] = await db.sql("INSERT INTO pgboss.job (name) VALUES ('loud') RETURNING id");
  expect((await verdict(id)).wake).toBe('no-hint');
});

test('jobs that wait for the 30 s poll are no missed wake, even across a listener cut', async () => {
  const { db, boss } = await bossQueue({ useListenNotify: true });
  for (const queue of ['mail', 'flaky']) await boss.createQueue(queue, { notify: true });
  const done = [];
  await boss.work('mail', async ([job]) => void done.push(job.id));
  await boss.work('flaky', { includeMetadata: true }, async ([job]) => {
    if (job.retryCount === 0) throw new Error('once');
    done.push(job.id);
  });
  const { accusations, waited, ledger } = await watchingLibrary(db, NAME);
  await boss.send('mail');
  await until(() => done.length === 1);
  const slow = [await boss.send('flaky'), await boss.send('mail', {}, { startAfter: 1 })];
  for (const id of slow) await waited(id, 8_000);
  expect(slow.map((id) => ledger.rows.get(id).verdict.wake)).not.toContain('no-hint');
  expect(await accusations()).toEqual([]);

  await cutListener(db);
  const inGap = await boss.send('mail', {}, { priority: 1 });
  await listening(db);
  await until(() => done.includes(inGap) && done.includes(slow[0]), 90_000);
  expect(await accusations()).toEqual([]);
});

test('a batch rings once, and its remainder waits for the poll without an accusation', async () => {
  const { db, boss } = await bossQueue({ useListenNotify: true });
  await boss.createQueue('mail', { notify: true });
  const done = [];
  await boss.work('mail', async ([job]) => void done.push(job.id));
  const { accusations, waited } = await watchingLibrary(db, NAME);
  const ids = [0, 1, 2].map((priority) => ({ id: crypto.randomUUID(), priority }));
  await boss.insert('mail', ids);
  await until(() => done.length > 0);
  await waited(ids[0].id, 5_000);
  expect(await accusations()).toEqual([]);
});

test('a worker that only polls, as by default, is accused of nothing', async () => {
  const { db, boss } = await bossQueue();
  await boss.createQueue('mail');
  const done = [];
  await boss.work('mail', { pollingIntervalSeconds: 1 }, async ([job]) => void done.push(job.id));
  const { accusations } = await watchingLibrary(db, NAME);
  for (let round = 0; round < 7; round++) {
    const id = await boss.send('mail');
    // Arriving at different points between two polls shows their rhythm.
    await until(() => done.includes(id));
    await db.sql('SELECT pg_sleep($1)', [(round % 3) * 0.3]);
  }
  expect(await accusations()).toEqual([]);
});

test.each([47, 45, 38, 32, 31, 29, 25])(
  "schema %i, reached by the library's own rollbacks, is read",
  async (version) => {
    const db = await createDatabase();
    await db.sql(getConstructionPlans('pgboss'));
    for (let from = 48; from > version; from--) await db.sql(getRollbackPlans('pgboss', from));
    await db.sql(`SELECT pgboss.create_queue('mail', '{"policy": "standard"}')`);
    const [due, later] = await db.sql(
      "INSERT INTO pgboss.job (name, start_after) VALUES ('mail', now()), ('mail', now() + '1 hour') RETURNING id",
    );
    const { ledger, row, claimable } = await watchingLibrary(db, NAME);
    await row(later.id, 'scheduled');
    expect(claimable()).toEqual([due.id]);
    expect(ledger.profile.library.caveat).toBeUndefined();
    expect(ledger.listener.channels).toHaveLength(version >= 32 ? 1 : 0);
  },
);

test('a newer schema is reported, and nothing is written to it', async () => {
  const { db, boss } = await bossQueue();
  await boss.createQueue('mail');
  await boss.send('mail');
  await db.sql('UPDATE pgboss.version SET version = 49');
  const { ledger, step } = await watchingLibrary(db, NAME);
  expect(ledger.profile.library.caveat).toContain('49');
  expect(await step('A claim')).toMatchObject([{ outcome: 'refused', message: expect.stringContaining('49') }]);
});

test('among many finished jobs, a new one is followed to its end and no index is asked for', async () => {
  const { db, boss } = await bossQueue();
  await boss.createQueue('mail', { notify: true });
  await db.sql(`INSERT INTO pgboss.job (name, state, completed_on) SELECT 'mail', 'completed', now() FROM generate_series(1, 30000);
    ANALYZE`);
  const { row, verdict, accusations } = await watchingLibrary(db, NAME);
  const id = await boss.send('mail');
  expect((await verdict(id)).wake).toBe('covered');
  await boss.fetch('mail');
  await boss.complete('mail', id);
  await row(id, 'done');
  expect(await accusations()).toEqual([]);
});
