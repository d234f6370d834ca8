// The one test that starts real Electron, and so the only one that may skip. It never downloads the binary.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { _electron } from '@playwright/test';
import { onTestFinished, test } from 'vitest';
import { findElectron } from '../../../../electron/hosts/cli/window/desktop.ts';
import { temporaryFolder } from '../../../support/cli.ts';
import { expect } from '../../../support/window.ts';
import { createQueue, draftOf } from '../client.ts';
import { launching } from './desktop.ts';

test('real Electron opens the window, shows a job, obeys its menu, saves a file, keeps a password and quits', async ({
  skip,
}) => {
  skip(!process.env.DOORBELL_SMOKE, 'it needs the Electron binary and a display; set DOORBELL_SMOKE=1 to run it');
  const packageRoot = resolve('.');
  const { platform, env } = process;
  const isRoot = process.getuid?.() === 0;
  const electron = await findElectron({ packageRoot, platform, env, isRoot, interactive: false, tell: console.log });
  if ('obstacle' in electron) throw new Error(`The smoke test cannot run, because ${electron.obstacle}`);

  const queue = await createQueue();
  const app = await _electron.launch({
    // Without a path Playwright would download one, and without the sandbox it would prove less.
    executablePath: electron.binary,
    chromiumSandbox: true,
    args: [packageRoot, `--user-data-dir=${join(temporaryFolder(), 'profile')}`],
    env: { ...env, ELECTRON_RUN_AS_NODE: undefined, ...launching(queue.url) },
  });
  onTestFinished(() => app.close());
  const page = await app.firstWindow();
  await expect(page.getByRole('status', { name: 'Listener' })).toHaveText('listening');
  expect(page.url()).toBe('app://doorbell/');
  expect(await page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);

  await queue.enqueue();
  await expect(page.getByRole('region', { name: 'Rows found', exact: true }).getByRole('option')).toHaveCount(1);
  await app.evaluate(({ Menu }) => Menu.getApplicationMenu().getMenuItemById('shortcuts').click());
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toBeVisible();

  await page.keyboard.press('Escape');

  // No test can press a native dialog's button, so this listener reads what the app's own asked for, and answers.
  const report = join(temporaryFolder(), 'report.html');
  const asked = app.evaluate(
    ({ session }, path) =>
      new Promise((resolve) =>
        session.defaultSession.once('will-download', (_event, item) => {
          const { title } = item.getSaveDialogOptions();
          item.setSavePath(path);
          item.once('done', (_event, state) => resolve({ title, state }));
        }),
      ),
    report,
  );
  await app.evaluate(({ Menu }) => Menu.getApplicationMenu().getMenuItemById('report').click());
  await page.getByRole('button', { name: 'Save the report' }).click();
  expect(await asked).toEqual({ title: 'Save doorbell-report.html', state: 'completed' });
  expect(readFileSync(report, 'utf8')).toMatch(/<html/i);

  const request = (name, input = {}) => page.evaluate(([name, input]) => doorbell.request(name, input), [name, input]);
  const saved = await request('connection.save', { draft: draftOf(queue.url, { name: 'shop' }), keepPassword: true });
  const { keychain } = (await request('connection.list')).value;
  // Linux may have no keyring, and must then store nothing.
  if (platform !== 'linux') expect(keychain).toBe(true);
  expect(await request('session.open', { draft: saved.value })).toMatchObject(
    keychain ? { ok: true } : { code: 'password' },
  );

  const child = app.process();
  await app.close();
  await expect.poll(() => child.exitCode).toBe(0);
  await expect.poll(queue.backends).toBe(0);
});
