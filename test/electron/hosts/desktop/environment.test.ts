// Where the app's variables and folder come from: its command line, a second start, or the login shell.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ConnectionStore } from '../../../../electron/engine/settings/connection-store.ts';
import { temporaryFolder } from '../../../support/cli.ts';
import { startDesktop } from '../../../support/fake-electron.ts';
import { sshAgent, sshd } from '../../../support/sshd.ts';
import { until } from '../../../support/until.ts';
import { clientOf, createQueue, draftOf } from '../client.ts';
import { FORM_ONLY, launching, listening } from './desktop.ts';

const withoutPassword = (url: string) => url.replace(/:[^:@/]+@/, '@');

/** An open app, and a way to start it again with variables that it does not have. */
async function running() {
  const first = startDesktop(FORM_ONLY);
  const client = clientOf((await first.window()).world.doorbell);
  async function startAgain(env: Record<string, string>, cwd: string) {
    const before = { ...process.env };
    const second = startDesktop({ env, cwd, hasLock: false });
    await second.exited();
    for (const name of Object.keys(env)) vi.stubEnv(name, before[name]);
    first.app.emit('second-instance', {}, [], cwd, second.seen.lockData);
  }
  const firstTab = () =>
    until(async () => {
      const { sessions, startupError } = await client.ask('app.state');
      if (startupError) throw new Error(startupError);
      return sessions[0];
    });
  return { client, startAgain, firstTab };
}

test('started by the command line, the app logs in to a bastion with the agent', async () => {
  const [queue, { home, destination }] = await Promise.all([createQueue(), sshd()]);
  const SSH_AUTH_SOCK = await sshAgent(home.path('id_ed25519'));
  rmSync(home.path('id_ed25519'));
  const { client } = await listening({
    env: { ...home.env, SSH_AUTH_SOCK, ...launching(queue.url, { ssh: destination }) },
  });
  await queue.enqueue();
  expect((await client.frame(({ totals }) => totals.hints)).totals.hints).toBe(1);
});

test("a second start's key file and password command are found from its own folder, with its variables", async () => {
  const [queue, { home, destination }, app] = await Promise.all([createQueue(), sshd(), running()]);
  const project = temporaryFolder();
  copyFileSync(home.path('id_ed25519'), join(project, 'deploy-key'));
  rmSync(home.path('id_ed25519'));
  writeFileSync(join(project, 'staging.secret'), queue.target.password);
  const options = { ssh: destination, sshKey: 'deploy-key', passwordCommand: 'cat "$STAGE.secret"' };
  await app.startAgain({ ...home.env, STAGE: 'staging', ...launching(withoutPassword(queue.url), options) }, project);
  expect(await app.firstTab()).toMatchObject({ database: queue.name });
});

test('so are its profile and its service file', async () => {
  const [queue, app] = await Promise.all([createQueue(), running()]);
  const project = temporaryFolder();
  const startupError = async () => (await app.client.ask('app.state')).startupError;
  await app.startAgain(launching(queue.url, { queue: { profile: 'doorbell.json', channels: [] } }), project);
  await expect.poll(startupError).toContain(join(project, 'doorbell.json'));

  writeFileSync(join(project, 'services'), '[shop]\nport=none');
  await app.startAgain({ PGSERVICEFILE: 'services', ...launching('service=shop') }, project);
  await expect.poll(startupError).toContain(`line 2 of ${join(project, 'services')}`);
});

test('a second start that names only DATABASE_URL is what the form then opens', async () => {
  const [queue, app] = await Promise.all([createQueue(), running()]);
  await app.startAgain({ DATABASE_URL: queue.url }, temporaryFolder());
  await expect.poll(async () => (await app.client.ask('app.state')).environment).toContain(queue.name);
  await app.client.open(null);
  expect(await app.firstTab()).toMatchObject({ database: queue.name });
});

test("from the Dock, a password command finds the programs on the login shell's PATH", async () => {
  const queue = await createQueue();
  const HOME = temporaryFolder();
  mkdirSync(join(HOME, 'brew'));
  writeFileSync(join(HOME, 'brew/vault-of-tests'), `#!/bin/sh\necho ${queue.target.password}`, { mode: 0o755 });
  for (const name of ['.profile', '.zprofile']) {
    writeFileSync(join(HOME, name), 'echo Welcome; export PATH="$HOME/brew:$PATH" PGDATABASE=from_profile');
  }
  const draft = draftOf(withoutPassword(queue.url), { name: 'shop' });
  const { id } = await new ConnectionStore(process.env, null).save(draft, undefined, 'vault-of-tests');
  const before = { ...process.env };
  onTestFinished(() => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, before);
  });

  const window = await startDesktop({ env: { HOME, TERM: '' }, platform: 'darwin' }).window();
  const client = clientOf(window.world.doorbell);
  await until(() => process.env.PGDATABASE);
  await expect.poll(async () => (await client.ask('app.state')).environment).toMatch(/from_profile$/);
  await client.open(null, { ...draft, id });
});
