import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { LOOPBACK, Relay } from '../../../../electron/engine/relay/relay.ts';
import { createDatabase } from '../../../support/database.ts';
import { relayTo } from '../../../support/relay.ts';
import { until } from '../../../support/until.ts';

async function relayedDatabase() {
  const db = await createDatabase();
  const { relay, target } = await relayTo(db);
  const open = () => db.connect({ ...target, application_name: 'relayed' });
  const backends = () =>
    db.sql("SELECT query FROM pg_stat_activity WHERE application_name = 'relayed' AND datname = current_database()");
  return { db, relay, open, backends };
}

async function relayedSockets() {
  const upstream = createServer({ allowHalfOpen: true }).listen(0, LOOPBACK);
  await once(upstream, 'listening');
  const relay = await Relay.start({ host: LOOPBACK, port: upstream.address().port });
  const client = connect({ port: relay.port, host: LOOPBACK, allowHalfOpen: true }).on('error', () => {});
  const [server] = await once(upstream, 'connection');
  server.on('error', () => {});
  onTestFinished(async () => {
    client.destroy();
    server.destroy();
    upstream.close();
    await relay.close();
  });
  return { relay, client, server, upstream };
}

test('cut ends both sides, and new connections are served', async () => {
  const { relay, open, backends } = await relayedDatabase();
  const client = await open();
  relay.cut();
  await expect(client.query('SELECT 1')).rejects.toThrow();
  await until(async () => (await backends()).length === 0);
  expect((await (await open()).query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);
});

test('refuse also turns new connections away, until restore', async () => {
  const { relay, open } = await relayedDatabase();
  const client = await open();
  relay.refuse();
  await expect(client.query('SELECT 1')).rejects.toThrow();
  await expect(open()).rejects.toThrow();
  relay.restore();
  expect((await (await open()).query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);
});

test('a black hole passes nothing and closes nothing, and restore delivers what it held', async () => {
  const { db, relay, open, backends } = await relayedDatabase();
  const client = await open();
  relay.blackHole();
  const answer = client.query('SELECT 1 AS n');
  const newcomer = open();
  await expect(db.connect({ ...relay.route(db.target), connectionTimeoutMillis: 200 })).rejects.toThrow('timeout');
  expect(await backends()).toEqual([{ query: '' }]);
  relay.restore();
  expect((await answer).rows).toEqual([{ n: 1 }]);
  await newcomer;
});

test("a black hole hides the server's close until restore", async () => {
  const { db, relay, open, backends } = await relayedDatabase();
  const client = await open();
  const errors: string[] = [];
  client.on('error', ({ message }) => errors.push(message));
  relay.blackHole();
  await db.sql('SELECT pg_terminate_backend($1)', [client.processID]);
  await until(async () => (await backends()).length === 0);
  await db.sql('SELECT 1');
  expect(errors).toEqual([]);
  relay.restore();
  await until(() => errors.length > 0);
  expect(errors[0]).toContain('administrator command');
});

test('delay holds each direction back', async () => {
  const { relay, open } = await relayedDatabase();
  const client = await open();
  relay.delay(100);
  const sentAt = performance.now();
  await client.query('SELECT 1');
  expect(performance.now() - sentAt).toBeGreaterThanOrEqual(200);
});

test('bytes keep their order as faults change, and a half-closed client still gets its answer', async () => {
  const { relay, client, server } = await relayedSockets();
  const sent = randomBytes(4_000_000);
  const faults = [() => relay.delay(5), () => relay.restore(), () => relay.delay(1)];
  let chunks = 0;
  server.on('data', () => faults[chunks++ % faults.length]()).pipe(server);
  client.end(sent);
  expect((await buffer(client)).equals(sent)).toBe(true);
});

test.each([
  ['a reader that has stopped', () => {}],
  ['a black hole', (relay) => relay.blackHole()],
])('%s holds the sender back', async (_, fault) => {
  const { relay, client, server } = await relayedSockets();
  fault(relay);
  const megabyte = Buffer.alloc(2 ** 20);
  const drains = () => once(server, 'drain', { signal: AbortSignal.timeout(500) }).catch(() => null);
  let megabytes = 1;
  while ((server.write(megabyte) || (await drains())) && megabytes < 256) megabytes++;
  expect(megabytes).toBeLessThan(256);

  relay.restore();
  server.end();
  expect((await buffer(client)).length).toBe(megabytes * megabyte.length);
});

test('a client is dropped when the server is down', async () => {
  const { relay, upstream } = await relayedSockets();
  upstream.close();
  expect(await buffer(connect(relay.port, LOOPBACK))).toHaveLength(0);
});
