// The one test that starts real Electron, and so the only one that may skip. It never downloads the binary.
import { join, resolve } from 'node:path';
import { _electron } from '@playwright/test';
import { onTestFinished, test } from 'vitest';
import { findElectron } from '../../../../electron/hosts/cli/window/find-electron.ts';
import { temporaryFolder } from '../../../support/cli.ts';
import { expect } from '../../../support/window.ts';
import { createQueue } from '../client.ts';
import { launching } from './desktop.ts';

test('real Electron opens the window, shows a job, obeys its menu and quits', async ({ skip }) => {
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

  const child = app.process();
  await app.close();
  await expect.poll(() => child.exitCode).toBe(0);
});
