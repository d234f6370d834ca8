import { once } from 'node:events';
import { createConnection, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { diagnose } from '../../../electron/engine/why/doctor.ts';
import { Tap } from '../../../electron/tools/tap/tap.ts';
import { workerLanes } from '../../../shared/view/timeline/lanes.ts';
import { REACTION_MS, RESCAN_MS } from '../../../shared/workers/rescan.ts';
import { onTestFinished } from '../../support/current-test.ts';
import { byCode, CLAIM, RINGING_JOBS, ringingQueue, startWorker } from '../../support/fixture.ts';
import { watching } from '../../support/session.ts';
import { until } from '../../support/until.ts';

const LISTEN = 'LISTEN bell';
const REAP = "UPDATE jobs SET state = 'ready' WHERE state = 'running' AND lease_until < now() RETURNING id";
const FINISH_ALL = "UPDATE jobs SET state = 'done', finished_at = now()";

async function tapped(schema = RINGING_JOBS, route = async ({ target }) => target) {
  const db = await ringingQueue(undefined, schema);
  const watch = await watching(db, { intervals: { sampleMs: 200 } });
  const tap = await Tap.start(watch.session, await route(db));
  onTestFinished(() => tap.close());
  async function connect(...statements) {
    const client = await db.connect({ port: tap.port, application_name: 'mailer' });
    for (const statement of statements) await client.query(statement);
    return client;
  }
  async function cut() {
    tap.fault('cut');
    await until(() => tap.links.every(({ channels }) => channels.length === 0));
  }
  /** What was found live, once the rules for the tap have judged a worker whose time to react is over. */
  async function found() {
    const { diagnosis } = watch.session;
    const overAt = Date.now() + RESCAN_MS + REACTION_MS;
    await until(() => diagnosis.context?.now > overAt);
    expect(byCode(await diagnose(watch.session, 0))).toHaveProperty('no-inspection-after-reconnect');
    return diagnosis.findings.list.map(({ code, basis }) => `${code} ${basis}`);
  }
  const throughTap = { ...db, target: { ...db.target, port: tap.port } };
  return { ...watch, db, tap, connect, cut, found, throughTap };
}

test.concurrent.each([
  [[CLAIM, LISTEN], ['inspected-before-listen observed']],
  [['BEGIN', LISTEN, CLAIM, 'COMMIT'], ['inspected-before-listen observed']],
  [[LISTEN, CLAIM], []],
  [[CLAIM, LISTEN, CLAIM], []],
  [[LISTEN, CLAIM, LISTEN], []],
  [[LISTEN, 'SELECT now()'], []],
])('start-up order %#', async (statements, expected) => {
  const { connect, found } = await tapped();
  await connect(...statements);
  expect(await found()).toEqual(expected);
});

test.concurrent.each([
  ['only listens', [LISTEN], ['no-inspection-after-reconnect observed']],
  ['only drains', [CLAIM], ['no-listen-after-reconnect observed']],
  ['drains and then listens', [CLAIM, LISTEN], ['inspected-before-listen observed']],
  ['listens and then drains', [LISTEN, CLAIM], []],
])('a worker that %s after a reconnect', async (_, statements, expected) => {
  const { connect, cut, found } = await tapped();
  await connect(LISTEN, CLAIM);
  await cut();
  await connect(...statements);
  expect(await found()).toEqual(expected);
});

test.concurrent.each([
  ['its listener comes back and says nothing', [], ['no-listen-after-reconnect observed']],
  ['its pool opens a connection to claim', [CLAIM], []],
  ['its pool opens a connection for other work', ['SELECT count(*) FROM pg_class'], []],
])('a worker with a pool, when %s', async (_, statements, expected) => {
  const { connect, cut, found } = await tapped();
  await connect(LISTEN);
  await connect(CLAIM);
  await cut();
  await connect(...statements);
  expect(await found()).toEqual(expected);
});

test.concurrent('a worker that is busy with a job owes no look after a reconnect', async () => {
  const { db, connect, cut, found } = await tapped();
  await connect(LISTEN);
  await db.enqueue();
  await connect(CLAIM);
  await cut();
  await connect(LISTEN);
  expect(await found()).toEqual([]);
});

test.concurrent.each([
  ['still has its job', 'SELECT 1', []],
  ['has finished its job', FINISH_ALL, ['no-inspection-after-reconnect observed']],
])('of two workers that reconnect, the one that does not look %s', async (_, statement, expected) => {
  const { db, connect, cut, found } = await tapped();
  await db.enqueue();
  await connect(LISTEN, CLAIM, statement);
  await connect(LISTEN, CLAIM);
  await cut();
  await connect(LISTEN, CLAIM);
  await connect(LISTEN);
  expect(await found()).toEqual(expected);
});

test.concurrent('a busy worker is not taken for idle because its reaper found nothing', async () => {
  const { db, session, connect, found } = await tapped();
  await db.enqueue();
  const worker = await connect(LISTEN, CLAIM, 'SELECT pg_sleep(0.1)');
  await worker.query(`${REAP}; SELECT 1`);
  await session.inspect();
  await db.enqueue();
  expect((await found()).filter((finding) => finding.startsWith('hint-ignored'))).toEqual([]);
});

test.concurrent.each([
  ['a namesake that still listens', true, []],
  ['no other listener', false, ['no-listen-after-reconnect observed']],
])('a silent connection after a listener has left, beside %s', async (_, hasSameClient, expected) => {
  const { connect, found } = await tapped();
  const leaving = await connect(LISTEN);
  await connect(...(hasSameClient ? [LISTEN, CLAIM] : [CLAIM]));
  await leaving.end();
  await connect();
  expect(await found()).toEqual(expected);
});

test.concurrent.each([
  ['only its pool is back', 2, []],
  ['one more than its pool is back', 3, ['no-listen-after-reconnect observed']],
])('a worker that lost every connection, when %s', async (_, back, expected) => {
  const { tap, connect, found } = await tapped();
  for (const client of [await connect(LISTEN), await connect(CLAIM), await connect()]) await client.end();
  await until(() => tap.links.length === 0);
  for (let opened = 0; opened < back; opened++) await connect();
  expect(await found()).toEqual(expected);
});

test.concurrent('a worker that works off its backlog before it listens again owes no LISTEN yet', async () => {
  const { db, connect, cut, found } = await tapped();
  await connect(LISTEN, CLAIM);
  await cut();
  await db.enqueue();
  await connect(CLAIM);
  expect(await found()).toEqual([]);
});

const PARTITIONED = `${RINGING_JOBS.replace('lease_until timestamptz)', '$& PARTITION BY HASH (id)')};
  CREATE TABLE shard PARTITION OF jobs FOR VALUES WITH (MODULUS 1, REMAINDER 0)`;
const WITH_FUNCTION = `${RINGING_JOBS}; CREATE FUNCTION take() RETURNS SETOF bigint LANGUAGE sql AS $$ ${CLAIM} $$`;

test.concurrent.each([
  ['a partition', PARTITIONED, CLAIM.replaceAll('jobs', 'shard')],
  ['a function', WITH_FUNCTION, 'SELECT take()'],
])('a look through %s counts', async (_, schema, claim) => {
  const { connect, cut, found } = await tapped(schema);
  await connect(REAP, LISTEN, claim);
  expect(await found()).toEqual([]);
  await cut();
  await connect(LISTEN);
  expect(await found()).toEqual(['no-inspection-after-reconnect observed']);
});

test.concurrent('a listener is recognised when its channel becomes known later', async () => {
  const { session, connect } = await tapped();
  const { workers } = session.diagnosis;
  await connect('LISTEN later', CLAIM);
  await diagnose(session, 0);
  expect(workers.connected).toEqual([]);
  await session.addChannel('later');
  await until(() => workers.connected.length === 1);
  expect(workers.connected[0].detectedBy).toBe('tap');
  expect(workers.connected[0].rescan).toBeNull();
});

test.concurrent('a rescan that is still running counts', async () => {
  const { connect, cut, found } = await tapped();
  await connect(LISTEN, CLAIM);
  await cut();
  (await connect(LISTEN)).query('SELECT pg_sleep(10), (SELECT count(*) FROM jobs)').catch(() => {});
  expect(await found()).toEqual([]);
});

test.concurrent.each([
  ['idles', 0, ['BEGIN', CLAIM], ['listener-in-transaction observed']],
  ['works on a job', 1, ['BEGIN', CLAIM], []],
  ['works on a job that it claimed before', 1, ['BEGIN', CLAIM, 'COMMIT', 'BEGIN', 'SELECT 1'], []],
  ['idles after its last job', 1, [CLAIM, FINISH_ALL, CLAIM, 'BEGIN'], ['listener-in-transaction observed']],
])('a listener that %s inside a transaction', async (_, jobs, statements, expected) => {
  const { db, connect, found } = await tapped();
  await db.enqueue(jobs);
  await connect(LISTEN, ...statements);
  expect(await found()).toEqual(expected);
});

test.concurrent.each([
  [false, ['one-claim-per-hint observed']],
  [true, []],
])('a worker that drains (%s) draws %j', async (drains, expected) => {
  const { db, found, throughTap } = await tapped();
  const worker = await startWorker(throughTap, { drains });
  await worker.idle();
  await db.enqueue(5);
  await until(() => worker.done.length > 0);
  expect(await found()).toEqual(expected);
});

test.concurrent.each([
  ['reaches', ['hint-ignored observed']],
  ['never reaches', []],
])('a hint that %s a worker which then does nothing', async (fate, expected) => {
  const { db, tap, session, connect, found } = await tapped();
  await connect(LISTEN, CLAIM);
  await session.inspect();
  if (fate === 'never reaches') tap.fault('black-hole');
  await db.enqueue();
  expect(await found()).toEqual(expected);
});

test.concurrent('a tapped worker has one observed lane, with gaps shorter than a sample', async () => {
  const { session, connect, cut } = await tapped();
  expect(byCode(await diagnose(session, 0))).not.toHaveProperty('no-listen-after-reconnect');
  await connect(CLAIM);
  for (let round = 0; round < 3; round++) {
    await connect(LISTEN, CLAIM);
    await cut();
  }
  await connect(LISTEN, 'SELECT 1', CLAIM);
  expect(byCode(await diagnose(session, 0))['no-listen-after-reconnect'].status).toBe('pass');
  const { workers, clockOffset: offset } = session.diagnosis;
  const now = Date.now();
  const [lane, ...others] = workerLanes(workers.workers, 3, { from: 0, to: now }, { now, began: 0, offset }).workers;
  expect(others).toEqual([]);
  expect(lane).toMatchObject({ name: 'mailer', basis: 'observed' });
  expect(lane.gaps.map(({ from, to, atMost }) => Math.round(atMost - (to - from)))).toEqual([0, 0, 0]);
  expect(lane.stretches.filter(({ kind }) => kind === 'unsure')).toEqual([]);
});

test.concurrent('a worker that moves to the tap stays one worker', async () => {
  const { db, session, connect } = await tapped();
  const { workers } = session.diagnosis;
  const direct = await db.connect({ application_name: 'mailer' });
  await direct.query(LISTEN);
  await until(() => workers.connected.length === 1);
  await direct.end();
  await until(() => workers.connected.length === 0);
  await connect(LISTEN);
  await until(() => workers.connected.length === 1);
  expect(workers.workers.map(({ listeners }) => listeners.map(({ tap }) => tap !== null))).toEqual([[false, true]]);
});

/** A proxy that gives clients a pid of its own making, as Neon's and RDS Proxy do. */
async function rewritingPids({ target }) {
  const proxy = createServer((client) => {
    const server = createConnection(target.port, target.host);
    for (const [one, other] of [
      [client, server],
      [server, client],
    ])
      one.on('error', () => {}).on('close', () => other.destroy());
    client.pipe(server).on('data', (chunk) => {
      const at = chunk.indexOf('K\0\0\0\x0c');
      if (at >= 0) chunk.writeInt32BE(chunk.readInt32BE(at + 5) + 100_000_000, at + 5);
      client.write(chunk);
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  return { ...target, port: proxy.address().port };
}

test.concurrent('behind a proxy that makes up pids, a worker counts once, and its slow rescan counts', async () => {
  const { session, tap, connect, cut, found } = await tapped(RINGING_JOBS, rewritingPids);
  const { workers } = session.diagnosis;
  await connect(CLAIM);
  await connect(LISTEN);
  await until(() => workers.present.some(({ latest }) => latest.kind === 'listen'));
  await connect(CLAIM);
  await cut();
  await connect(LISTEN);
  (await connect()).query('SELECT pg_sleep(10), (SELECT count(*) FROM jobs)').catch(() => {});
  expect(await found()).toEqual([]);
  expect(tap.links.every(({ pid }) => pid > 100_000_000)).toBe(true);
  expect(workers.workers).toMatchObject([
    { listeners: [{}, { latest: { kind: 'listen' } }], rescan: { outcome: 'pending' } },
  ]);
});

// Connections are put down to a worker by their timing, so these have the thread to themselves.
test.each([
  [false, 'none', ['no-inspection-after-reconnect inferred']],
  [true, 'looked', []],
])(
  'beside a busy queue, an unnamed worker that restarts and rescans (%s) has %s',
  async (rescans, outcome, expected) => {
    const { db, session, tap, found } = await tapped(
      `${RINGING_JOBS}; ALTER TABLE jobs ADD queue text DEFAULT 'default'`,
    );
    const { workers } = session.diagnosis;
    /** Only their starting together ties a pool to its listener, so a pair that a stall may have parted is not used. */
    async function connectTogether() {
      const beganAt = Date.now();
      const pair = await Promise.all([db.connect({ port: tap.port }), db.connect({ port: tap.port })]);
      if (Date.now() - beganAt < REACTION_MS) return pair;
      for (const client of pair) await client.end();
    }
    let draining = Promise.resolve();
    async function start(queue, fetchesAtStart) {
      const [listener, pool] = await until(connectTogether);
      const claim = CLAIM.replace("state = 'ready'", "queue = $1 AND state = 'ready'").replace("'running'", "'done'");
      const drain = async () => {
        while ((await pool.query(claim, [queue])).rowCount);
      };
      const wake = () => {
        draining = draining.then(drain).catch(() => {});
      };
      if (queue === 'default') listener.on('notification', wake);
      await listener.query(LISTEN);
      if (fetchesAtStart) await drain();
      return { listener, stop: () => Promise.all([listener.end(), pool.end()]) };
    }
    const busy = await start('default', true);
    const produce = () => setInterval(() => db.enqueue().catch(() => {}), 200);
    let producer = produce();
    onTestFinished(() => clearInterval(producer));
    await until(() => workers.workers[0]?.askedFor.has('default'));
    const { stop } = await start('emails', true);
    await until(() => workers.workers[1]?.askedFor.has('emails'));
    await stop();
    await until(() => workers.connected.length === 1);
    // A slow claim of the busy worker's just after the LISTEN could be the rescan. worker-log.test.ts has prompt ones there.
    clearInterval(producer);
    await until(async () => (await db.sql("SELECT FROM jobs WHERE state = 'ready'")).length === 0);
    await busy.listener.query('SELECT');
    await draining;
    await start('emails', rescans);
    const reactedAt = Date.now() + REACTION_MS;
    await until(() => Date.now() > reactedAt);
    producer = produce();
    expect(await found()).toEqual(expected);
    expect(workers.history.workers.map(({ queues }) => queues)).toEqual([['default'], ['emails']]);
    expect(workers.workers[1].rescan.outcome).toBe(outcome);
  },
);

test.concurrent('a replica that is cut and comes back silent is named, though its peer listens', async () => {
  const { tap, connect, found } = await tapped();
  for (const statement of [LISTEN, LISTEN, CLAIM, CLAIM]) await connect(statement);
  tap.fault('cut', tap.links[0].link);
  await until(() => tap.links.length === 3);
  await connect();
  expect(await found()).toEqual(['no-listen-after-reconnect inferred']);
});
