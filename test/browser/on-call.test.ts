import { readFile } from 'node:fs/promises';
import type { Locator } from '@playwright/test';
import { test } from 'vitest';
import { ringingQueue, startWorker } from '../support/fixture.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';

const { open } = windowOpener();

const MOST_TABS = 40;

test('by keyboard alone: from an empty screen to a saved connection, a missed wake, its cause, a claim and a report', async () => {
  const queue = await ringingQueue();
  const worker = await startWorker(queue, { name: 'mailer', rescans: false });
  const window = await open((await serveWindow([], { PGDATABASE: 'unused' })).url);
  const { page, button, tab, phase, banner, panel, rows } = window;
  const { keyboard } = page;
  const dialog = page.getByRole('dialog');
  async function tabTo(control: Locator, key = 'Tab') {
    await expect(control).toBeVisible();
    const isFocused = () => control.evaluate((element) => element === document.activeElement);
    for (let presses = 0; presses < MOST_TABS && !(await isFocused()); presses++) await keyboard.press(key);
    await expect(control).toBeFocused();
  }
  async function activate(control: Locator, key?: string) {
    await tabTo(control, key);
    await keyboard.press('Enter');
  }

  await tabTo(page.getByLabel('Connection string'));
  await keyboard.type(queue.url);
  await tabTo(page.getByRole('textbox', { name: 'Name', exact: true }));
  await keyboard.type('Billing');
  await tabTo(page.getByRole('combobox', { name: 'Environment' }));
  await keyboard.type('s');
  await activate(button('Save'));
  await activate(button('Open Billing'));
  await expect(dialog.getByLabel('Password')).toBeFocused();
  await expect(dialog).toContainText(`a password for the role "${queue.target.user}".`);
  await keyboard.type(queue.target.password);
  await keyboard.press('Enter');
  await expect(tab('Billing staging')).toBeVisible();
  await expect(phase).toHaveText('listening');

  await keyboard.press('p');
  for (let presses = 0; presses < 2; presses++) await keyboard.press('ArrowLeft');
  const workers = panel.getByRole('table', { name: 'Workers' });
  await expect(workers).toContainText('mailer');
  await worker.cut();
  await expect(workers).toContainText('disconnected');
  await queue.enqueue();
  await expect(rows.entries).toHaveCount(1);
  await worker.restore();
  await expect(banner).toContainText(/Job 1 has waited.*while its worker was reconnecting/);

  await keyboard.press('w');
  const finding = panel.getByRole('article', { name: 'missed-in-worker-gap' });
  await expect(finding).toBeFocused();
  await expect(finding).toContainText(/"mailer".*LISTEN/s);
  await activate(button('Show job 1'));
  await expect(rows.selected).toHaveText(/^1ready/);
  await expect(panel).toBeFocused();
  await expect(panel).toContainText(/mailer.*away.*was reconnecting/);

  await activate(page.getByRole('switch', { name: 'Arm writes' }), 'Shift+Tab');
  await expect(page.getByRole('switch', { name: 'Arm writes' })).toBeChecked();
  await keyboard.press('c');
  const workerA = panel.getByRole('region', { name: 'Worker A' });
  await expect(workerA).toContainText('holdsjob 1');
  await keyboard.press('p');
  await activate(workerA.getByRole('button', { name: 'commit', exact: true }));
  await expect(rows.entries).toHaveText([/^1running/]);
  expect(await queue.sql('SELECT state FROM jobs')).toEqual([{ state: 'running' }]);

  await keyboard.press('1');
  await activate(button('Report…'), 'Shift+Tab');
  const saved = page.waitForEvent('download');
  await activate(button('Save the report'));
  expect(await readFile(await (await saved).path(), 'utf8')).toContain('missed-in-worker-gap');
  await expect(button('Report…')).toBeFocused();
});
