import { test } from 'vitest';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';

const { open, watch } = windowOpener();

async function openScenarios() {
  const window = await open((await serveWindow(['lab'])).url);
  await window.tab('Scenarios').click();
  return { ...window, catalogue: window.page.getByRole('navigation', { name: 'Scenarios' }) };
}

test('a scenario is stepped, then played, and the ledger moves beside it', async () => {
  const { page, panel, catalogue, button, tab, rows } = await openScenarios();
  const status = page.getByRole('status', { name: 'Scenario' });
  const results = panel.locator('tbody').getByRole('img', { name: 'As expected', exact: true });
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

  await button('Start the scenario again').click();
  await expect(results).toHaveCount(0);
  await button('Close the scenario').click();
  await expect(panel).toContainText('Pick a scenario');
});

test('measuring fills the table and plots every run of poll-tax', async () => {
  const { panel, button } = await openScenarios();
  const row = (name) => panel.getByRole('row').filter({ hasText: name });
  await button('Experiments').click();
  await expect(row('poll-tax')).toContainText('not run');
  await button('Measure poll-tax').click();
  await expect(row('poll-tax')).toContainText(/\d+ of 30/);
  const plot = panel.getByRole('img', { name: /Poll every 200 ms: median .* Bell: median/ });
  await expect(plot.locator('circle')).toHaveCount(60);

  await button('Measure').click();
  await expect(row('commit-delivers')).toContainText('30 of 30');
  await button('Stop').click();
  await expect(button('Measure')).toBeVisible();
});

test('only the lab has scenarios', async () => {
  const { tab } = await watch((await createQueue()).url);
  await expect(tab('Details')).toBeVisible();
  await expect(tab('Lab')).toHaveCount(0);
});

test.each([
  [[], 'read-only'],
  [['--allow-writes'], 'writes armed'],
])('a window opened with %j starts as %s', async (flags, shown) => {
  const { url } = await createQueue();
  const { status } = await open((await serveWindow([url, '--table', 'jobs', ...flags])).url);
  await expect(status).toContainText(shown);
});
