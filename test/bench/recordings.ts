// A real session's opening, followed by as many jobs as it takes: each is rung, seen ready, and then seen done.

import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { Encoder } from '../../shared/recording/encoder.ts';
import { FORMAT, VERSION } from '../../shared/recording/format.ts';
import { doorbell, toExit, toWindow } from './command.ts';
import { scaled } from './figures.ts';
import { grow } from './growth.ts';
import { connect, createQueue } from './queue.ts';

const QUEUE = 'recorded_jobs';
const JOBS_A_SECOND = 20;
const HINTS_A_JOB = 8;

async function realOpening(target: Target) {
  const worker = await connect(target);
  await createQueue(worker, QUEUE, 1);
  await worker.query(`LISTEN ${QUEUE}`);
  const session = new Session({ target, queue: { table: QUEUE, channels: [QUEUE], payload: 'id' } });
  const opening = [];
  session.subscribe((_changes, evidence) => opening.push(evidence));
  await session.start();
  const seen = { info: session.info, opening: [...opening] };
  await Promise.all([session.close(), worker.end()]);
  return seen;
}

async function writeRecording(file: string, events: number, { info, opening }) {
  const real = (type: string) => opening.findLast((evidence) => evidence.type === type);
  const [ready] = opening.flatMap((evidence) => evidence.rows ?? []);
  const header = { format: FORMAT, version: VERSION, startedAt: opening[0].at, info, values: true };
  const encoder = new Encoder();
  let text = `${JSON.stringify({ ...header, afterSeq: 0, midSession: false })}\n`;
  let { seq, at } = opening.at(-1);
  for (const evidence of opening) text += encoder.encode(evidence);
  const add = (fact) => {
    text += encoder.encode({ ...fact, seq: ++seq, at });
  };
  let previous = ready;
  for (let job = 2; seq < events; job++) {
    at += 1000 / JOBS_A_SECOND;
    const row = { ...ready, id: String(job), version: ready.version + job, createdAt: at };
    for (let n = 0; n < HINTS_A_JOB; n++) add({ type: 'hint', channel: QUEUE, payload: row.id, pid: 1, key: row.id });
    add({ type: 'inspection-started', cause: 'hint', scope: 'quick' });
    const rows = [row, { ...previous, state: 'done', status: 'done', version: row.version }];
    add({ ...real('inspection-ended'), serverTime: at, nextTransaction: row.version + 1, rows, reach: { head: true } });
    previous = row;
    if (job % JOBS_A_SECOND > 0) continue;
    add({ type: 'heartbeat', askedAfter: seq, askedAt: at });
    add({ ...real('backends'), serverTime: at });
    await appendFile(file, text);
    text = '';
  }
  await appendFile(file, text + encoder.end(at));
}

export async function recordings(target: Target) {
  const folder = await mkdtemp(join(tmpdir(), 'doorbell-bench-'));
  const session = await realOpening(target);
  const prepare = async (events: number, browser) => {
    const file = join(folder, `${events}.jsonl`);
    await writeRecording(file, events, session);
    const parse = `require('readline').createInterface(fs.createReadStream(process.argv[1])).on('line', JSON.parse)`;
    return {
      'bare node, parsing each line': () => toExit(['-e', parse, file]),
      'replay --json': () => toExit(doorbell('replay', '--json', file)),
      report: () => toExit(doorbell('report', file, '--out', `${file}.html`)),
      'window, first row': () => toWindow(browser, 'someone@example.com', ['replay', file]),
    };
  };
  await grow('Events in a recording', [10_000, 100_000, 1_000_000].map(scaled), prepare, 1).finally(() =>
    rm(folder, { recursive: true }),
  );
}
