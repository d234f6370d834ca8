// The same questions on a small and a large table, taking turns.
import { setTimeout as pause } from 'node:timers/promises';
import { JobBrowser } from '../../electron/engine/browse/job-browser.ts';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { explainJob } from '../../electron/engine/why/explain-job.ts';
import { until } from '../support/until.ts';
import { median, printTimes, scaled, verdict } from './figures.ts';
import { connect } from './queue.ts';

const SIZES = [50_000, scaled(5_000_000)];
const READY = 1_000;
const ROUNDS = 100;
const MOST = 2;

/** Lean and unlogged, because only its length matters. The ready jobs are spread through it. */
function createSql(table: string, size: number) {
  return `
    CREATE UNLOGGED TABLE ${table} WITH (autovacuum_enabled = false) AS
      SELECT id, CASE id % ${size / READY} WHEN 0 THEN 'pending' ELSE 'done' END AS status
      FROM (SELECT generate_series(1, ${size}) AS id) ids;
    ALTER TABLE ${table} ADD PRIMARY KEY (id);
    CREATE INDEX ON ${table} (id) WHERE status = 'pending';
    ANALYZE ${table}`;
}

async function open(target: Target, size: number) {
  const session = new Session({ target, queue: { table: `jobs_${size}`, channels: ['bell'] } });
  await session.start();
  const browser = new JobBrowser(target);
  const { profile } = session.ledger;
  const page = async (filter = {}) => (await browser.page(profile, { filter, limit: 50 })).jobs.length;
  const readyId = (round: number) => String((((round * 37) % READY) + 1) * (size / READY));
  return {
    /** Each says whether its answer was right. */
    questions: {
      'First page': async () => (await page()) === 50,
      'Search by id': async (round: number) => (await page({ search: readyId(round) })) === 1,
      why: async (round: number) => (await explainJob(session, readyId(round))).state === 'ready',
    },
    slowQuestions: {
      Overview: async () => (await browser.overview(profile)).queues[0].ready.value === READY,
      'Search by text, no match': async () => (await page({ search: 'needle' })) === 0,
    },
    close: () => Promise.all([session.close(), browser.close()]),
  };
}

async function timed(question: () => Promise<boolean>) {
  const began = performance.now();
  if (!(await question())) throw new Error(`A wrong answer from ${question}`);
  return performance.now() - began;
}

/** So far, by any kind of scan. A backend hands in its statistics as it ends, so this waits until the others have. */
export async function rowsRead(client, table: string) {
  const others = `SELECT FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND datname = current_database() AND pid <> pg_backend_pid()`;
  await until(async () => (await client.query(others)).rowCount === 0);
  // This backend's own are handed in at most once a second.
  await pause(1_100);
  await client.query('SELECT');
  const read = 'SELECT seq_tup_read + idx_tup_fetch AS read FROM pg_stat_user_tables WHERE relname = $1';
  return Number((await client.query(read, [table])).rows[0].read);
}

export async function browse(target: Target) {
  const builder = await connect(target);
  for (const size of SIZES) await builder.query(createSql(`jobs_${size}`, size));
  await builder.end();
  const client = await connect(target);
  const label = (side: number) => `${SIZES[side].toLocaleString('en')} rows`;

  const scannedBefore = await rowsRead(client, `jobs_${SIZES[1]}`);
  const sides = await Promise.all(SIZES.map((size) => open(target, size)));
  for (const name of Object.keys(sides[0].questions)) {
    const times: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, { questions }] of sides.entries()) times[side].push(await timed(() => questions[name](round)));
    }
    const ratio = median(times[1]) / median(times[0]);
    console.log(`\n${name} (${ROUNDS} times a side)`);
    printTimes(label(0), times[0]);
    printTimes(label(1), times[1], `${ratio.toFixed(2)}× ${verdict(`at most ${MOST}×`, ratio <= MOST)}`);
  }
  await Promise.all(sides.map((side) => side.close()));
  const scanned = (await rowsRead(client, `jobs_${SIZES[1]}`)) - scannedBefore;
  console.log(
    `\nRows of the large table that were read in all: ${scanned} ${verdict('no full scan', scanned < SIZES[1])}`,
  );

  const large = await open(target, SIZES[1]);
  for (const [name, question] of Object.entries(large.slowQuestions)) {
    console.log(`${name}, on ${label(1)}, once: ${Math.round(await timed(question))} ms`);
  }
  await large.close();
  await client.query(`DROP TABLE ${SIZES.map((size) => `jobs_${size}`).join(', ')}`);
  await client.end();
}
