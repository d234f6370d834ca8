// Stages a missed wake in the real lab, and takes the README's picture of it: npm run screenshot
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Page } from '@playwright/test';
import UPNG from 'upng-js';
import { launchChromium } from '../test/support/chromium.ts';

const PICTURE = 'docs/screenshot.png';
const VIEWPORT = { width: 1360, height: 860 };
/** Keeps the marks apart on the timeline. */
const BEAT_MS = 900;

async function stageMissedWake(page: Page): Promise<void> {
  const controls = page.locator('.lab-controls');
  async function press(...names: string[]) {
    for (const name of names) {
      await controls.getByRole('button', { name, exact: true }).click();
      await page.waitForTimeout(BEAT_MS);
    }
  }
  // Healthy jobs first, so that the missed ones have something to stand out from.
  await press('Start the worker', 'Enqueue', 'Enqueue', 'Enqueue', 'Enqueue', 'Forget to rescan');
  await press('Cut the worker off', 'Enqueue', 'Enqueue');
  await page.getByRole('region', { name: 'Most important finding' }).waitFor();
  await page.waitForTimeout(3 * BEAT_MS);
  await page.getByRole('button', { name: 'Show everything' }).click();
  await page.getByRole('region', { name: 'Rows found' }).locator('[data-flagged=true]').first().click();
  await page.getByRole('figure', { name: 'The job' }).waitFor();
  await page.mouse.move(0, 0);
}

/** A fraction of the size, and the window has few colours to lose. */
function withPalette(png: Buffer): Uint8Array {
  const image = UPNG.decode(png);
  return new Uint8Array(UPNG.encode(UPNG.toRGBA8(image), image.width, image.height, 256));
}

const home = await mkdtemp(join(tmpdir(), 'doorbell-screenshot-'));
const browser = await launchChromium();
const lab = spawn(process.execPath, ['dist/cli/doorbell.js', 'lab', '--web', '--no-open'], {
  env: { ...process.env, DOORBELL_HOME: home },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const closed = once(lab, 'close');
try {
  const { value: url } = await createInterface(lab.stdout)[Symbol.asyncIterator]().next();
  if (!url) throw new Error('The lab did not start.');
  const page = await browser.newPage({ viewport: VIEWPORT, deviceScaleFactor: 1.5, colorScheme: 'dark' });
  await page.goto(url);
  await page.getByRole('button', { name: /^Local/ }).click();
  // Stands in for a desktop's own font, which a headless machine lacks.
  await page.evaluate(`document.body.style.setProperty('--sans', 'Inter, system-ui')`);
  await stageMissedWake(page);
  await writeFile(PICTURE, withPalette(await page.screenshot()));
} finally {
  await browser.close();
  lab.kill();
  await closed;
  await rm(home, { recursive: true });
}
