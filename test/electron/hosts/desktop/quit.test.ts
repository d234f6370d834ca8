import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { temporaryFolder } from '../../../support/cli.ts';
import { startDesktop } from '../../../support/fake-electron.ts';
import { listening, watching } from './desktop.ts';

test('closing the window closes the connections before the app exits', async () => {
  const { queue, desktop, window } = await watching();
  window.close();
  desktop.quit();
  desktop.quit();
  expect(desktop.seen.exitCode).toBeNull();
  expect(await desktop.exited()).toBe(0);
  await expect.poll(queue.backends).toBe(0);
});

// The stand-in's exit ends no process, so only the app itself can have released the row or stopped the server.
test('quitting rolls back a held claim', async () => {
  const { queue, desktop, client, sessionId } = await watching({ allowWrites: true });
  const unlocked = () => queue.sql('SELECT id, status FROM jobs FOR UPDATE SKIP LOCKED');
  await queue.enqueue();
  await client.ask('stepper.arm', { sessionId, armed: true });
  for (const step of ['begin', 'claim']) await client.ask('stepper.run', { sessionId, step: { actor: 'A', step } });
  expect(await unlocked()).toEqual([]);

  desktop.quit();
  expect(await desktop.exited()).toBe(0);
  expect(await unlocked()).toEqual([{ id: '1', status: 'pending' }]);
});

test('quitting stops the lab and removes its files', async () => {
  const TMPDIR = temporaryFolder();
  // Under root, the server runs as another user.
  chmodSync(TMPDIR, 0o755);
  const { desktop } = await listening({ env: { TMPDIR, DOORBELL_LAUNCH: '{"kind":"lab"}' } });
  const [lab] = readdirSync(TMPDIR);
  const server = Number.parseInt(readFileSync(join(TMPDIR, lab, 'data/postmaster.pid'), 'utf8'), 10);
  const probe = () => process.kill(server, 0);
  expect(probe).not.toThrow();

  desktop.quit();
  expect(await desktop.exited()).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
  await vi.waitFor(() => expect(probe).toThrow('ESRCH'), 20_000);
});

test('on Windows a second start carries the request to quit, and only to the app that it names', async () => {
  const { queue, desktop, client } = await watching();
  const ask = async (pid) => {
    const second = startDesktop({ env: { DOORBELL_LAUNCH: JSON.stringify({ kind: 'quit', pid }) }, platform: 'win32' });
    expect([await second.exited(), second.windows]).toEqual([0, []]);
    desktop.app.emit('second-instance', {}, [], '/', second.seen.lockData);
  };
  await ask(process.pid + 1);
  expect((await client.ask('app.state')).sessions).toHaveLength(1);
  await ask(process.pid);
  expect(await desktop.exited()).toBe(0);
  await expect.poll(queue.backends).toBe(0);
});
