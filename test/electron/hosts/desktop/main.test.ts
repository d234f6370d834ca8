import { isAbsolute } from 'node:path';
import { expect, test } from 'vitest';
import { MENU_CHANNEL, REQUEST_CHANNEL } from '../../../../electron/hosts/preload/channels.ts';
import { isPrevented, startDesktop } from '../../../support/fake-electron.ts';
import { until } from '../../../support/until.ts';
import { clientOf, createQueue } from '../client.ts';
import { FORM_ONLY, launching, watching } from './desktop.ts';

test('the window is sandboxed, and can neither navigate nor open others', async () => {
  const { seen, window: opened } = startDesktop(FORM_ONLY);
  const window = await opened();
  const { preload, ...preferences } = window.options.webPreferences;
  expect(isAbsolute(preload)).toBe(true);
  expect(preferences).toEqual({
    contextIsolation: true,
    sandbox: true,
    webSecurity: true,
    nodeIntegration: false,
    webviewTag: false,
    spellcheck: false,
  });
  expect(seen).toMatchObject({ sandbox: true, spellChecker: false });
  expect(seen.schemes).toEqual([{ scheme: 'app', privileges: { standard: true, secure: true } }]);
  expect(window.url).toBe('app://doorbell/');
  for (const name of ['will-navigate', 'will-frame-navigate', 'will-attach-webview']) {
    expect(isPrevented(window.events, name), name).toBe(true);
  }
  expect(window.seen.openHandler({ url: 'https://site.example' })).toEqual({ action: 'deny' });
  expect(Object.keys(window.world)).toEqual(['doorbell']);
  expect(Object.keys(window.world.doorbell)).toEqual(['request', 'subscribe', 'onCommand', 'enableMenu']);
});

test('the only permission is to write to the clipboard', async () => {
  const { seen, window } = startDesktop(FORM_ONLY);
  await window();
  for (const [permission, allowed] of Object.entries({
    'clipboard-sanitized-write': true,
    'clipboard-read': false,
    media: false,
  })) {
    expect(seen.permissionCheck(null, permission)).toBe(allowed);
    expect(await new Promise((answer) => seen.permissionRequest(null, permission, answer))).toBe(allowed);
  }
});

test('app:// serves the built page and nothing else', async () => {
  const { seen, window } = startDesktop(FORM_ONLY);
  await window();
  const page = await seen.appHandler(new Request('app://doorbell/'));
  expect(await page.text()).toContain('main.js');
  expect(page.headers.get('content-security-policy')).toBe(
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  );
  for (const url of ['app://other/', 'app://doorbell/..%2fdesktop%2fmain.cjs', 'app://doorbell/../desktop/main.cjs']) {
    expect((await seen.appHandler(new Request(url))).status, url).toBe(404);
  }
});

test('IPC answers only the top frame of our own page', async () => {
  const window = await startDesktop(FORM_ONLY).window();
  const top = (url: string) => ({ senderFrame: { parent: null, url } });
  const strangers = [
    { sender: {} },
    { senderFrame: null },
    { senderFrame: { parent: {}, url: 'app://doorbell/' } },
    ...['file:///index.html', 'data:text/html,', 'app://other/', 'https://doorbell/', ''].map(top),
  ];
  for (const event of strangers) expect((await window.invoke(event, REQUEST_CHANNEL, 'app.state', {})).ok).toBe(false);
  for (const event of strangers) expect((await window.invoke(event, MENU_CHANNEL, ['report'])).ok).toBe(false);
  expect((await window.invoke({}, REQUEST_CHANNEL, 'app.state', {})).ok).toBe(true);
});

test('a second start opens nothing itself, and the first takes its launch and its environment', async () => {
  const queue = await createQueue();
  const first = startDesktop(FORM_ONLY);
  const window = await first.window();
  Object.assign(window, { minimized: true, focused: false });
  const commands = [];
  window.world.doorbell.onCommand((command) => commands.push(command));

  const withoutPassword = queue.url.replace(`:${queue.target.password}`, '');
  const second = startDesktop({
    env: { ...launching(withoutPassword), PGPASSWORD: queue.target.password },
    hasLock: false,
  });
  expect(await second.exited()).toBe(0);
  expect(second.windows).toEqual([]);
  expect(process.env.DOORBELL_LAUNCH).toBeUndefined();
  delete process.env.PGPASSWORD;

  first.app.emit('second-instance', {}, [], '/', second.seen.lockData);
  const client = clientOf(window.world.doorbell);
  await expect.poll(async () => (await client.ask('app.state')).sessions.length).toBe(1);
  expect(window).toMatchObject({ minimized: false, focused: true });
  const [{ sessionId }] = (await client.ask('app.state')).sessions;
  await expect.poll(() => commands).toEqual([{ type: 'show', sessionId }]);

  const { launch, env } = second.seen.lockData;
  first.app.emit('second-instance', {}, [], '/', { env, launch: { ...launch, connection: `${queue.url}_missing` } });
  await expect.poll(() => commands[1]).toEqual({ type: 'menu', action: 'new-session' });
});

test('the app stays awake while a session records, and only then', async () => {
  const { desktop, client, sessionId } = await watching();
  const blockers = () => [...desktop.seen.blockers.values()];
  expect(blockers()).toEqual([]);
  await client.ask('recorder.start', { sessionId, values: false });
  await expect.poll(blockers).toEqual(['prevent-app-suspension']);
  await client.ask('recorder.stop', { sessionId });
  await expect.poll(blockers).toEqual([]);
});

test('a launch that fails leaves the window open, with the cause', async () => {
  const queue = await createQueue();
  const window = await startDesktop({ env: launching(`${queue.url}_missing`) }).window();
  const client = clientOf(window.world.doorbell);
  await expect.poll(async () => (await client.ask('app.state')).startupError).toContain('_missing');
});

test('an unreadable launch is refused without being quoted', async () => {
  const desktop = startDesktop({ env: { DOORBELL_LAUNCH: 'hunter2' } });
  expect(await desktop.exited()).toBe(1);
  expect(desktop.seen.errorBoxes).toEqual([expect.stringMatching(/^DOORBELL_LAUNCH cannot be read;(?!.*hunter2)/)]);
});

test('a failed preload is reported', async () => {
  const desktop = startDesktop(FORM_ONLY);
  (await desktop.window()).events.emit('preload-error', {}, 'preload.cjs', new Error('no bridge'));
  expect(await desktop.exited()).toBe(1);
  expect(desktop.seen.errorBoxes).toEqual(['no bridge']);
});

test.each(['resume', 'focus'])('sleep is one gap, ended by %s', async (signal) => {
  const { queue, desktop, client } = await watching();
  desktop.power.emit('suspend');
  desktop.power.emit('suspend');
  await client.frame(({ totals }) => totals.gaps === 1);
  await queue.enqueue();
  if (signal === 'resume') desktop.power.emit('resume');
  else desktop.app.emit('browser-window-focus');

  const frame = await client.frame(({ rows }) => rows.items[1]?.verdict);
  expect(frame.totals).toMatchObject({ gaps: 1, hints: 0 });
  expect(frame.rows.items).toMatchObject([{ kind: 'gap' }, { verdict: { wake: 'in-gap' } }]);
});

test('after a crash the page gets frames again, though the old one left one unacknowledged', async () => {
  const { queue, desktop, window, client, sessionId } = await watching();
  client.acknowledges = false;
  await client.show(sessionId, { revision: 2 });
  await queue.enqueue();
  const crashed = window.world;
  window.events.emit('render-process-gone', {}, { reason: 'oom' });
  await until(() => window.world !== crashed);
  expect(desktop.seen.messageBox).toContain('oom');

  const reloaded = clientOf(window.world.doorbell);
  await reloaded.show(sessionId);
  expect((await reloaded.frame(({ totals }) => totals.rows === 1)).totals.gaps).toBe(0);
});
