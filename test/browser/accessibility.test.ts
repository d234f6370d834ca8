// The screens that no other test audits: empty, failing, and behind a dialog.
import { test } from 'vitest';
import { ringingQueue } from '../support/fixture.ts';
import { relayTo } from '../support/relay.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit, auditDialog, violations } from './audit.ts';

const { open, watch } = windowOpener();

test('connecting, the help and a recording', async () => {
  const queue = await ringingQueue();
  const { url, stop } = await serveWindow([], { PGDATABASE: 'unused' });
  const { page, button, banner, phase, rows } = await open(url);
  const field = (name: string) => page.getByRole('form').getByLabel(name);
  await expect(button('Open the lab')).toBeVisible();
  await audit(page, 'connect-empty');
  await page.keyboard.press('?');
  await auditDialog(page, 'keys');
  await page.keyboard.press('g');
  await auditDialog(page, 'words');

  await field('Connection string').fill(queue.url);
  await page.getByRole('textbox', { name: 'Name', exact: true }).fill('Billing');
  await page.getByRole('combobox', { name: 'Environment' }).selectOption('production');
  await button('Save').click();
  await expect(button('Open Billing')).toBeVisible();
  await field('Password').fill(queue.target.password);
  await field('Job table').fill('jbos');
  await page.getByText('More').click();
  await button('Test connection').click();
  await expect(page.getByRole('list', { name: 'Stages' })).toContainText('failed');
  await audit(page, 'connect-failing');
  await button('Remove Billing').click();
  await auditDialog(page, 'remove');
  await button('Open Billing').click();
  await page.getByRole('dialog').getByLabel('Password').fill(queue.target.password);
  await audit(page, 'password');
  await page.keyboard.press('Enter');
  await expect(phase).toHaveText('listening');
  await page.getByRole('switch').click();
  await auditDialog(page, 'arm-production');
  await button('Close session').click();

  await button('Open the sample').click();
  await expect(banner).toBeVisible();
  await audit(page, 'recording');
  await rows.entries.last().click();
  await audit(page, 'recording-details');
  await stop();
  await expect(page.getByText('Doorbell has exited')).toBeVisible();
  await audit(page, 'exited');

  // The audit can fail.
  await page.getByText('Doorbell has exited').evaluate((title) => title.style.setProperty('color', '#eee'));
  expect(await violations(page)).toEqual([expect.stringMatching(/^color-contrast: .*exited/)]);
});

test('choosing a queue, and channels alone', async () => {
  const queue = await ringingQueue();
  await queue.sql('CREATE TABLE mail_jobs (LIKE jobs INCLUDING ALL)');
  await queue.enqueue(3);
  const { page, button, phase, status, hints } = await open((await serveWindow([queue.url])).url);
  const found = page.getByRole('list', { name: 'Queues found' }).getByRole('button', { name: /^public\.jobs/ });
  await expect(found).toBeVisible();
  await audit(page, 'chooser');
  await found.click();
  await button('Correct how the table is read').click();
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText('ready');
  await audit(page, 'editor');
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save as a profile').click()]);
  await button('All queues').click();
  await expect(found).toBeVisible();
  await audit(page, 'switch-queue');
  await page.getByLabel('A profile file').setInputFiles(await download.path());
  await expect(button('Trust and use')).toBeVisible();
  await auditDialog(page, 'profile');

  await status.getByRole('button', { name: /^public\.jobs/ }).click();
  await page.getByLabel('Only channels').fill('events');
  await button('Listen').click();
  await expect(status.locator('.chip')).toHaveText('events');
  await expect(phase).toHaveText('listening');
  await queue.sql(`NOTIFY events, '{"order": 7, "paid": true}'`);
  await hints.entries.click();
  await audit(page, 'channels-only');
});

test('a session that is empty, and then failing', async () => {
  const queue = await ringingQueue();
  const role = await queue.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const { relay, url } = await relayTo(role);
  const { page, tab, button, status, hints } = await watch(url, 'opaque');
  await audit(page, 'empty');
  await button('Report…').click();
  await auditDialog(page, 'report');
  await button('Record…').click();
  await expect(page.getByRole('dialog')).toBeVisible();
  await audit(page, 'record');
  await button('Start recording').click();
  await expect(page.getByRole('region', { name: 'Recorder' })).toBeVisible();
  await button('Close session').click();
  await auditDialog(page, 'close');
  for (const name of ['Timeline', 'Findings', 'Workers', 'Stepper', 'History', 'Jobs']) {
    await tab(name).click();
    await audit(page, `empty-${name.toLowerCase()}`);
  }

  await queue.sql(`REVOKE SELECT ON jobs FROM ${role.name}`);
  await button('Inspect now').click();
  await expect(status).toContainText('Inspection denied');
  await tab('Jobs').click();
  await button('Read again').first().click();
  await expect(page.getByRole('grid')).toContainText('may not read');
  await tab('Ledger').click();
  await audit(page, 'denied');
  relay.refuse();
  await expect(status).toContainText('Listener lost');
  await hints.gaps.first().click();
  await audit(page, 'lost');
});

test('the stepper and the tap', async () => {
  const queue = await ringingQueue();
  await queue.enqueue(2);
  const { page, tab, button, panel } = await watch(queue.url, 'opaque');
  await tab('Workers').click();
  await page.getByRole('switch', { name: 'Tap' }).click();
  await expect(panel).toContainText('Nothing is connected through the tap');
  const port = Number(await panel.getByLabel('Port').inputValue());
  const listener = await queue.connect({ port, application_name: 'invoice-mailer' });
  await listener.query('LISTEN bell');
  await button('Cut').click();
  await (await queue.connect({ port, application_name: 'invoice-mailer' })).query('LISTEN bell');
  await tab('Timeline').click();
  await expect(page.locator('.lane-name').filter({ hasText: 'invoice-mailer' })).toHaveText('invoice-mailerobserved');
  await tab('Workers').click();
  await button('Black-hole').click();
  await expect(panel).toContainText('black-holed');
  await audit(page, 'tap');

  await page.getByRole('switch', { name: 'Arm writes' }).click();
  await tab('Stepper').click();
  const step = (actor: string, name: string) =>
    panel.getByRole('region', { name: actor }).getByRole('button', { name, exact: true }).click();
  await step('Worker A', 'claim');
  await expect(panel).toContainText('holdsjob 1');
  await audit(page, 'stepper');
  await step('Producer P', 'insert…');
  await auditDialog(page, 'insert');
  await step('Producer P', 'notify…');
  await auditDialog(page, 'notify');
  await step('Worker B', 'job…');
  await auditDialog(page, 'job');
  await tab(/^Run$/).click();
  await button('Own SQL…').click();
  await auditDialog(page, 'own-sql');
  await step('Worker B', 'claim');
  await expect(panel.getByRole('region', { name: 'Worker B' })).toContainText('holdsjob');
  await step('Worker B', 'complete');
  await auditDialog(page, 'confirm');
});
