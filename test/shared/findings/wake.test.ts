import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { byCode, examine, ringingQueue, startWorker } from '../../support/fixture.ts';
import { relayTo } from '../../support/relay.ts';
import { watching } from '../../support/session.ts';
import { until } from '../../support/until.ts';

const finding = (watch, code) => until(() => watch.changes('finding').find((found) => found.code === code));
const troubles = (checks) => Object.values(checks).filter(({ status }) => status === 'warn' || status === 'fail');
const codes = (checks) => troubles(checks).map(({ code }) => code);

/** Arrivals at uneven moments, as from real users. */
async function trickle(db, jobs, aboutMs) {
  for (let job = 0; job < jobs; job++) {
    await pause(aboutMs + ((job * 137) % aboutMs));
    await db.enqueue();
  }
}

test('no-listener: jobs wait and nobody is seen listening; a worker clears it', async () => {
  const db = await ringingQueue();
  const ids = await db.enqueue(2);
  const checks = await examine(db, { watchMs: 1200 });
  expect(checks['no-listener']).toMatchObject({ status: 'warn', basis: 'inferred', jobs: ids });
  expect(checks['missed-in-worker-gap'].status).toBe('unknown');
  await (await startWorker(db)).idle();
  expect((await examine(db, { watchMs: 0 }))['no-listener'].status).toBe('pass');
});

test.each([
  [false, ['one-claim-per-hint']],
  [true, []],
])('one-claim-per-hint: a worker that drains (%s) draws %j', async (drains, expected) => {
  const db = await ringingQueue();
  const worker = await startWorker(db, { drains });
  await worker.idle();
  const ids = await db.enqueue(10);
  await until(() => worker.done.length > 0);
  const checks = await examine(db);
  expect(codes(checks)).toEqual(expected);
  expect(checks['one-claim-per-hint'].jobs).toEqual(drains ? [] : ids.slice(1));
});

test.each([
  [false, ['hint-ignored']],
  [true, []],
])(
  'hint-ignored: a worker that remembers a hint during its empty claim (%s) draws %j',
  async (remembersHints, expected) => {
    const db = await ringingQueue();
    const slow = await relayTo(db);
    const worker = await startWorker(db, { remembersHints, claimTarget: slow.target });
    await worker.idle();
    const watch = await watching(db);
    const lastClaim = async () =>
      (
        await db.sql(
          "SELECT query_start::text, state FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'UPDATE%'",
        )
      )[0];
    const before = await lastClaim();
    slow.relay.delay(1000);
    await db.sql('NOTIFY bell');
    await until(async () => {
      const claim = await lastClaim();
      return claim.query_start !== before.query_start && claim.state === 'idle';
    });
    slow.relay.blackHole();
    const ids = await db.enqueue();
    await until(() => worker.wakes === 3);
    slow.relay.restore();
    await watch.session.doctor(3000);
    await until(() => watch.changes('finding').length >= expected.length);
    expect(watch.changes('finding')).toMatchObject(expected.map((code) => ({ code, jobs: ids })));
  },
);

test.each([
  [undefined, ['scheduled-silent']],
  [200, []],
])(
  'scheduled-silent: a delayed job with a poll of %s ms draws %j, and never a missed wake',
  async (pollMs, expected) => {
    const db = await ringingQueue();
    await startWorker(db, { pollMs });
    await db.sql("INSERT INTO jobs (run_at) VALUES (now() + '1 s')");
    expect(codes(await examine(db))).toEqual(expected);
  },
);

test.each([
  [1000, ['workers-busy']],
  [0, []],
])('workers-busy: jobs of %i ms draw %j', async (jobMs, expected) => {
  const db = await ringingQueue();
  const worker = await startWorker(db, { jobMs });
  await db.enqueue();
  await db.enqueue();
  await until(() => worker.done.length === 2);
  expect(codes(await examine(db, { watchMs: 0 }))).toEqual(expected);
});

// The rule allows a beat to slip by an eighth of the interval, and a busy machine would slip a faster poll by more.
test.each([
  [{ listens: false, pollMs: 1_200 }, 'warn', 870],
  [{ pollMs: 1_200 }, 'pass', 870],
  [{ jobMs: 500 }, 'pass', 290],
])('poll-only: for the worker %j it is %s', async (options, status, aboutMs) => {
  const db = await ringingQueue();
  const worker = await startWorker(db, options);
  await trickle(db, 9, aboutMs);
  await until(() => worker.done.length === 9);
  expect((await examine(db, { watchMs: 0 }))['poll-only'].status).toBe(status);
});

test('slow-producer: a long transaction is the producer’s wait, and a prompt one is not', async () => {
  const db = await ringingQueue();
  await startWorker(db);
  const watch = await watching(db, { rhythm: { reconcileMs: 5000 } });
  await db.enqueue();
  await watch.row(1, 'done');
  expect(byCode(await watch.session.doctor(0))['slow-producer'].status).toBe('pass');
  await db.sql('BEGIN; INSERT INTO jobs DEFAULT VALUES; SELECT pg_sleep(1.5); COMMIT');
  expect(await finding(watch, 'slow-producer')).toMatchObject({ jobs: ['2'] });
  expect(watch.changes('finding')).toHaveLength(1);
});

test('hint-before-row: a NOTIFY before the commit is found, and one after it is not', async () => {
  const db = await ringingQueue();
  await db.sql('DROP TRIGGER ring ON jobs');
  await startWorker(db);
  const watch = await watching(db);
  await db.enqueue();
  await db.sql('NOTIFY bell');
  await watch.row(1, 'done');
  expect(byCode(await watch.session.doctor(0))['hint-before-row'].status).toBe('pass');

  const producer = await db.connect();
  await producer.query('BEGIN; INSERT INTO jobs DEFAULT VALUES; SELECT pg_sleep(0.3)');
  await db.sql('NOTIFY bell');
  await until(() => watch.ledger.hints.at(1)?.outcome === 'nothing-found');
  await producer.query('COMMIT');
  expect(await finding(watch, 'hint-before-row')).toMatchObject({ jobs: ['2'] });
});

test('workers-busy: with no finish time in the table, it is seen live and unknown afterwards', async () => {
  const db = await ringingQueue();
  await db.sql('ALTER TABLE jobs DROP finished_at');
  await startWorker(db, { jobMs: 1000, finish: "UPDATE jobs SET state = 'done' WHERE id = $1" });
  const watch = await watching(db);
  await db.enqueue();
  await db.enqueue();
  await watch.row(2, 'done');
  expect(byCode(await watch.session.doctor(0))['workers-busy']).toMatchObject({ status: 'warn', jobs: ['2'] });
  expect((await examine(db, { watchMs: 0 }))['workers-busy'].status).toBe('unknown');
});
