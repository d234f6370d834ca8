import { once } from 'node:events';
import { type AddressInfo, createConnection, createServer } from 'node:net';
import type { Target } from '../../electron/engine/connect/target.ts';
import { LOOPBACK, Relay } from '../../electron/engine/relay/relay.ts';
import { doorbell, launch, medians, printMedians, ROW_LINE, timeOf } from './command.ts';
import { connect, createQueue } from './queue.ts';
import { barePg, queueFlags } from './start-up.ts';

const QUEUE = 'distant_jobs';
const ROUND_TRIP_MS = 50;
const ROUNDS = 3;
const HINTS = 15;

/** Counts the longest chain of questions that each followed an answer, which the machine's load hardly changes. */
async function countChain(upstream: Target) {
  const chain = { length: 0 };
  const server = createServer({ noDelay: true }, (client) => {
    const relay = createConnection({ port: upstream.port, host: LOOPBACK, noDelay: true });
    let asked: number | null = null;
    client.on('data', () => {
      asked ??= chain.length + 1;
    });
    relay.on('data', () => {
      chain.length = Math.max(chain.length, asked ?? 0);
      asked = null;
    });
    client.on('error', () => relay.destroy()).pipe(relay);
    relay.on('error', () => client.destroy()).pipe(client);
  }).listen(0, LOOPBACK);
  await once(server, 'listening');
  return { chain, server, route: { ...upstream, port: (server.address() as AddressInfo).port } };
}

export async function roundTrips(target: Target) {
  const producer = await connect(target);
  await createQueue(producer, QUEUE, 10);
  const relay = await Relay.start(target);
  relay.delay(ROUND_TRIP_MS / 2);
  const { chain, server, route } = await countChain(relay.route(target));
  const flags = queueFlags(QUEUE);
  const watch = doorbell('watch', '--json', ...flags);

  let bare: number | undefined;
  async function count(label: string, args: string[], line?: string) {
    let trips = 0;
    const run = async () => {
      chain.length = 0;
      const command = launch(args, route);
      const time = await timeOf(() => (line ? command.line(line) : command.finished()));
      trips = chain.length;
      await command.stop();
      return time;
    };
    const [time, length] = await medians(ROUNDS, [run, async () => trips]);
    bare ??= time;
    const figures = `${time.toFixed(0).padStart(7)} ms (${(time / bare).toFixed(1)}×)${String(length).padStart(5)}`;
    console.log(`  ${label.padEnd(32)}${figures} round trips`);
  }

  console.log(`\nAt ${ROUND_TRIP_MS} ms a round trip, logins included (medians of ${ROUNDS})`);
  await count('bare pg, first row', barePg(QUEUE), ROW_LINE);
  await count('watch, first row', watch, ROW_LINE);
  await count('doctor --for 100ms', doorbell('doctor', '--for', '100ms', ...flags));
  await count('why', doorbell('why', '--job', '7', ...flags));
  await count('jobs', doorbell('jobs', '--table', QUEUE));
  await count('discover', doorbell('discover'));

  const watcher = launch(watch, route);
  await watcher.line(ROW_LINE);
  const ring = `WITH job AS (INSERT INTO ${QUEUE} DEFAULT VALUES RETURNING id) SELECT id, pg_notify('${QUEUE}', id::text) FROM job`;
  const hintToRow = async () => {
    const [{ id }] = (await producer.query(ring)).rows;
    await watcher.line(`"payload":"${id}"`);
    return timeOf(() => watcher.line(`"id":"${id}"`));
  };
  const distant = await connect(route);
  const oneTrip = () => timeOf(() => distant.query('SELECT'));
  printMedians('one SELECT; a hint to its row', await medians(HINTS, [oneTrip, hintToRow]));
  await Promise.all([watcher.stop(), producer.end(), distant.end()]);
  server.close();
  await relay.close();
}
