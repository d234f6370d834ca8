// What Doorbell costs the database and the machine, and how soon it notices a dead listener.

import { execFile } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Relay } from '../../electron/engine/relay/relay.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { until } from '../support/until.ts';
import { connect, createQueue } from './database.ts';
import { median, report, scaled } from './figures.ts';

const QUEUE = 'footprint_jobs';
const IDLE_SECONDS = 10;
const ROUND_TRIPS = ['heartbeat', 'backends', 'inspection-started', 'fence-sent', 'survey'];

async function watching(target: Target, listenerTarget?: Target) {
  const producer = await connect(target);
  await createQueue(producer, QUEUE);
  const session = new Session({ target, listenerTarget, queue: { table: QUEUE, channels: [QUEUE], payload: 'id' } });
  await session.start();
  return { producer, session, close: () => Promise.all([session.close(), producer.end()]) };
}

export async function idle(target: Target) {
  console.log(`\nIdle for ${IDLE_SECONDS} s`);
  const { session, close } = await watching(target);
  let trips = 0;
  session.subscribe((_, { type }) => ROUND_TRIPS.includes(type) && trips++);
  await pause(IDLE_SECONDS * 1000);
  await close();
  report('Idle round trips', { own: trips / IDLE_SECONDS, unit: '/s', most: 2 });
}

export async function deadListener(target: Target) {
  console.log(
    '\nA black-holed listener, until it is shown as lost (just after a heartbeat, which is the worst moment)',
  );
  const relay = await Relay.start(target);
  const { session, close } = await watching(target, relay.route(target));
  const times: number[] = [];
  for (let round = 0; round < 2; round++) {
    await new Promise((resolve) => session.subscribe((_, { type }) => type === 'heartbeat' && resolve(null)));
    relay.blackHole();
    const began = performance.now();
    await until(() => session.ledger.listener.phase === 'lost');
    times.push(performance.now() - began);
    relay.restore();
  }
  await Promise.all([close(), relay.close()]);
  report('A dead listener shown as `lost`', { own: Math.max(...times) / 1000, unit: ' s', most: 6 });
}

/** After a full collection. */
export function megabytesInUse() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

export async function memory(target: Target) {
  console.log('\nMemory in use after a full collection');
  const { producer, session, close } = await watching(target);
  const after = async (hints: number) => {
    for (let sent = session.ledger.totals.hints; sent < hints; sent += 250_000) {
      await producer.query(
        `SELECT count(pg_notify('${QUEUE}', n::text)) FROM generate_series(${sent + 1}, ${sent + 250_000}) n`,
      );
      await until(() => session.ledger.totals.hints === sent + 250_000);
    }
    return megabytesInUse();
  };
  const [small, large] = [await after(scaled(1e6)), await after(scaled(1e7))];
  await close();
  report('Memory: 10 million hints; 1 million', { own: large, baseline: small, unit: ' MB', most: 1.2 });
}

export async function producers(target: Target) {
  console.log("\nA producer's rate, beside a bare listener and beside Doorbell (5 rounds of 2 s, in turn)");
  const enqueue = `WITH job AS (INSERT INTO ${QUEUE} DEFAULT VALUES RETURNING id) SELECT pg_notify('${QUEUE}', id::text) FROM job`;
  // In a process of its own, as a real producer is.
  const script = `const client = new (require('pg').Client)(); client.connect().then(async () => {
    let jobs = 0;
    for (const end = Date.now() + 2000; Date.now() < end; jobs++) await client.query(process.argv[1]);
    console.log(jobs / 2);
    await client.end();
  })`;
  const { host, port, database, user, password } = target;
  const env = { PGHOST: host, PGPORT: String(port), PGDATABASE: database, PGUSER: user, PGPASSWORD: password };
  const rate = async () =>
    Number((await promisify(execFile)(process.execPath, ['-e', script, enqueue], { env })).stdout);
  const [bare, doorbell, shares]: number[][] = [[], [], []];
  for (let round = 0; round < 5; round++) {
    const [producer, listener] = [await connect(target), await connect(target)];
    await createQueue(producer, QUEUE);
    await listener.query(`LISTEN ${QUEUE}`);
    bare.push(await rate());
    await Promise.all([producer.end(), listener.end()]);
    const watched = await watching(target);
    const [before, began] = [process.cpuUsage(), performance.now()];
    doorbell.push(await rate());
    const { user: userUs, system } = process.cpuUsage(before);
    shares.push((userUs + system) / 10 / (performance.now() - began));
    await watched.close();
  }
  report("A producer's rate; with a bare listener", {
    own: median(doorbell),
    baseline: median(bare),
    unit: '/s',
    least: 0.9,
    cause: `Doorbell takes ${Math.round(median(shares))}% of a core`,
  });
}
