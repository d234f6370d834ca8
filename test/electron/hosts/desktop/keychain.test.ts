import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { settingsPath } from '../../../../electron/engine/settings/settings-file.ts';
import { startDesktop } from '../../../support/fake-electron.ts';
import { clientOf, createQueue, draftOf } from '../client.ts';
import { FORM_ONLY } from './desktop.ts';

async function savedWith(keyring: { backend: string; tag: string }) {
  const queue = await createQueue();
  const window = await startDesktop({ ...FORM_ONLY, keyring, platform: 'linux' }).window();
  const client = clientOf(window.world.doorbell);
  const draft = await client.ask('connection.save', { draft: draftOf(queue.url, { name: 'app' }), keepPassword: true });
  return { queue, client, draft, file: readFileSync(settingsPath({}), 'utf8') };
}

const realKeyring = () => ({ backend: 'gnome_libsecret', tag: 'v11' });
const ASKS = { ok: false, code: 'password' };

test('a pasted password goes to the keychain, and is neither in the file nor sent to the page', async () => {
  const { queue, client, draft, file } = await savedWith(realKeyring());
  const list = await client.ask('connection.list');
  expect(list).toMatchObject({ keychain: true, connections: [{ hasPassword: true }] });
  await client.ask('session.open', { draft });
  expect(JSON.stringify([file, draft, list, client.events])).not.toContain(queue.target.password);
});

test.each([
  ['basic_text', 'v11'],
  ['unknown', 'v11'],
  ['gnome_libsecret', 'v10'],
])('nothing is stored with the backend %s and %s ciphertext', async (backend, tag) => {
  const { client, draft, file } = await savedWith({ backend, tag });
  expect(await client.ask('connection.list')).toMatchObject({ keychain: false, connections: [{ hasPassword: false }] });
  expect(file).not.toMatch(/password/i);
  expect(await client.request('session.open', { draft })).toMatchObject(ASKS);
});

test('a keychain that cannot decrypt leads to a question, and the password is kept', async () => {
  const keyring = realKeyring();
  const { client, draft } = await savedWith(keyring);
  keyring.tag = 'v12';
  expect(await client.request('session.open', { draft })).toMatchObject(ASKS);
  keyring.tag = 'v11';
  expect(await client.request('session.open', { draft })).toMatchObject({ ok: true });
});

test('a stored password outlives a new name, but serves no edited route', async () => {
  const { client, draft } = await savedWith(realKeyring());
  const save = (changes: object, keepPassword = true) =>
    client.ask('connection.save', { draft: { ...draft, ...changes }, keepPassword });
  const route = { connection: `${draft.route.connection}?sslmode=disable` };
  expect(await save({ name: 'renamed' })).toMatchObject({ hasPassword: true });
  expect(await client.request('session.open', { draft: { ...draft, route } })).toMatchObject(ASKS);
  expect(await save({ route })).toMatchObject({ hasPassword: false });
});
