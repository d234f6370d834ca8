// One transaction rings 200,000 times. Timed from sending COMMIT until the last hint is counted.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { addressFor } from '../support/address.ts';
import { until } from '../support/until.ts';
import { against, median, printTimes } from './figures.ts';
import { CLI, commit, connect, createQueue } from './queue.ts';

const HINTS = 200_000;
const ROUNDS = 9;
const QUEUE = 'burst_jobs';

/** Listens, calls `heard` for each hint, and gives a function that stops and returns the listener's own total. */
type Listen = (target: Target, heard: () => void) => Promise<() => Promise<number>>;

const bare: Listen = async (target, heard) => {
  const client = await connect(target);
  let total = 0;
  client.on('notification', () => {
    total++;
    heard();
  });
  await client.query(`LISTEN ${QUEUE}`);
  return () => client.end().then(() => total);
};

const ledger =
  (payload: 'id' | 'opaque'): Listen =>
  async (target, heard) => {
    const session = new Session({ target, queue: { table: QUEUE, channels: [QUEUE], payload } });
    session.subscribe((_, evidence) => evidence.type === 'hint' && heard());
    await session.start();
    return () => session.close().then(() => session.ledger.totals.hints);
  };

const printed: Listen = async (target, heard) => {
  const args = [CLI, 'watch', '--table', QUEUE, '--channel', QUEUE, '--payload', 'id', '--json'];
  const env = { DATABASE_URL: addressFor(target).url };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  let unfinished = '';
  let lastLine = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    lastLine = lines.at(-1) ?? lastLine;
    for (const line of lines) if (line.startsWith('{"type":"hint"')) heard();
  });
  await until(() => lastLine);
  return async () => {
    child.kill('SIGINT');
    await closed;
    return JSON.parse(lastLine).hints;
  };
};

export async function burst(target: Target) {
  const producer = await connect(target);
  await createQueue(producer, QUEUE);

  async function timeOne(listen: Listen) {
    let count = 0;
    let lastAt = 0;
    const stop = await listen(target, () => {
      if (++count === HINTS) lastAt = performance.now();
    });
    await producer.query(`BEGIN; SELECT count(pg_notify('${QUEUE}', n::text)) FROM generate_series(1, ${HINTS}) n`);
    const sentAt = await commit(producer);
    await until(() => lastAt, 120_000);
    const total = await stop();
    if (total !== HINTS || count !== HINTS)
      throw new Error(`${HINTS} hints were sent, ${count} heard, ${total} counted`);
    return lastAt - sentAt;
  }

  const sides = [
    { label: 'bare pg', listen: bare, share: 1 },
    { label: 'ledger, opaque payloads', listen: ledger('opaque'), share: 2 },
    { label: 'ledger, id payloads', listen: ledger('id'), share: 2 },
    { label: 'printed by watch --json', listen: printed, share: 5 },
  ].map((side) => ({ ...side, times: [] as number[] }));

  console.log(`\nA burst of ${HINTS.toLocaleString('en')} hints (${ROUNDS} rounds; a lost hint fails the run)`);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { listen, times } of sides) times.push(await timeOne(listen));
  }
  await producer.end();

  for (const { label, times, share } of sides) {
    const rate = `${Math.round((HINTS / median(times)) * 1000).toLocaleString('en')}/s`;
    const ratio = median(sides[0].times) / median(times);
    const verdict = share === 1 ? '' : `, ${against(ratio, 'rate', `at least 1/${share}`, ratio >= 1 / share)}`;
    printTimes(label, times, rate + verdict);
  }
}
