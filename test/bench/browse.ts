// The same questions on a small and a large table, taking turns.

import { JobBrowser } from '../../electron/engine/browse/job-browser.ts';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { explainJob } from '../../electron/engine/why/explain-job.ts';
import { connect, refuseFullScan, rowsRead } from './database.ts';
import { medians, report, scaled, timeOfRight } from './figures.ts';

const SIZES = [50_000, scaled(5_000_000)];
const READY = 1_000;
const ROUNDS = 100;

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

export async function browse(target: Target) {
  const builder = await connect(target);
  for (const size of SIZES) await builder.query(createSql(`jobs_${size}`, size));
  await builder.end();
  const client = await connect(target);

  const scannedBefore = await rowsRead(client, `jobs_${SIZES[1]}`);
  const sides = await Promise.all(SIZES.map((size) => open(target, size)));
  for (const name of Object.keys(sides[0].questions)) {
    const ask = sides.map(
      ({ questions }) =>
        (round: number) =>
          timeOfRight(() => questions[name](round)),
    );
    const [baseline, own] = await medians(ROUNDS, ask);
    console.log(`\n${name} (${ROUNDS} times a side)`);
    report('Page, id search, `why`: 5 million rows; 50,000', { own, baseline, most: 2 });
  }
  await Promise.all(sides.map((side) => side.close()));
  const scanned = (await rowsRead(client, `jobs_${SIZES[1]}`)) - scannedBefore;
  refuseFullScan(scanned, SIZES[1]);

  const large = await open(target, SIZES[1]);
  for (const [name, question] of Object.entries(large.slowQuestions)) {
    console.log(`  ${name}, on the large table, once: ${Math.round(await timeOfRight(question))} ms`);
  }
  await large.close();
  await client.query(`DROP TABLE ${SIZES.map((size) => `jobs_${size}`).join(', ')}`);
  await client.end();
}
