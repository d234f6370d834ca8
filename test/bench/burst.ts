// One transaction rings 200,000 times. Timed from sending COMMIT until the last hint is counted.

import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { until } from '../support/until.ts';
import { doorbell, launch, queueFlags } from './command.ts';
import { commit, connect, createQueue } from './database.ts';
import { medians, report, short } from './figures.ts';

const HINTS = 200_000;
const ROUNDS = 7;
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
  const watch = launch(doorbell('watch', '--json', ...queueFlags(QUEUE)), target);
  let unfinished = '';
  let lastLine = '';
  watch.stdout.setEncoding('utf8').on('data', (text) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    lastLine = lines.at(-1) ?? lastLine;
    for (const line of lines) if (line.startsWith('{"type":"hint"')) heard();
  });
  await until(() => lastLine);
  return async () => {
    await watch.stop();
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

  console.log(
    `\nA burst of ${HINTS.toLocaleString('en')} hints: opaque, ids, and ids printed (a lost hint fails the case)`,
  );
  const sides = [bare, ledger('opaque'), ledger('id'), printed].map((listen) => () => timeOne(listen));
  const [bareMs, opaqueMs, idMs, printedMs] = await medians(ROUNDS, sides).finally(() => producer.end());
  const rates = (ms: number) => ({
    own: HINTS / ms,
    baseline: HINTS / bareMs,
    unit: 'k/s',
    cause: `${short(((ms - bareMs) * 1000) / HINTS)} µs more a hint`,
  });
  for (const ms of [opaqueMs, idMs]) report('200,000 hints; bare `pg`', { ...rates(ms), least: 0.5 });
  report('The same, printed', { ...rates(printedMs), least: 0.2 });
}
