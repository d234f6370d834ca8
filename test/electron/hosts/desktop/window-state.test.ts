import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startDesktop } from '../../../support/fake-electron.ts';
import { FORM_ONLY } from './desktop.ts';

const MAIN = { x: 0, y: 30, width: 1920, height: 1050 };
const LEFT = { x: -2560, y: 0, width: 2560, height: 1440 };
const ON_LEFT = { x: -2400, y: 100, width: 2000, height: 1200 };
const CENTRED = { x: 280, y: 125, width: 1360, height: 860 };

const path = () => join(process.env.DOORBELL_HOME, 'window.json');
const stateAt = (bounds: object, more = {}) =>
  JSON.stringify({ version: 1, bounds, maximized: false, fullScreen: false, ...more });

function windowAfter(saved: string, workAreas = [MAIN]) {
  mkdirSync(process.env.DOORBELL_HOME);
  writeFileSync(path(), saved);
  return startDesktop({ ...FORM_ONLY, workAreas }).window();
}

test.each([
  ['is closed', { maximized: true, fullScreen: false }],
  ['is open at a quit', { maximized: false, fullScreen: true }],
])('a window that %s comes back as it was', async (ending, mode) => {
  const options = { ...FORM_ONLY, workAreas: [MAIN, LEFT] };
  const first = startDesktop(options);
  const window = await first.window();
  expect(window).toMatchObject({ bounds: CENTRED, maximized: false, fullScreen: false });
  Object.assign(window, { bounds: ON_LEFT, ...mode });
  if (ending === 'is closed') window.close();
  first.quit();
  await first.exited();

  expect(JSON.parse(readFileSync(path(), 'utf8'))).toEqual({ version: 1, bounds: ON_LEFT, ...mode });
  expect(await startDesktop(options).window()).toMatchObject({ bounds: ON_LEFT, ...mode });
});

test.each([
  ['on a display that has gone', ON_LEFT, MAIN],
  ['half off the edge', { x: 1500, y: 0, width: 1000, height: 700 }, { x: 920, y: 30, width: 1000, height: 700 }],
  ['too small to use', { x: 50, y: 50, width: 1, height: 1 }, { x: 50, y: 50, width: 900, height: 560 }],
])('a window %s is brought into view', async (_case, saved, shown) => {
  expect((await windowAfter(stateAt(saved))).bounds).toEqual(shown);
});

test.each([
  ['cut off', '{"version":1,'],
  ['from a newer release', stateAt(MAIN, { version: 2 })],
  ['out of range', stateAt({ ...MAIN, x: 2 ** 40 })],
])('a file that is %s gives the first size and place', async (_case, saved) => {
  expect((await windowAfter(saved)).bounds).toEqual(CENTRED);
});
