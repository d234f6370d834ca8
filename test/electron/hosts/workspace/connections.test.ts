import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { ConnectionStore } from '../../../../electron/engine/settings/connection-store.ts';
import { settingsPath } from '../../../../electron/engine/settings/settings-file.ts';
import { clientOf, createQueue, draftOf, socketBridge, startWeb } from '../client.ts';

async function start() {
  const [queue, { url }] = await Promise.all([createQueue(), startWeb()]);
  const client = clientOf(await socketBridge(url));
  const arm = async (sessionId: string, typedName?: string) =>
    (await client.request('stepper.arm', { sessionId, armed: true, typedName })).ok;
  return { queue, client, arm };
}

test('production needs its name every time, even when opened unsaved and marked afterwards', async () => {
  const { queue, client, arm } = await start();
  const sessionId = await client.open(queue.url.replace('127.0.0.1', 'localhost'));
  const neighbour = await client.open((await createQueue()).url);
  const draft = draftOf(queue.url, { name: 'Billing', environment: 'production' });
  await client.ask('connection.save', { draft, keepPassword: false });
  expect([await arm(sessionId), await arm(sessionId, 'Bill'), await arm(sessionId, ' billing')]).toEqual([
    false,
    false,
    true,
  ]);
  await client.ask('stepper.arm', { sessionId, armed: false });
  expect([await arm(sessionId), await arm(neighbour)]).toEqual([false, true]);
});

test('a page sets no command, and a saved command serves only the saved route', async () => {
  const { queue, client } = await start();
  const passwordCommand = `echo ${queue.target.password}`;
  const planted = draftOf(queue.url, { name: 'app', passwordCommand });
  const draft = await client.ask('connection.save', { draft: planted, passwordCommand, keepPassword: true });
  const open = (changes = {}) => client.request('session.open', { draft: { ...draft, ...changes }, passwordCommand });
  expect(await open()).toMatchObject({ code: 'password' });

  await new ConnectionStore({}, null).save(draft, undefined, passwordCommand);
  expect(await open()).toMatchObject({ ok: true });
  const route = { connection: `${draft.route.connection}?sslmode=disable` };
  expect(await open({ route })).toMatchObject({ code: 'password' });
  await client.ask('connection.save', { draft: { ...draft, route }, keepPassword: true });
  expect(await open({ route })).toMatchObject({ code: 'password' });
});

test('a newer settings file is left alone, and cannot vouch that a database is not production', async () => {
  const { queue, client, arm } = await start();
  const path = settingsPath({});
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, '{"version":99}');
  expect(await client.ask('connection.list')).toMatchObject({ problem: expect.stringContaining('newer release') });
  const draft = draftOf(queue.url, { name: 'app' });
  expect(await client.request('connection.save', { draft, keepPassword: false })).toMatchObject({ ok: false });
  const sessionId = await client.open(queue.url);
  expect([await arm(sessionId), await arm(sessionId, queue.name)]).toEqual([false, true]);
  expect(readFileSync(path, 'utf8')).toBe('{"version":99}');
});

test('a breakpoint is refused on a database that was marked as production after arming', async () => {
  const { queue, client, arm } = await start();
  const sessionId = await client.open(queue.url);
  const setBreakpoint = () =>
    client.ask('stepper.run', { sessionId, step: { actor: 'W', step: 'break', point: 'claim' } });
  await client.ask('tap.start', { sessionId });
  await arm(sessionId);
  expect(await setBreakpoint()).toMatchObject({ outcome: 'ok' });
  const draft = draftOf(queue.url, { name: 'Billing', environment: 'production' });
  await client.ask('connection.save', { draft, keepPassword: false });
  expect(await setBreakpoint()).toMatchObject({ outcome: 'refused', message: expect.stringContaining('production') });
});
