// Every screen, empty, busy and failing. With DOORBELL_SCREENSHOTS naming a folder, each is also photographed there.
import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { onTestFinished, test } from 'vitest';
import { startBusyQueues } from '../support/busy-queues.ts';
import { createDatabase } from '../support/database.ts';
import { ringingQueue } from '../support/fixture.ts';
import { relayTo } from '../support/relay.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';

const { open, watch } = windowOpener();

const SMALL = { width: 1366, height: 768 };
const LARGE = { width: 1920, height: 1080 };
const { DOORBELL_SCREENSHOTS } = process.env;
const PATIENCE = { timeout: 300_000 };

async function violations(page: Page, runOnly?: string[]) {
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ['violations'], runOnly })
    .setLegacyMode()
    .analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
  );
}

/** Audits the screen on show in both themes. `expectClean` then fails with all that was found. */
function auditor(page: Page) {
  const found: string[] = [];
  async function audit(screen: string) {
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      for (const size of DOORBELL_SCREENSHOTS ? [LARGE, SMALL] : []) {
        await page.setViewportSize(size);
        await page.screenshot({ path: join(DOORBELL_SCREENSHOTS, `${screen}-${colorScheme}-${size.width}.png`) });
      }
      await page.setViewportSize(SMALL);
      // The themes differ in nothing but colour.
      const rules = colorScheme === 'dark' ? ['color-contrast', 'link-in-text-block'] : undefined;
      found.push(...(await violations(page, rules)).map((violation) => `${screen}, ${colorScheme}: ${violation}`));
    }
  }
  async function auditDialog(screen: string) {
    await expect(page.getByRole('dialog')).toBeVisible();
    await audit(screen);
    await page.keyboard.press('Escape');
    await expect(page.getByRole('dialog')).toHaveCount(0);
  }
  return { audit, auditDialog, expectClean: () => expect(found).toEqual([]) };
}

test('connecting, the help and a recording', PATIENCE, async () => {
  const queue = await ringingQueue();
  const { url, stop } = await serveWindow([], { PGDATABASE: 'unused' });
  const { page, button, banner, phase, rows } = await open(url);
  const { audit, auditDialog, expectClean } = auditor(page);
  const field = (name: string) => page.getByRole('form').getByLabel(name);
  await expect(button('Open the lab')).toBeVisible();
  await audit('connect-empty');
  await page.keyboard.press('?');
  await auditDialog('keys');
  await page.keyboard.press('g');
  await auditDialog('words');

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
  await audit('connect-failing');
  await button('Remove Billing').click();
  await auditDialog('remove');
  await button('Open Billing').click();
  await page.getByRole('dialog').getByLabel('Password').fill(queue.target.password);
  await audit('password');
  await page.keyboard.press('Enter');
  await expect(phase).toHaveText('listening');
  await page.getByRole('switch').click();
  await auditDialog('arm-production');
  await button('Close session').click();

  await button('Open the sample').click();
  await expect(banner).toBeVisible();
  await audit('recording');
  await rows.entries.last().click();
  await audit('recording-details');
  await stop();
  await expect(page.getByText('Doorbell has exited')).toBeVisible();
  await audit('exited');
  expectClean();
});

test('choosing a queue, and channels alone', PATIENCE, async () => {
  const queue = await ringingQueue();
  await queue.sql('CREATE TABLE mail_jobs (LIKE jobs INCLUDING ALL)');
  await queue.enqueue(3);
  const { page, button, phase, status, hints } = await open((await serveWindow([queue.url])).url);
  const { audit, auditDialog, expectClean } = auditor(page);
  const found = page.getByRole('list', { name: 'Queues found' }).getByRole('button', { name: /^public\.jobs/ });
  await expect(found).toBeVisible();
  await audit('chooser');
  await found.click();
  await button('Correct how the table is read').click();
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText('ready');
  await audit('editor');
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save as a profile').click()]);
  await button('All queues').click();
  await expect(found).toBeVisible();
  await audit('switch-queue');
  await page.getByLabel('A profile file').setInputFiles(await download.path());
  await expect(button('Trust and use')).toBeVisible();
  await auditDialog('profile');

  await status.getByRole('button', { name: /^public\.jobs/ }).click();
  await page.getByLabel('Only channels').fill('events');
  await button('Listen').click();
  await expect(status.locator('.chip')).toHaveText('events');
  await expect(phase).toHaveText('listening');
  await queue.sql(`NOTIFY events, '{"order": 7, "paid": true}'`);
  await hints.entries.click();
  await audit('channels-only');
  expectClean();
});

test('a session that is empty, and then failing', PATIENCE, async () => {
  const queue = await ringingQueue();
  const role = await queue.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const { relay, url } = await relayTo(role);
  const { page, tab, button, status, hints } = await watch(url, 'opaque');
  const { audit, expectClean } = auditor(page);
  await audit('empty-details');
  for (const name of ['Timeline', 'Findings', 'Workers', 'Stepper', 'Jobs']) {
    await tab(name).click();
    await audit(`empty-${name.toLowerCase()}`);
  }

  await queue.sql(`REVOKE SELECT ON jobs FROM ${role.name}`);
  await button('Inspect now').click();
  await expect(status).toContainText('Inspection denied');
  await tab('Jobs').click();
  await button('Read again').first().click();
  await expect(page.getByRole('grid')).toContainText('may not read');
  await tab('Ledger').click();
  await audit('denied');
  relay.refuse();
  await expect(status).toContainText('Listener lost');
  await hints.gaps.first().click();
  await audit('lost');
  expectClean();
});

test('busy queues, of which one is stuck', PATIENCE, async () => {
  const queue = await createDatabase();
  const queues = await startBusyQueues(queue.target);
  onTestFinished(queues.stop);
  const { page, tab, button, banner, panel, phase, hints, attention } = await open(
    (await serveWindow([queue.url])).url,
  );
  const { audit, auditDialog, expectClean } = auditor(page);
  await expect(phase).toHaveText('listening');
  await queues.strandEmails(5);
  await expect(attention.first()).toContainText('worker gap');
  await audit('stuck');
  for (const name of ['Timeline', 'Workers']) {
    await tab(name).click();
    await audit(name.toLowerCase());
  }

  await hints.list.press('Enter');
  await audit('hint');
  await attention.first().click();
  await expect(panel.getByRole('list', { name: 'Gates' })).toBeVisible();
  await audit('why');
  await panel.getByRole('button', { name: 'Why?' }).click();
  await audit('row');
  await banner.getByRole('button', { name: 'Why?' }).click();
  await button('Run doctor').click();
  await expect(panel.getByText(/^\d+ passed$/)).toBeVisible();
  await audit('findings');
  await button('Fold the panel').click();
  await tab('Jobs').click();
  await expect(page.getByRole('grid').getByRole('row').nth(1)).toBeVisible();
  await audit('browse');
  await page.getByRole('grid').getByRole('row').nth(1).click();
  await expect(page.getByRole('region', { name: 'Job', exact: true })).toContainText('Created');
  await audit('browse-job');
  await button('Report…').click();
  await auditDialog('report');
  await button('Record…').click();
  await expect(page.getByRole('dialog')).toBeVisible();
  await audit('record');
  await button('Start recording').click();
  await expect(page.getByRole('region', { name: 'Recorder' })).toBeVisible();
  await button('Close session').click();
  await auditDialog('close');
  await tab('Ledger').click();

  for (const name of 'abcdefgh') await (await queue.connect({ application_name: name })).query('LISTEN jobs');
  await tab('Timeline').click();
  await button('Show more').click();
  await expect(button('Show fewer')).toBeVisible();
  await audit('many-workers');
  expectClean();
});

test('the stepper and the tap', PATIENCE, async () => {
  const queue = await ringingQueue();
  await queue.enqueue(2);
  const { page, tab, button, panel } = await watch(queue.url, 'opaque');
  const { audit, auditDialog, expectClean } = auditor(page);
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
  await audit('tap');

  await page.getByRole('switch', { name: 'Arm writes' }).click();
  await tab('Stepper').click();
  const step = (actor: string, name: string) =>
    panel.getByRole('region', { name: actor }).getByRole('button', { name, exact: true }).click();
  await step('Worker A', 'claim');
  await expect(panel).toContainText('holdsjob 1');
  await audit('stepper');
  await step('Producer P', 'insert…');
  await auditDialog('insert');
  await step('Producer P', 'notify…');
  await auditDialog('notify');
  await step('Worker B', 'job…');
  await auditDialog('job');
  await button('Own SQL…').click();
  await auditDialog('own-sql');
  await step('Worker B', 'claim');
  await expect(panel.getByRole('region', { name: 'Worker B' })).toContainText('holdsjob');
  await step('Worker B', 'complete');
  await auditDialog('confirm');
  expectClean();
});

test('the lab', PATIENCE, async () => {
  const { page, tab, button, phase } = await open((await serveWindow(['lab'])).url);
  const { audit, expectClean } = auditor(page);
  await expect(phase).toHaveText('listening');
  await audit('lab');
  await tab('Scenarios').click();
  await expect(button('Experiments')).toBeVisible();
  await audit('scenarios');
  await page.getByRole('button', { name: 'The start-up race' }).click();
  await button('Play').click();
  await expect(page.getByRole('status', { name: 'Scenario' })).toContainText('as expected');
  await audit('scenario');
  await button('Close the scenario').click();
  await button('Experiments').click();
  await audit('experiments');
  expectClean();
});

test('the audit sees a fault', async () => {
  const { page } = await open((await serveWindow([], { PGDATABASE: 'unused' })).url);
  await page.locator('.tagline').evaluate((tagline) => tagline.style.setProperty('color', '#eee'));
  expect(await violations(page)).toEqual([expect.stringMatching(/^color-contrast: .*tagline/)]);
});
