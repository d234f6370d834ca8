// What a delay adds to a command's time, divided by that delay, is the number of round trips that it waits for.
import type { Target } from '../../electron/engine/connect/target.ts';
import { Relay } from '../../electron/engine/relay/relay.ts';
import { doorbell, launch, medians, ROW_LINE, timeOf, toExit, toLine } from './command.ts';
import { connect, createQueue } from './queue.ts';
import { barePg, queueFlags } from './start-up.ts';

const QUEUE = 'distant_jobs';
const ROUND_TRIP_MS = 50;
const ROUNDS = 3;
const HINTS = 15;

export async function roundTrips(target: Target) {
  const producer = await connect(target);
  await createQueue(producer, QUEUE, 10);
  const relays = await Promise.all([Relay.start(target), Relay.start(target)]);
  relays[1].delay(ROUND_TRIP_MS / 2);
  const routes = relays.map((relay) => relay.route(target));
  const flags = queueFlags(QUEUE);
  const watch = doorbell('watch', '--json', ...flags);

  async function count(label: string, measure: (route: Target, side: number) => Promise<number>, rounds = ROUNDS) {
    const [near, far] = await medians(
      rounds,
      routes.map((route, side) => () => measure(route, side)),
    );
    const times = [near, far].map((ms) => `${ms.toFixed(0).padStart(7)} ms`).join('');
    console.log(`  ${label.padEnd(32)}${times}${((far - near) / ROUND_TRIP_MS).toFixed(1).padStart(7)} round trips`);
  }

  console.log(`\nWith no delay, then ${ROUND_TRIP_MS} ms a round trip, logins included (medians of ${ROUNDS})`);
  await count('bare pg, first row', (route) => toLine(ROW_LINE, barePg(QUEUE), route));
  await count('watch, first row', (route) => toLine(ROW_LINE, watch, route));
  await count('doctor --for 100ms', (route) => toExit(doorbell('doctor', '--for', '100ms', ...flags), route));
  await count('why', (route) => toExit(doorbell('why', '--job', '7', ...flags), route));
  await count('jobs', (route) => toExit(doorbell('jobs', '--table', QUEUE), route));
  await count('discover', (route) => toExit(doorbell('discover'), route));

  const watchers = routes.map((route) => launch(watch, route));
  await Promise.all(watchers.map((watcher) => watcher.line(ROW_LINE)));
  const ring = `WITH job AS (INSERT INTO ${QUEUE} DEFAULT VALUES RETURNING id) SELECT id, pg_notify('${QUEUE}', id::text) FROM job`;
  const hintToRow = async (_route: Target, side: number) => {
    const [{ id }] = (await producer.query(ring)).rows;
    const row = (watcher) => watcher.line(`"id":"${id}"`);
    const [time] = await Promise.all([timeOf(() => row(watchers[side])), row(watchers[1 - side])]);
    return time;
  };
  await count('commit to row (1.5 at best)', hintToRow, HINTS);
  await Promise.all([...watchers.map((watcher) => watcher.stop()), producer.end()]);
  await Promise.all(relays.map((relay) => relay.close()));
}
