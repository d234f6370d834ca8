// From sending COMMIT until the row is known. Each side has its own table, and they take turns in short rounds.

import { setTimeout as pause } from 'node:timers/promises';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { until } from '../support/until.ts';
import { commit, connect, createQueue } from './database.ts';
import { median, report, short } from './figures.ts';

const ROUNDS = 6;
const JOBS_PER_ROUND = 20;
const SPACING_MS = 25;

type Payload = 'id' | 'opaque';
/** When the job now under way reached each stage. */
type Stages = { hint?: number; asked?: number; row?: number };

class Side {
  readonly samples: Required<Stages>[] = [];
  awaitedId = '';
  stages: Stages = {};

  constructor(readonly table: string) {}

  reach(stage: keyof Stages) {
    this.stages[stage] ??= performance.now();
  }
}

async function listenBare(target: Target, side: Side, payload: Payload, backlog: number) {
  const client = await connect(target);
  let newest = String(backlog);
  client.on('notification', async (notification) => {
    side.reach('hint');
    side.reach('asked');
    const { rows } = await (payload === 'id'
      ? client.query(`SELECT * FROM ${side.table} WHERE id = $1`, [notification.payload])
      : client.query(`SELECT * FROM ${side.table} WHERE id > $1 ORDER BY id`, [newest]));
    newest = rows.at(-1).id;
    if (newest === side.awaitedId) side.reach('row');
  });
  await client.query(`LISTEN ${side.table}`);
  return client;
}

async function listenWithDoorbell(target: Target, side: Side, payload: Payload) {
  const session = new Session({ target, queue: { table: side.table, channels: [side.table], payload } });
  session.subscribe((changes, evidence) => {
    if (evidence.type === 'hint') side.reach('hint');
    if (evidence.type === 'inspection-started' && side.stages.hint) side.reach('asked');
    if (changes.some((change) => change.type === 'row' && change.id === side.awaitedId)) side.reach('row');
  });
  await session.start();
  return session;
}

async function measure(target: Target, payload: Payload, backlog: number) {
  const producer = await connect(target);
  const [bare, doorbell] = [new Side('bare_jobs'), new Side('doorbell_jobs')];
  for (const { table } of [bare, doorbell]) await createQueue(producer, table, backlog);
  const client = await listenBare(target, bare, payload, backlog);
  const session = await listenWithDoorbell(target, doorbell, payload);

  async function sendJob(side: Side) {
    await producer.query('BEGIN');
    const [{ id }] = (await producer.query(`INSERT INTO ${side.table} DEFAULT VALUES RETURNING id`)).rows;
    await producer.query('SELECT pg_notify($1, $2)', [side.table, payload === 'id' ? id : '']);
    Object.assign(side, { awaitedId: id, stages: {} });
    const sentAt = await commit(producer);
    await pause(SPACING_MS);
    const found = await until(() => side.stages.row);
    // An inspection that was running already can find the row before the hint has any effect.
    const [hint, asked] = [side.stages.hint, side.stages.asked].map((at = found) => Math.min(at, found) - sentAt);
    return { hint, asked, row: found - sentAt };
  }

  // Round 0 warms both sides up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const side of [bare, doorbell]) {
      for (let job = 0; job < JOBS_PER_ROUND; job++) {
        const sample = await sendJob(side);
        if (round > 0) side.samples.push(sample);
      }
    }
  }
  await Promise.all([session.close(), client.end(), producer.end()]);
  return [bare.samples, doorbell.samples];
}

export async function commitToRow(target: Target) {
  for (const backlog of [0, 100_000]) {
    for (const payload of ['id', 'opaque'] as const) {
      const where = backlog ? `behind a backlog of ${backlog.toLocaleString('en')}` : 'from an empty table';
      console.log(`\nCommit to row, ${payload} payloads, ${where} (${ROUNDS * JOBS_PER_ROUND} jobs a side)`);
      const [bare, doorbell] = await measure(target, payload, backlog);
      const [baseline, own] = [bare, doorbell].map((samples) => median(samples.map(({ row }) => row)));
      const reading = (samples: Required<Stages>[]) => short(median(samples.map(({ asked, row }) => row - asked)));
      const cause = `reading takes ${reading(doorbell)} ms, not ${reading(bare)}`;
      const name = backlog ? 'The same behind 100,000 jobs' : 'Commit to row; bare `pg`';
      report(name, { own, baseline, most: backlog ? 3 : 2, cause });
    }
  }
}
