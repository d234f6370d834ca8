import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { onTestFinished, test } from 'vitest';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';

const { open } = windowOpener();
const SAMPLE = readFileSync('renderer/features/recording/missed-wake.jsonl', 'utf8');

function newHome() {
  const home = mkdtempSync(join(tmpdir(), 'doorbell-home-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

async function connectPage() {
  // A named database is only offered, and keeps the lab from opening.
  const host = await serveWindow([], { DOORBELL_HOME: newHome(), PGDATABASE: 'unused' });
  const window = await open(host.url);
  const choose = (name, text) =>
    window.page
      .locator('aside input[type=file]')
      .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  return { ...window, choose };
}

async function watchQueue(home) {
  const queue = await createQueue();
  const host = await serveWindow([queue.url, '--table', 'jobs', '--channel', 'bell'], { DOORBELL_HOME: home });
  const window = await open(host.url);
  await expect(window.phase).toHaveText('listening');
  return { ...window, queue };
}

async function saveReport({ page, button }, choose = async () => {}) {
  await button('Report…').click();
  await expect(page.getByRole('dialog').getByRole('checkbox', { checked: false })).toHaveCount(3);
  await choose();
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save the report').click()]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), 'utf8') };
}

test('the sample shows its missed wake, stands still, and offers nothing that needs a database', async () => {
  const window = await connectPage();
  const { page, button, status, panel, rows } = window;
  await button('Open the sample').click();
  await expect(status).toContainText('A recording, not live');
  await expect(panel.getByRole('article', { name: 'missed-in-worker-gap' })).toBeVisible();
  await expect(page.getByRole('tablist', { name: 'Panel' }).getByRole('tab')).toHaveText([
    /Details/,
    /Timeline/,
    /Findings/,
    /Workers/,
  ]);
  for (const name of ['Record…', 'Inspect now', 'Run doctor', 'Pause']) await expect(button(name)).toHaveCount(0);
  await window.tab('Workers').click();
  await expect(panel.getByRole('table', { name: 'Workers' })).toBeVisible();
  await expect(page.getByRole('switch')).toHaveCount(0);

  const waiting = rows.entries.filter({ hasText: 'ready' });
  await expect(waiting).toContainText(/\d+ s/);
  await page.clock.setFixedTime(Date.now() + 10 * 86_400_000);
  await page.reload();
  await expect(waiting).toContainText(/\d+ s/);

  await button('Next finding (])').click();
  await expect(page.getByRole('status', { name: 'Finding' })).toContainText('Finding 1 of');
  await button('Show in the timeline').first().click();
  await button('To end').click();
  await button('Next finding (])').click();
  await expect(button('To end')).toBeVisible();
  await window.tab('Findings').click();

  await panel
    .getByRole('button', { name: /Show job/ })
    .first()
    .click();
  await expect(panel).toContainText('needs a live database');
  const { text } = await saveReport(window);
  expect(text).toContain('missed-in-worker-gap');

  await page.goto('about:blank');
  await page.setViewportSize({ width: 500, height: 800 });
  await page.setContent(text);
  const lineBoxes = await page
    .locator('td time')
    .evaluateAll((times) => times.map((time) => time.getClientRects().length));
  expect(new Set(lineBoxes)).toEqual(new Set([1]));
});

test('a bad file names its line, and a long one that is cut off opens and says so', async () => {
  const { page, status, choose } = await connectPage();
  const [header, first, ...rest] = SAMPLE.trimEnd().split('\n');
  await choose('damaged.jsonl', [header, first, '{oops', '\n'.repeat(1_000_000), ...rest].join('\n'));
  await expect(page.getByRole('alert')).toContainText('damaged.jsonl');
  await expect(page.getByRole('alert')).toContainText(/line 3/i);

  const padding = `${' '.repeat(999)}\r\n`.repeat(3000);
  await choose('long.jsonl', [header, first, padding, ...rest].join('\r\n').slice(0, -5));
  await expect(status).toContainText(/cut off/i);
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('a session is recorded to a private file without its values, which opens when dropped', async () => {
  const home = newHome();
  const window = await watchQueue(home);
  const { page, button, queue, rows, hints, status } = window;
  await button('Record…').click();
  await button('Start recording').click();
  const recorder = page.getByRole('region', { name: 'Recorder' });
  await expect(recorder).toContainText('Recording to');
  await queue.enqueue(2);
  await queue.sql(`NOTIFY bell, 'planted-secret'`);
  await expect(rows.entries).toHaveCount(2);
  await expect(hints.entries).toHaveCount(3);

  const report = await saveReport(window, () => page.getByLabel('Format').selectOption('markdown'));
  expect(report.name).toBe('doorbell-report.md');
  expect(report.text).not.toContain('planted-secret');

  await button('Stop recording').click();
  await expect(recorder).toContainText('Saved to');
  const path = await recorder.locator('code').innerText();
  expect(dirname(path)).toBe(join(home, 'recordings'));
  expect([statSync(dirname(path)).mode & 0o777, statSync(path).mode & 0o777]).toEqual([0o700, 0o600]);
  const stored = readFileSync(path);
  expect(gunzipSync(stored).toString()).not.toContain('planted-secret');

  const dataTransfer = await page.evaluateHandle(
    (content) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(content)], 'night.jsonl.gz'));
      return transfer;
    },
    [...stored],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await expect(status).toContainText('A recording, not live');
  await expect(rows.entries).toHaveCount(2);
  await expect(hints.entries).toHaveCount(3);
  const revealing = await saveReport(window, () => page.getByLabel('Include payloads and job values').check());
  expect(revealing.text).toContain('Redacted: payloads, job values');
});

test('a recording that cannot start says why, and the ledger goes on', async () => {
  const home = newHome();
  writeFileSync(join(home, 'recordings'), '');
  const { page, button, queue, rows } = await watchQueue(home);
  await button('Record…').click();
  await button('Start recording').click();
  await expect(page.getByRole('alert')).toContainText('The folder for recordings cannot be made');
  await button('Cancel').click();
  await queue.enqueue();
  await expect(rows.entries).toHaveCount(1);
});

test('doorbell replay opens its file in the window', async () => {
  const host = await serveWindow(['replay', 'renderer/features/recording/missed-wake.jsonl']);
  const { tab, status, button } = await open(host.url);
  await expect(tab('missed-wake.jsonl')).toBeVisible();
  await expect(status).toContainText('A recording, not live');
  await button('Close session').click();
  await expect(button('Open the sample')).toBeVisible();
});
