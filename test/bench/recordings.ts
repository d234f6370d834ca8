// A real recording of a quiet fleet: one job a second, and four workers that each have a listener and a connection.

import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { setTimeout as pause } from 'node:timers/promises';
import { createGunzip, createGzip } from 'node:zlib';
import type { Browser } from '@playwright/test';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Recorder } from '../../electron/engine/recording/recorder.ts';
import { readRecording, replayInto } from '../../electron/engine/recording/replay.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { SessionState } from '../../shared/diagnosis/session-state.ts';
import { Encoder } from '../../shared/recording/encoder.ts';
import { BUSY_JOBS } from '../support/busy-queue.ts';
import { until } from '../support/until.ts';
import { doorbell, toExit, toWindow } from './command.ts';
import { connect, inScratchDatabase } from './database.ts';
import { medians, report, scaled, short, timeOf } from './figures.ts';
import { grow } from './growth.ts';

const SECONDS = Math.max(5, scaled(45));
/** A replay costs more once its logs are full, so the recording is repeated to this length. */
const REPLAYED_S = scaled(7_200);
const WORKERS = 4;
const OLD_JOBS = 20_000;
const REPLAYS = 3;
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

async function inFolder(use: (folder: string) => Promise<unknown>) {
  const folder = await mkdtemp(join(tmpdir(), 'doorbell-bench-'));
  await use(folder).finally(() => rm(folder, { recursive: true }));
}

function recordQuietFleet(server: Target, path: string, seconds: number) {
  return inScratchDatabase(server, async (producer, { target }) => {
    await producer.query(`${BUSY_JOBS.integer}; INSERT INTO jobs (status, started_at, finished_at)
      SELECT 'done', now(), now() FROM generate_series(1, ${OLD_JOBS}); ANALYZE jobs`);
    const stops = await Promise.all(Array.from({ length: WORKERS }, () => startWorker(target)));
    const queue = { table: 'jobs', channels: ['bell'], payload: 'id' as const };
    const session = new Session({ target, queue });
    new Recorder(session, { path, values: false });
    await session.start();
    const began = performance.now();
    for (let job = 1; job <= seconds; job++) {
      await producer.query(ENQUEUE);
      await pause(began + 1000 * (job + Math.random() - 0.5) - performance.now());
    }
    await until(() => session.ledger.totals.hints === seconds && session.ledger.rows.unfinished.size === 0);
    await Promise.all([session.close(), ...stops.map((stop) => stop())]);
  });
}

/** Writes the recording with its jobs repeated until there are so many, each time with later times and ids. */
async function repeat(source: string, path: string, jobs: number) {
  const { header, evidence } = await readRecording(source);
  const all = [];
  for await (const batch of evidence) all.push(...batch);
  const first = all.findIndex(({ type }) => type === 'hint');
  const lap = all.slice(first, all.findLastIndex(({ type }) => type === 'inspection-ended') + 1);
  const lapJobs = lap.filter(({ type }) => type === 'hint').length;
  const [lapMs, lapSeqs] = ['at', 'seq'].map((field) => lap.at(-1)[field] - lap[0][field] + 1);
  const later = (laps: number) => (name: string, value: unknown) => {
    if (typeof value === 'string' && value.startsWith('?')) return value + laps;
    if (typeof value === 'string') return Number(value) > OLD_JOBS / 2 ? String(Number(value) + laps * lapJobs) : value;
    if (typeof value !== 'number' || name === 'startedAt') return value;
    if (name === 'seq' || name === 'askedAfter') return value + laps * lapSeqs;
    if ((name === 'version' && value > 1) || name === 'nextTransaction') return value + laps * lapJobs * 10;
    return value > header.startedAt / 2 ? value + laps * lapMs : value;
  };
  const encoder = new Encoder();
  async function* lines() {
    yield `${JSON.stringify(header)}\n${all
      .slice(0, first)
      .map((each) => encoder.encode(each))
      .join('')}`;
    for (let laps = 0; laps * lapJobs < jobs; laps++)
      yield JSON.parse(JSON.stringify(lap), later(laps))
        .map((each) => encoder.encode(each))
        .join('');
  }
  await pipeline(lines, createGzip(), createWriteStream(path));
}

export function overnight(server: Target) {
  console.log(`\nA recording of ${SECONDS} s at one job a second, and its replay repeated to ${short(REPLAYED_S)} s`);
  return inFolder(async (folder) => {
    const [real, long] = ['real', 'long'].map((name) => join(folder, `${name}.jsonl.gz`));
    await recordQuietFleet(server, real, SECONDS);
    report("A day's recording, 1 job/s", { own: ((await stat(real)).size / SECONDS) * 0.0864, unit: ' MB', most: 50 });
    await repeat(real, long, REPLAYED_S);
    const parse = async () => {
      for await (const line of createInterface(createReadStream(long).pipe(createGunzip()))) JSON.parse(line);
    };
    const sides = [
      parse,
      () => replayInto(new SessionState().ledger, long),
      () => replayInto(new SessionState(), long),
    ];
    const [baseline, ledger, own] = await medians(
      REPLAYS,
      sides.map((side) => () => timeOf(side)),
    );
    const cause = `${(ledger / baseline).toFixed(1)}× before workers and findings`;
    report('Replaying two hours; parsing them', { own, baseline, most: 3, cause });
  });
}

export function recordings(server: Target) {
  return inFolder(async (folder) => {
    const real = join(folder, 'real.jsonl.gz');
    await recordQuietFleet(server, real, 10);
    const prepare = async (jobs: number, browser: Browser) => {
      const file = join(folder, `${jobs}.jsonl.gz`);
      await repeat(real, file, jobs);
      return {
        'replay --json': () => toExit(doorbell('replay', '--json', file)),
        history: () => toExit(doorbell('history', file)),
        report: () => toExit(doorbell('report', file, '--out', `${file}.html`)),
        'window, first row': () => toWindow(browser, 'named', ['replay', file]),
      };
    };
    await grow('Jobs in a recording', [864, 8_640, 86_400].map(scaled), prepare, 1);
  });
}
