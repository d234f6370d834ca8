import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { app, type BrowserWindow, dialog } from 'electron';
import { messageOf } from '../../../shared/user-error.ts';
import { launch } from '../workspace/launch.ts';
import { Workspace } from '../workspace/workspace.ts';
import { confine, hardenSession } from './hardening.ts';
import { type Invocation, invocationSchema, takeInvocation } from './invocation.ts';
import { serveIpc } from './ipc.ts';
import { systemKeychain } from './keychain.ts';
import { PAGE_URL, registerScheme, servePage } from './page.ts';
import { treatSleepAsGap } from './sleep.ts';
import { bringForward, createWindow } from './window.ts';

const QUIT_DEADLINE_MS = 10_000;

function main(): void {
  app.enableSandbox();
  registerScheme();
  const invocation = takeInvocation(process.env);
  if (app.requestSingleInstanceLock(invocation)) run(invocation);
  else app.quit();
}

function run(first: Invocation): void {
  const workspace = new Workspace({
    env: process.env,
    keychain: systemKeychain,
    queue: 'queue' in first.launch ? first.launch.queue : undefined,
  });
  const open = ({ launch: request, env }: Invocation) =>
    launch(workspace, request, env).catch((error) => workspace.reportStartupError(messageOf(error)));

  let quitting = false;
  const quit = async (failure?: unknown) => {
    if (quitting) return;
    quitting = true;
    await Promise.race([workspace.close().catch(console.error), delay(QUIT_DEADLINE_MS, null, { ref: false })]);
    // The error box blocks this thread, so it waits until no listener is open.
    if (failure === undefined) app.exit(0);
    else fail(failure);
  };
  // Electron awaits no listener, so the quit is cancelled and finished by hand.
  app.on('before-quit', (event) => {
    event.preventDefault();
    void quit();
  });
  // The settings store's libraries take this signal over, after which Electron would not quit on it.
  process.on('SIGTERM', () => void quit());
  app.on('web-contents-created', (_event, contents) => confine(contents));

  const start = async (): Promise<BrowserWindow> => {
    hardenSession();
    await servePage(join(__dirname, '../renderer'));
    treatSleepAsGap(workspace);
    const window = createWindow(join(__dirname, 'preload.cjs'));
    window.webContents.on('preload-error', (_event, _path, error) => quit(error));
    serveIpc(window.webContents, workspace);
    void open(first);
    window.loadURL(PAGE_URL).catch((error) => {
      // A reload during the first load aborts it, and is no failure.
      if (error.code !== 'ERR_ABORTED') void quit(error);
    });
    return window;
  };
  // Never awaited at the top level: ready waits for this module to finish.
  const started = app.whenReady().then(start).catch(quit);

  app.on('second-instance', async (_event, _argv, _directory, data) => {
    const window = await started;
    if (!window || quitting) return;
    bringForward(window);
    const second = invocationSchema.safeParse(data).data;
    if (second && second.launch.kind !== 'default') await open(second);
  });
}

function fail(error: unknown): void {
  dialog.showErrorBox('Doorbell cannot start', messageOf(error));
  app.exit(1);
}

try {
  main();
} catch (error) {
  fail(error);
}
