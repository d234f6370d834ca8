import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished, test } from 'vitest';
import { edited, FORGETFUL, node } from '../electron/hosts/cli/drills.ts';
import { ringingQueue } from '../support/fixture.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { open, watch } = windowOpener();
const PATIENT = [', query_timeout: 5_000', ''];

test('a real worker is paused, and a lost wake is staged by hand', async () => {
  const queue = await ringingQueue();
  const { page, tab, button, rows, banner } = await watch(queue.url, 'opaque');
  await page.setViewportSize({ width: 1366, height: 768 });
  await tab('Stepper').click();
  await tab('Breakpoints').click();
  await button('Connect it through the tap').click();
  await page.getByRole('switch', { name: 'Tap' }).click();
  await button('Copy the tap’s address').click();
  const address = await page.evaluate(() => navigator.clipboard.readText());

  await tab('Stepper').click();
  const breakpoints = page.getByRole('region', { name: 'Breakpoints' });
  const status = breakpoints.getByRole('status', { name: 'Your worker' });
  await expect(breakpoints.getByLabel('claim’s reply')).toBeDisabled();
  await button('Arm writes').click();
  await breakpoints.getByLabel('claim’s reply').click();
  await expect(breakpoints.getByLabel('claim’s reply')).toBeChecked();

  await queue.enqueue();
  const env = { DATABASE_URL: address, PGPASSWORD: queue.target.password, PGAPPNAME: '<b>mailer' };
  const worker = spawn(process.execPath, node(edited(FORGETFUL, PATIENT)).slice(1), { env, stdio: 'ignore' });
  const ended = once(worker, 'close');
  onTestFinished(async () => {
    worker.kill();
    await ended;
  });
  await expect(status).toContainText("Paused before a claim's reply <b>mailer");
  await expect(breakpoints.getByRole('cell', { name: 'running' })).toBeVisible();
  await expect(breakpoints).toContainText('FOR UPDATE SKIP LOCKED');
  await expect(breakpoints.getByRole('timer')).toBeVisible();
  await audit(page, 'breakpoint');
  await button('Step').click();
  await expect(status).toContainText('Paused before its next statement');
  await expect(breakpoints).toContainText('About to runUPDATE jobs SET state = $2');
  await button('Continue').click();
  await expect(breakpoints).toContainText('returned 0 rows');

  const producer = page.getByRole('region', { name: 'Producer P' });
  await producer.getByRole('button', { name: 'insert', exact: true }).click();
  await producer.getByRole('button', { name: 'commit' }).click();
  await expect(rows.entries.last()).toHaveText(/^2ready/);
  await button('Let go').click();
  await expect(status).toContainText('No worker is paused.');
  await expect(banner).toContainText(/Job 2 .*hint/);
  expect(await queue.sql('SELECT state FROM jobs ORDER BY id')).toEqual([{ state: 'done' }, { state: 'ready' }]);
});

test("the lab's example leads to a lost wake", async () => {
  const { page, button, banner, rows } = await open((await serveWindow(['lab'])).url);
  await page.setViewportSize({ width: 1366, height: 768 });
  for (const label of ['Try breakpoints', 'Hold its reply', 'Commit a job']) await button(label).click();
  await expect(button('Pass the reply')).toBeEnabled();
  await audit(page, 'breakpoint-example');
  await button('Pass the reply').click();
  await expect(page.getByRole('status', { name: 'Example' })).toContainText('A lost wake');
  await expect(banner).toContainText(/job 1 .*A hint was sent/);
  await expect(rows.entries.last()).toHaveText(/^1.*ready/);
  await button('Stop the worker').click();
  await expect(button('Start the worker')).toBeVisible();
});
