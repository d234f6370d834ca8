import { test } from 'vitest';
import { expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { open } = windowOpener();

async function openLab() {
  const window = await open((await serveWindow(['lab'])).url);
  await expect(window.phase).toHaveText('listening');
  return window;
}

test('the guided path shows a missed wake, and then its fix', async () => {
  const { page, hints, rows, banner } = await openLab();
  const guide = page.getByRole('region', { name: 'See a missed wake' });
  async function follow(...names: string[]) {
    for (const name of names) await guide.getByRole('button', { name }).click();
  }

  await expect(guide.getByRole('button')).toBeFocused();
  await audit(page, 'lab');
  await follow('Start the worker', 'Forget to rescan', 'Cut the worker off');
  await expect(banner).toContainText(/job \d+ has waited.*while its worker was reconnecting/);
  await expect(guide).toContainText(/A missed wake: job \d+ stays ready.*as Doorbell was/);
  await expect(page.getByRole('status', { name: 'Worker' })).toContainText('listening');
  await expect(rows.entries.last()).toHaveText(/^\d+defaultready.*worker gapnamed$/);

  await page.reload();
  await expect(guide).toContainText('A missed wake');
  await follow('Rescan on reconnect', 'Cut the worker off', 'Restore the worker');
  await expect(guide).toContainText('The worker is taking jobs again');
  await expect(rows.entries.last()).toHaveText(/^\d+defaultdone/);
  await expect(banner).toContainText(/^Earlier.*reconnect/);
  await expect(hints.count).toHaveText('1');
});

test('the guided missed wake is named beside the busy queue, whose worker is not blamed', async () => {
  const { page, rows, banner, button } = await openLab();
  const guide = page.getByRole('region', { name: 'See a missed wake' });
  await button('Start a busy queue').click();
  await expect(rows.entries.filter({ hasText: 'done' }).nth(2)).toBeVisible();
  for (const name of ['Start the worker', 'Forget to rescan', 'Cut the worker off'])
    await guide.getByRole('button', { name }).click();
  await expect(guide).toContainText(/A missed wake: job \d+ stays ready/);
  await expect(banner).toContainText(/^default: .*reconnecting/);
  await expect(banner).not.toContainText('metrics');
});

test('the lab’s buttons plant a silent job and a job in a gap', async () => {
  const { rows, phase, button } = await openLab();
  await button('Enqueue without ringing').click();
  await expect(rows.entries.last()).toHaveText(/no-hint$/);
  await button('Cut the listener').click();
  await expect(phase).not.toHaveText('listening');
  await button('Enqueue').click();
  await button('Restore the listener').click();
  await expect(rows.entries.last()).toHaveText(/in-gap$/);
});

test('without the server binaries the window opens and gives the install command', async () => {
  const { page, button } = await open((await serveWindow([], { DOORBELL_PG_BIN: import.meta.dirname })).url);
  await expect(page.getByRole('complementary').locator('pre')).toContainText(/postgresql/i);
  await expect(page.getByRole('complementary').first()).toContainText('See it without a database');
  await expect(button('Open the lab')).toHaveCount(0);
  await expect(button('Connect')).toBeVisible();
});
