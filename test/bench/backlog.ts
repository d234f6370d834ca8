// A hand-made table with a backlog, through the built command: a claim, a retry, and watching it with no index.

import { createInterface } from 'node:readline';
import type { Target } from '../../electron/engine/connect/target.ts';
import { doorbell, launch, queueFlags, toExit } from './command.ts';
import { connect, createQueue, inScratchDatabase, untilAlone } from './database.ts';
import { medians, printMedians, scaled, short, timeOf, timeOfRight } from './figures.ts';

const TABLE = 'backlog_jobs';
const SIZES = [100_000, 1_000_000].map(scaled);
const CLAIMS = 30;
async function claimMs(target: Target) {
  const command = launch(doorbell('step', '--table', TABLE, '--allow-writes', '--json'), target);
  const step = (line: string) => () =>
    timeOfRight(async () => {
      command.type(line);
      return JSON.parse(await command.line('"type":"step"')).outcome === 'ok';
    });
  const [, claim] = await medians(CLAIMS, ['A begin', 'A claim', 'A rollback'].map(step)).finally(command.stop);
  return claim;
}

export async function stepper(target: Target) {
  const client = await connect(target);
  console.log(`\nA claim through doorbell step, behind ${SIZES.map(short).join(' and ')} jobs (medians of ${CLAIMS})`);
  const times: number[] = [];
  for (const size of SIZES) {
    await createQueue(client, TABLE, size);
    times.push(await claimMs(target));
  }
  printMedians('A claim', times);
  await client.query(`DROP TABLE ${TABLE}`);
  await client.end();
}

export async function unindexed(target: Target) {
  const builder = await connect(target);
  await builder.query(`CREATE TABLE ${TABLE} AS
    SELECT id, 'pending' AS status, now() - id * interval '1 ms' AS run_at FROM generate_series(1, ${SIZES[1]}) id;
    ALTER TABLE ${TABLE} ADD PRIMARY KEY (id); ANALYZE ${TABLE}`);
  await builder.end();
  const client = await connect(target);
  async function scans() {
    await untilAlone(client);
    return Number((await client.query(`SELECT pg_stat_get_numscans('${TABLE}'::regclass) AS scans`)).rows[0].scans);
  }
  console.log(`\nWatching ${SIZES[1].toLocaleString('en')} waiting jobs with no index on the claim order, for 20 s`);
  const before = await scans();
  const began = performance.now();
  for await (const line of createInterface(
    launch(doorbell('watch', '--table', TABLE, '--json', '--for', '20s'), target).stdout,
  )) {
    const { type, code, summary } = JSON.parse(line);
    const at = `${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s`;
    if (type === 'finding') console.log(`${at}  ${code}: ${summary}`);
  }
  console.log(`  Sequential scans of the table in that time: ${(await scans()) - before}`);
  await client.query(`DROP TABLE ${TABLE}`);
  await client.end();
}

const ROUNDS = 3;
const BARE = `WITH retried AS (UPDATE jobs SET status = 'pending' WHERE status = 'failed' RETURNING id)
  SELECT count(pg_notify('jobs', id::text)) FROM retried`;

export function bulkRetry(server: Target) {
  return inScratchDatabase(server, async (client, { target }) => {
    console.log(`\nRetrying failed jobs: one bare UPDATE, then the whole of doorbell retry (medians of ${ROUNDS})`);
    for (const size of [10_000, 100_000].map(scaled)) {
      const side = (retry: () => Promise<number>) => async () => {
        await createQueue(client, 'jobs');
        await client.query(`INSERT INTO jobs (status) SELECT 'failed' FROM generate_series(1, ${size}); ANALYZE jobs`);
        const time = await retry();
        const { rowCount } = await client.query("SELECT FROM jobs WHERE status = 'pending'");
        if (rowCount !== size) throw new Error(`${rowCount} of ${size} jobs were retried`);
        return time;
      };
      const retry = doorbell('retry', '--all', '--allow-writes', '--yes', ...queueFlags('jobs'));
      const sides = [side(() => timeOf(() => client.query(BARE))), side(() => toExit(retry, target))];
      printMedians(`${size.toLocaleString('en')} jobs`, await medians(ROUNDS, sides));
    }
  });
}
