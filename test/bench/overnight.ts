// A real recording of a quiet fleet: one job a second, and four workers that each have a listener and a connection.
import { createReadStream } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { createGunzip, gunzipSync } from 'node:zlib';
import type { Target } from '../../electron/engine/connect/target.ts';
import { replayInto } from '../../electron/engine/recording/replay.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { SessionState } from '../../shared/diagnosis/session-state.ts';
import { BUSY_JOBS } from '../support/busy-queue.ts';
import { timeOf } from './command.ts';
import { median, scaled, verdict } from './figures.ts';
import { connect } from './queue.ts';
import { inScratchDatabase } from './scratch-database.ts';

const SECONDS = scaled(180);
const WORKERS = 4;
const REPLAYS = 30;
const ENQUEUE = `WITH job AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT pg_notify('bell', id::text) FROM job`;
const CLAIM = `UPDATE jobs SET status = 'running', started_at = now()
  WHERE id = (SELECT id FROM jobs WHERE status = 'pending' ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`;

async function startWorker(target: Target) {
  const [listener, client] = [await connect(target), await connect(target)];
  let draining = Promise.resolve();
  listener.on('notification', () => {
    draining = draining.then(async () => {
      for (let job = (await client.query(CLAIM)).rows[0]; job; job = (await client.query(CLAIM)).rows[0]) {
        await pause(Math.random() * 600);
        await client.query("UPDATE jobs SET status = 'done', finished_at = now() WHERE id = $1", [job.id]);
      }
    });
  });
  await listener.query('LISTEN bell');
  return () => listener.end().then(() => draining.then(() => client.end()));
}

async function compareReplay(path: string) {
  const [parsing, folding, replaying] = [[], [], []];
  for (let run = 0; run < REPLAYS; run++) {
    parsing.push(
      await timeOf(async () => {
        for await (const line of createInterface(createReadStream(path).pipe(createGunzip()))) JSON.parse(line);
      }),
    );
    const [ledger, state] = [new SessionState().ledger, new SessionState()];
    folding.push(await timeOf(() => replayInto(ledger, path)));
    replaying.push(await timeOf(() => replayInto(state, path)));
  }
  const ratio = median(replaying) / median(parsing);
  const times = `${median(replaying).toFixed(1)} ms against ${median(parsing).toFixed(1)} ms`;
  console.log(`  replay: ${ratio.toFixed(1)}× the time to parse its lines, ${times} ${verdict('3×', ratio <= 3)}`);
  console.log(`    without the diagnosis: ${(median(folding) / median(parsing)).toFixed(1)}×`);
}

export function overnight(server: Target) {
  return inScratchDatabase(server, async (producer, { target }) => {
    await producer.query(`${BUSY_JOBS.integer}; INSERT INTO jobs (status, started_at, finished_at)
      SELECT 'done', now(), now() FROM generate_series(1, 20000); ANALYZE jobs`);
    const stops = await Promise.all(Array.from({ length: WORKERS }, () => startWorker(target)));
    const folder = await mkdtemp(join(tmpdir(), 'doorbell-bench-'));
    const path = join(folder, 'night.jsonl.gz');
    const queue = { table: 'jobs', channels: ['bell'], payload: 'id' as const };
    const session = new Session({ target, queue, record: { path, values: false } });
    await session.start();
    const began = performance.now();
    for (let job = 1; job <= SECONDS; job++) {
      await producer.query(ENQUEUE);
      await pause(began + 1000 * (job + Math.random() - 0.5) - performance.now());
    }
    await Promise.all([session.close(), ...stops.map((stop) => stop())]);

    const stored = await readFile(path);
    const aDay = ({ length }: Buffer) => (length / SECONDS) * 0.0864;
    console.log(`\nA recording of ${SECONDS} s at one job a second, with ${WORKERS} workers`);
    console.log(
      `  size: ${aDay(stored).toFixed(1)} MB a day compressed, ${aDay(gunzipSync(stored)).toFixed(0)} MB plain`,
      verdict('50 MB', aDay(stored) <= 50),
    );
    await compareReplay(path).finally(() => rm(folder, { recursive: true }));
  });
}
