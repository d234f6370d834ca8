// A hand-made table with a backlog, through the built command: the stepper's claim, and watching it with no index.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Target } from '../../electron/engine/connect/target.ts';
import { addressFor } from '../support/address.ts';
import { until } from '../support/until.ts';
import { median, printTimes, scaled } from './figures.ts';
import { CLI, connect, createQueue } from './queue.ts';

const TABLE = 'backlog_jobs';
const SIZES = [100_000, 1_000_000].map(scaled);
const CLAIMS = 30;
const OTHERS = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`;

function start(target: Target, command: string, ...flags: string[]) {
  const args = [CLI, command, addressFor({ ...target, password: '' }).url, '--table', TABLE, '--json', ...flags];
  const child = spawn(process.execPath, args, {
    env: { ...process.env, PGPASSWORD: target.password },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  return { stdin: child.stdin, lines: createInterface(child.stdout), closed: once(child, 'close') };
}

async function claimTimes(target: Target) {
  const { stdin, lines, closed } = start(target, 'step', '--allow-writes');
  const answers = lines[Symbol.asyncIterator]();
  async function step(line: string) {
    const began = performance.now();
    stdin.write(`${line}\n`);
    let answer = { type: '', outcome: '', jobs: [] };
    while (answer.type !== 'step') answer = JSON.parse((await answers.next()).value);
    if (answer.outcome !== 'ok') throw new Error(`${line}: ${JSON.stringify(answer)}`);
    return performance.now() - began;
  }
  const times: number[] = [];
  try {
    for (let round = 0; round < CLAIMS; round++) {
      await step('A begin');
      times.push(await step('A claim'));
      await step('A rollback');
    }
  } finally {
    stdin.end();
    await closed;
  }
  return times;
}

export async function stepper(target: Target) {
  const client = await connect(target);
  console.log(`\nA claim through doorbell step, behind a backlog (${CLAIMS} times each)`);
  let smallest: number | undefined;
  for (const size of SIZES) {
    await createQueue(client, TABLE, size);
    const times = await claimTimes(target);
    smallest ??= median(times);
    printTimes(`${size.toLocaleString('en')} waiting`, times, `${(median(times) / smallest).toFixed(2)}×`);
  }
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
  /** A backend hands in its statistics as it ends. */
  async function scans() {
    await until(async () => (await client.query(OTHERS)).rowCount === 0);
    return Number((await client.query(`SELECT pg_stat_get_numscans('${TABLE}'::regclass) AS scans`)).rows[0].scans);
  }
  console.log(`\nWatching ${SIZES[1].toLocaleString('en')} waiting jobs with no index on the claim order, for 20 s`);
  const before = await scans();
  const began = performance.now();
  for await (const line of start(target, 'watch', '--for', '20s').lines) {
    const { type, code, summary } = JSON.parse(line);
    const at = `${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s`;
    if (type === 'finding') console.log(`${at}  ${code}: ${summary}`);
  }
  console.log(`  Sequential scans of the table in that time: ${(await scans()) - before}`);
  await client.query(`DROP TABLE ${TABLE}`);
  await client.end();
}
