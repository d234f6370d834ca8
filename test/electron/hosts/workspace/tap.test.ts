import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../../support/until.ts';
import { clientOf, createQueue, socketBridge, startWeb } from '../client.ts';

const SAMPLE = 'renderer/features/recording/missed-wake.jsonl';

async function tapped() {
  const queue = await createQueue();
  const { url, workspace } = await startWeb();
  const client = clientOf(await socketBridge(url));
  const sessionId = await client.open(queue.url);
  await client.ask('tap.start', { sessionId });
  const sent = () => client.frames.flatMap(({ tap }) => tap ?? []);
  const shown = (fits) => until(() => [sent().at(-1).running].find((running) => running && fits(running)));
  const { port } = await shown(Boolean);
  const connect = (more = {}) => queue.connect({ port, ...more });
  async function listener() {
    const worker = await connect();
    await worker.query('LISTEN til_jobs');
    return worker;
  }
  const fault = (fault, link?) => client.ask('tap.fault', { sessionId, fault, link });
  return { queue, workspace, client, sessionId, port, sent, shown, connect, listener, fault };
}

test('a fault for one listener spares the others, and needs no arming', async () => {
  const { queue, shown, connect, listener, fault } = await tapped();
  const claimer = await connect();
  await expect(fault('cut')).rejects.toThrow('No worker listens');
  const [silenced, spared] = [await listener(), await listener()];
  const { links } = await shown(({ counts }) => counts.listeners === 2);
  expect(links.map(({ pid }) => pid)).toEqual([silenced, spared, claimer].map(({ processID }) => processID));

  await fault('black-hole', links[0].link);
  await Promise.all([once(spared, 'notification'), queue.enqueue()]);
  expect(await shown((running) => running.links[1].lastHint)).toMatchObject({
    counts: { blackHoled: 1 },
    links: [{ blackHoled: true, lastHint: null }, { blackHoled: false, lastHint: { channel: 'til_jobs' } }, {}],
  });

  await fault('cut', links[0].link);
  expect((await shown(({ counts }) => counts.links === 2)).counts).toEqual({ links: 2, listeners: 1, blackHoled: 0 });
  await expect(fault('cut', links[0].link)).rejects.toThrow('has gone');
  await fault('cut');
  await shown(({ counts }) => counts.links === 1);
  expect((await claimer.query('SELECT 1')).rowCount).toBe(1);
});

test('a transaction shows and ends on a connection that reports neither', async () => {
  const { shown, connect } = await tapped();
  const worker = await connect();
  await worker.query('BEGIN');
  await shown(({ links }) => links[0]?.inTransaction);
  await worker.query('COMMIT');
  expect((await shown(({ links }) => !links[0].inTransaction)).links).toHaveLength(1);
});

test('a busy worker sends nothing to a window that has not acknowledged, and then one frame has the latest', async () => {
  const { queue, client, sessionId, workspace, connect } = await tapped();
  const worker = await connect();
  client.acknowledges = false;
  const acknowledged = client.frames.length;
  await queue.enqueue();
  const held = await until(() => client.frames[acknowledged]);
  for (let look = 0; look < 200; look++) await worker.query('SELECT id FROM jobs WHERE false');
  await worker.query('SELECT id FROM jobs');
  await until(() => workspace.tab(sessionId).tap.view.running.links[0]?.lastFetch?.rows === 1);
  await client.ask('app.state');
  expect(client.frames.at(-1)).toBe(held);

  await client.ask('view.ack', { sessionId, number: held.number });
  const next = await client.frame(({ number }) => number > held.number);
  expect(next.tap.running.links).toMatchObject([{ lastFetch: { claims: false, rows: 1 } }]);

  await client.show(sessionId, { revision: 9 });
  await client.ask('view.ack', { sessionId, number: next.number });
  expect(await client.frame(({ viewRevision }) => viewRevision === 9)).not.toHaveProperty('tap');
});

test('the tap follows a switch of queue, also through a question, and stays as it is when the switch fails', async () => {
  const { queue, workspace, client, sessionId, port, connect, listener, fault } = await tapped();
  const open = async (sessionId, queue) => (await client.ask('queue.open', { sessionId, pick: { queue } })).sessionId;
  const worker = await listener();
  await expect(open(sessionId, { table: 'absent', channels: [] })).rejects.toThrow('absent');
  await worker.query('SELECT 1');

  await fault('refuse');
  await queue.sql('CREATE TABLE mail_jobs (LIKE jobs INCLUDING ALL)');
  const asking = await open(sessionId, { channels: [] });
  expect(workspace.pending(asking)).toBeDefined();
  await expect(connect()).rejects.toThrow('ECONNREFUSED');

  const successor = await open(asking, { table: 'mail_jobs', channels: ['mail'] });
  const { tap } = workspace.tab(successor);
  expect(tap.view).toMatchObject({ running: { port, refusing: false }, notice: expect.stringContaining('again') });
  await (await listener()).query('SELECT id FROM mail_jobs');
  await until(() => tap.view.running.links[0]?.lastFetch);
});

test('the tap says that it stopped if its port is taken during a switch', async () => {
  const { queue, workspace, sessionId, port } = await tapped();
  await queue.sql('CREATE TABLE mail_jobs (LIKE jobs INCLUDING ALL)');
  const asking = await workspace.switchQueue(sessionId, { queue: { channels: [] } });
  const squatter = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  const successor = await workspace.switchQueue(asking, { queue: { channels: ['mail'] } });
  expect(workspace.tab(successor).tap.view).toEqual({
    running: null,
    notice: expect.stringMatching(/^The tap stopped.*is in use/),
  });
});

test.each([
  ['its switch', ({ client, sessionId }) => client.ask('tap.stop', { sessionId })],
  ['its tab', ({ client, sessionId }) => client.ask('session.close', { sessionId })],
  ['Doorbell', ({ workspace }) => workspace.close()],
])('the tap closes with %s, black hole and all', async (_what, close) => {
  const world = await tapped();
  const worker = await world.listener();
  await world.fault('black-hole');
  await Promise.all([once(worker, 'error'), close(world)]);
  await expect(world.connect()).rejects.toThrow('ECONNREFUSED');
  const backend = () => world.queue.sql('SELECT 1 FROM pg_stat_activity WHERE pid = $1', [worker.processID]);
  await until(async () => (await backend()).length === 0);
});

test('a tab that closes while its tap starts leaves no port open', async () => {
  const { workspace, sessionId, port, connect } = await tapped();
  const { tap } = workspace.tab(sessionId);
  await tap.stop();
  await Promise.all([tap.start({ port }), workspace.closeSession(sessionId)]);
  await expect(connect()).rejects.toThrow('ECONNREFUSED');
});

test('a second start, a bad port, a fault without a tap, a recording and the lab are refused', async () => {
  const { client, workspace, sessionId, fault } = await tapped();
  await expect(client.ask('tap.start', { sessionId })).rejects.toThrow('already on');
  await client.ask('tap.stop', { sessionId });
  await expect(client.ask('tap.start', { sessionId, port: 65_536 })).rejects.toThrow('not valid');
  await expect(fault('refuse')).rejects.toThrow('The tap is off');
  const replay = await workspace.openRecording(SAMPLE);
  await expect(client.ask('tap.start', { sessionId: replay })).rejects.toThrow('This is a recording');
  await expect(client.ask('tap.start', await client.ask('lab.open'))).rejects.toThrow('the lab');
});
