import { onTestFinished, test } from 'vitest';
import { INTERVALS } from '../../electron/engine/intervals.ts';
import { startWeb } from '../electron/hosts/client.ts';
import { expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { open } = windowOpener();

async function openScenarios() {
  const window = await open((await serveWindow(['lab'])).url);
  await window.tab('Scenarios').click();
  return { ...window, catalogue: window.page.getByRole('navigation', { name: 'Scenarios' }) };
}

test('a scenario is stepped, then played, and the ledger moves beside it', async () => {
  const { page, panel, catalogue, button, tab, rows } = await openScenarios();
  const status = page.getByRole('status', { name: 'Scenario' });
  const results = panel.locator('tbody').getByRole('img', { name: 'As expected', exact: true });
  await expect(catalogue).toBeVisible();
  await audit(page, 'scenarios');
  await catalogue.getByRole('button', { name: 'The start-up race' }).click();
  await expect(status).toHaveText(/^\s*0 of \d+$/);
  await expect(results).toHaveCount(0);

  await button('Step').click();
  await expect(results).toHaveCount(1);
  await tab('Details').click();
  await page.getByRole('tablist', { name: 'Panel' }).getByRole('tab', { name: 'Lab' }).click();
  await expect(results).toHaveCount(1);

  await button('Play').click();
  await expect(status).toContainText('as expected');
  await expect(results).toHaveCount(await panel.locator('tbody tr').count());
  await expect(panel.locator('.lesson')).toBeInViewport();
  await expect(rows.entries.first()).toBeVisible();
  await audit(page, 'scenario');

  await button('Start the scenario again').click();
  await expect(results).toHaveCount(0);
  await button('Close the scenario').click();
  await expect(panel).toContainText('Pick a scenario');
});

test('measuring fills the table and plots every run of poll-tax', async () => {
  const { page, panel, button } = await openScenarios();
  const row = (name) => panel.getByRole('row').filter({ hasText: name });
  await button('Experiments').click();
  await expect(row('poll-tax')).toContainText('not run');
  await button('Measure poll-tax').click();
  await expect(row('poll-tax')).toContainText(/\d+ of 30/);
  const plot = panel.getByRole('img', { name: /Poll every 200 ms: median .* Bell: median/ });
  await expect(plot.locator('circle')).toHaveCount(60);
  await audit(page, 'experiments');

  await button('Measure').click();
  await expect(row('commit-delivers')).toContainText('30 of 30');
  await button('Stop').click();
  await expect(button('Measure')).toBeVisible();
});

test('a scenario that is left until its transaction times out says so', async () => {
  const { holdMs } = INTERVALS;
  onTestFinished(() => void Object.assign(INTERVALS, { holdMs }));
  INTERVALS.holdMs = 1500;
  const { url, workspace } = await startWeb();
  const { stepper } = workspace.tab(await workspace.openLab());
  const { page, panel, button, tab } = await open(url);
  await tab('Scenarios').click();
  await button('Three rows under one hint').click();
  const hasRun = (name) => stepper.records.some(({ step }) => step === name);
  for (let line = 1; !hasRun('insert'); line++) {
    await button('Step').click();
    await expect(page.getByRole('status', { name: 'Scenario' })).toContainText(`${line} of`);
  }
  await expect.poll(() => hasRun('timeout')).toBe(true);
  await button('Play').click();
  await expect(panel).toContainText("P's transaction timed out");
  await expect(page.getByRole('status', { name: 'Scenario' })).toContainText('differs');
});
