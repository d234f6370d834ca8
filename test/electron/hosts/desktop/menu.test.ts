import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect as expectValue, test } from 'vitest';
import { COMMAND_CHANNEL } from '../../../../electron/hosts/preload/channels.ts';
import { temporaryFolder } from '../../../support/cli.ts';
import { startDesktop } from '../../../support/fake-electron.ts';
import { expect, windowOpener } from '../../../support/window.ts';
import { createQueue, startWeb } from '../client.ts';
import { FORM_ONLY, launching } from './desktop.ts';

const SAMPLE = resolve('renderer/features/recording/missed-wake.jsonl');
const ALWAYS = ['new-session', 'open-recording', 'shortcuts'];
const { open } = windowOpener();

/** The built page in Chromium, joined to the built preload and main process. The web host only serves its files. */
async function openApp(options: Parameters<typeof startDesktop>[0]) {
  const desktop = startDesktop(options);
  const window = await desktop.window();
  const bridge = window.world.doorbell;
  const parts = await open('about:blank');
  const { page } = parts;
  await page.exposeFunction('callPreload', (name, ...input) => bridge[name](...input));
  await page.addInitScript(`window.doorbell = {
    request: (name, input) => callPreload('request', name, input),
    enableMenu: (actions) => callPreload('enableMenu', actions),
  };
  for (const name of ['subscribe', 'onCommand']) {
    const listeners = new Set();
    doorbell[name] = (listener) => (listeners.add(listener), () => listeners.delete(listener));
    window[name] = (message) => listeners.forEach((listener) => listener(message));
  }`);
  for (const name of ['subscribe', 'onCommand']) {
    bridge[name]((message) => page.evaluate(`window.${name}?.(${JSON.stringify(message)})`).catch(() => {}));
  }
  await page.goto((await startWeb()).origin);
  const enabled = () => desktop.seen.menu.items.filter(({ id, enabled }) => id && enabled !== false);
  const expectEnabled = (...ids: string[]) =>
    expectValue.poll(() => new Set(enabled().map(({ id }) => id))).toEqual(new Set([...ALWAYS, ...ids]));
  return { ...parts, ...desktop, window, expectEnabled, dialog: page.getByRole('dialog') };
}

test('each item does what its button does, and is greyed out when that cannot be done', async () => {
  const app = await openApp({ env: launching((await createQueue()).url) });
  const { page, dialog, chooseMenuItem, expectEnabled } = app;
  await expectEnabled('record', 'report', 'close-session');
  for (const [id, title] of Object.entries({ shortcuts: /shortcuts/i, report: /report/i })) {
    chooseMenuItem(id);
    await expect(dialog).toHaveAccessibleName(title);
    await page.keyboard.press('Escape');
    await expect(dialog).toHaveCount(0);
  }

  chooseMenuItem('record');
  await expect(dialog).toHaveAccessibleName(/^Record/);
  // It must not act behind the dialog.
  chooseMenuItem('close-session');
  await app.button('Start recording').click();
  await expectEnabled('report', 'close-session');

  chooseMenuItem('new-session');
  await expect(app.tab('New session')).toHaveAttribute('aria-selected', 'true');
  await expectEnabled();

  const [{ sessionId }] = (await app.window.world.doorbell.request('app.state', {})).value.sessions;
  app.window.contents.send(COMMAND_CHANNEL, { type: 'show', sessionId, finding: 'no-listener' });
  await expect(app.tab('Findings')).toHaveAttribute('aria-selected', 'true');
  await expectEnabled('report', 'close-session');
  chooseMenuItem('close-session');
  await expect(dialog).toContainText('Its recording ends');
  await app.button('Close it').click();
  await expect(page.getByRole('tablist', { name: 'Sessions' })).toHaveCount(0);
  await expectEnabled();
});

test('a recording opens from the dialog, and another file is refused with the cause', async () => {
  const { seen, chooseMenuItem, tab, expectEnabled } = await openApp({ env: launching((await createQueue()).url) });
  await expectEnabled('record', 'report', 'close-session');
  const notes = join(temporaryFolder(), 'notes.txt');
  writeFileSync(notes, 'milk\n');
  seen.chosenFiles = [notes];
  chooseMenuItem('open-recording');
  await expectValue.poll(() => seen.messageBox).toMatch(/notes\.txt.*recording/);

  seen.chosenFiles = [SAMPLE];
  chooseMenuItem('open-recording');
  await expect(tab('missed-wake.jsonl')).toHaveAttribute('aria-selected', 'true');
  await expectEnabled('report', 'close-session');
});

test('an export is announced only once it is saved, and a failed write is reported', async () => {
  const queue = await createQueue();
  await queue.enqueue();
  const { page, tab, button, download, seen } = await openApp({ env: launching(queue.url) });
  await tab('Jobs').click();
  async function exported(...ending: Parameters<ReturnType<typeof download>['end']>) {
    const [file] = await Promise.all([page.waitForEvent('download'), button('Export as CSV').click()]);
    const item = download(file.url(), file.suggestedFilename());
    expectValue(item.dialog).toEqual({ title: 'Save doorbell-jobs.csv', defaultPath: '/downloads/doorbell-jobs.csv' });
    item.end(...ending);
    await expect(button('Export as CSV')).toHaveAttribute('aria-disabled', 'false');
    return [await page.getByText(/^Exported/).allTextContents(), seen.messageBox];
  }
  expectValue(await exported('done', 'cancelled')).toEqual([[], undefined]);
  expectValue(await exported('done', 'completed', '/a/mine.csv')).toEqual([['Exported 1 job as mine.csv.'], undefined]);
  for (const event of ['done', 'updated'] as const) {
    const failure = expectValue.stringContaining(`/${event}.csv could not be written`);
    expectValue(await exported(event, 'interrupted', `/${event}.csv`)).toEqual([[], failure]);
  }
});

test('a second start that names a queue fills in the open form', async () => {
  const { page, app } = await openApp(FORM_ONLY);
  await expect(page.getByText(/\/unused$/)).toBeVisible();
  const launch = { kind: 'default', queue: { table: 'outbox', channels: [] } };
  app.emit('second-instance', {}, [], '/', { launch, env: { DATABASE_URL: 'postgres://ann@db/shop' } });
  await expect(page.getByText('ann@db:5432/shop')).toBeVisible();
  await expect(page.getByLabel('Job table')).toHaveValue('outbox');
});

test.each([
  ['linux', ['&File', 'editMenu', 'viewMenu', '&Window', 'help']],
  ['win32', ['&File', 'editMenu', 'viewMenu', '&Window', 'help']],
  ['darwin', ['appMenu', '&File', 'editMenu', 'viewMenu', 'windowMenu', 'help']],
] as const)('on %s the menus have the standard roles, and their keys', async (platform, titles) => {
  const { seen, window } = startDesktop({ ...FORM_ONLY, platform });
  const { events } = await window();
  const { template, items } = seen.menu;
  expect(template.map(({ role, label }) => role ?? label)).toEqual(titles);
  expect(items.some(({ role }) => role === 'quit')).toBe(platform !== 'darwin');
  expect(items.flatMap(({ accelerator }) => accelerator ?? [])).toEqual([...'NOSEW/'].map((key) => `CmdOrCtrl+${key}`));
  events.emit('context-menu', {}, { isEditable: true });
  expect(seen.popup).toContainEqual({ role: 'paste' });
});
