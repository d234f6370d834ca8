// Every built-in profile behind a backlog, and again when that has grown tenfold.

import { setTimeout as pause } from 'node:timers/promises';
import type pg from 'pg';
import { JobBrowser } from '../../electron/engine/browse/job-browser.ts';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { explainJob } from '../../electron/engine/why/explain-job.ts';
import { BACKLOGS, type Backlog } from '../support/backlogs.ts';
import { inScratchDatabase } from './database.ts';
import { median, medians, report, scaled, timeOf } from './figures.ts';

const SIZES = [100_000, 1_000_000].map(scaled);
const ROUNDS = 5;
const PATIENCE_MS = 1_500;
/** Long enough to hold a reconciliation. */
const WATCH_MS = 5_500;
const BUSY = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'doorbell%' AND state = 'active'`;
const COLUMNS = ['first ledger', 'commit to row', 'page of jobs', 'why'];

const medianMs = async (work: () => Promise<unknown>, rounds = ROUNDS) =>
  (await medians(rounds, [() => timeOf(work)]))[0];

/** NaN if a new job stays hidden behind the backlog. */
async function commitToRow(session: Session, producer: pg.Client, enqueue: string) {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await pause(25);
    const began = performance.now();
    const [{ id }] = (await producer.query(enqueue)).rows;
    while (!session.ledger.rows.get(id)) {
      if (performance.now() - began > PATIENCE_MS) return Number.NaN;
      await pause(1);
    }
    times.push(performance.now() - began);
  }
  return median(times);
}

/** Sampled, while about twenty jobs arrive each second. */
async function backendShare(producer: pg.Client, enqueue: string) {
  let [samples, busy] = [0, 0];
  for (const end = performance.now() + WATCH_MS; performance.now() < end; samples++) {
    if (samples % 10 === 0) await producer.query(enqueue);
    await pause(8 * Math.random());
    busy += (await producer.query(BUSY)).rows.length;
  }
  return busy / samples;
}

async function measureProfile({ name, enqueue }: Backlog, client: pg.Client, target: Target, size: number) {
  const session = new Session({ target, queue: { profile: name, channels: [] } });
  const browser = new JobBrowser(target);
  try {
    const first = await medianMs(() => session.start(), 1);
    const { profile, rows } = session.ledger;
    const ready = [...rows.unfinished].find(({ fact }) => fact.state === 'ready');
    if (!ready) throw new Error(`The first ledger of ${name} shows no ready job.`);
    const times = [
      first,
      await commitToRow(session, client, enqueue),
      await medianMs(() => browser.page(profile, { filter: {}, limit: 100 })),
      await medianMs(() => explainJob(session, ready.id), 3),
    ];
    const share = size === SIZES.at(-1) ? `${(100 * (await backendShare(client, enqueue))).toFixed(1)}%` : '';
    const cells = times.map((ms) => (Number.isNaN(ms) ? 'not found' : ms.toFixed(1)));
    printLine(name, [size.toLocaleString('en'), ...cells, share]);
    if (share) report('Slowest profile opening a million jobs', { own: first });
  } finally {
    await Promise.all([session.close(), browser.close()]);
  }
}

function printLine(name: string, cells: string[]) {
  console.log(`  ${name.padEnd(16)}${cells.map((cell) => cell.padStart(15)).join('')}`);
}

export async function profiles(server: Target) {
  console.log(`\nBuilt-in profiles, nine jobs in ten waiting (median ms; "not found" is after ${PATIENCE_MS} ms)`);
  console.log('Solid Queue never rings, so its new jobs wait for a reconciliation.');
  printLine('', ['rows', ...COLUMNS, 'of a backend']);
  for (const backlog of BACKLOGS) {
    await inScratchDatabase(server, async (client, { target, url }) => {
      await backlog.install((text) => client.query(text), url);
      for (const [index, size] of SIZES.entries()) {
        await client.query(backlog.fill((SIZES[index - 1] ?? 0) + 1, size));
        await client.query('VACUUM ANALYZE');
        await measureProfile(backlog, client, target, size);
      }
    });
  }
}
