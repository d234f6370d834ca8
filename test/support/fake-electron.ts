// A stand-in for Electron that refuses what the real one refuses. It runs the built main process and preload.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { compileFunction, constants, createContext } from 'node:vm';
import type * as Electron from 'electron';
import { onTestFinished, vi } from 'vitest';
import type { DesktopBridge } from '../../shared/contract/desktop.ts';
import { until } from './until.ts';

const LAPTOP = { x: 0, y: 30, width: 1920, height: 1050 };

// biome-ignore lint/suspicious/noExplicitAny: these hold whatever the code under test passes
type Loose = any;

/** Member names come from Electron's typings. Reading any other throws. */
function strict<Real>(name: string, members: Partial<Record<keyof Real, unknown>>): Loose {
  return new Proxy(members, {
    get(target, key) {
      if (key in target || typeof key === 'symbol' || key === 'then') return Reflect.get(target, key);
      throw new Error(`The fake has no ${name}.${key}`);
    },
  });
}

const on = (events: EventEmitter) => (name: string, listener: Loose) => void events.on(name, listener);

/** Emits an event that can be cancelled, and says whether it was. */
export function isPrevented(events: EventEmitter, name: string): boolean {
  let prevented = false;
  events.emit(name, { preventDefault: () => (prevented = true) });
  return prevented;
}

function runPreload(path: string, ipcRenderer: unknown) {
  const world: Record<string, DesktopBridge> = {};
  const electron = strict<typeof Electron>('electron', {
    ipcRenderer,
    contextBridge: strict<Electron.ContextBridge>('contextBridge', {
      exposeInMainWorld: (name: string, api: DesktopBridge) => Object.assign(world, { [name]: api }),
    }),
  });
  const require = (name: string) => {
    if (name !== 'electron') throw new Error(`A sandboxed preload cannot require ${name}`);
    return electron;
  };
  const parameters = ['require', 'process', 'exports', 'module', 'global'];
  const preload = compileFunction(readFileSync(path, 'utf8'), parameters, { parsingContext: createContext({}) });
  preload(require, {}, {}, { exports: {} }, {});
  return world;
}

function fakeWindow(options: Loose, handlers: Map<string, Loose>) {
  const events = new EventEmitter();
  const windowEvents = new EventEmitter();
  const { x, y, width, height } = options;
  const state = {
    ...{ options, events, url: '', world: {} as Loose, bounds: { x, y, width, height } },
    ...{ destroyed: false, minimized: false, maximized: false, fullScreen: false, focused: true },
  };
  const seen: Loose = { openHandler: null };
  let page = new EventEmitter();

  const invoke = async (event: object, channel: string, ...args: unknown[]) => {
    const sender = { sender: contents, senderFrame: { parent: null, url: state.url }, ...event };
    return structuredClone(await handlers.get(channel)(sender, ...structuredClone(args)));
  };
  const load = () => {
    const loaded = new EventEmitter();
    page = loaded;
    events.emit('did-navigate');
    state.world = runPreload(
      options.webPreferences.preload,
      strict<Electron.IpcRenderer>('ipcRenderer', {
        invoke: (channel: string, ...args: unknown[]) => invoke({}, channel, ...args),
        on: on(loaded),
        removeListener: (name: string, listener: Loose) => void loaded.off(name, listener),
      }),
    );
  };
  const contents = strict<Electron.WebContents>('webContents', {
    on: on(events),
    isDestroyed: () => state.destroyed,
    reload: load,
    setWindowOpenHandler: (handler: Loose) => (seen.openHandler = handler),
    send(channel: string, message: unknown) {
      if (state.destroyed) throw new Error('Object has been destroyed');
      const [receiver, copy] = [page, structuredClone(message)];
      setImmediate(() => receiver.emit(channel, { sender: 'ipcRenderer' }, copy));
    },
  });
  const members = strict<Electron.BrowserWindow>('window', {
    webContents: contents,
    on: on(windowEvents),
    isDestroyed: () => state.destroyed,
    isMinimized: () => state.minimized,
    isMaximized: () => state.maximized,
    isFullScreen: () => state.fullScreen,
    isFocused: () => state.focused,
    getNormalBounds: () => state.bounds,
    restore: () => (state.minimized = false),
    maximize: () => (state.maximized = true),
    setFullScreen: (wanted: boolean) => (state.fullScreen = wanted),
    show: () => {},
    flashFrame: (flashing: boolean) => (seen.flashing = flashing),
    focus() {
      state.focused = true;
      windowEvents.emit('focus');
    },
    async loadURL(url: string) {
      state.url = url;
      load();
    },
  });
  const window = new Proxy(members, {
    get(_members, key) {
      if (state.destroyed && key !== 'isDestroyed' && key !== 'then') throw new Error('Object has been destroyed');
      return members[key];
    },
  });
  const close = () => {
    windowEvents.emit('close');
    state.destroyed = true;
    events.emit('destroyed');
  };
  return Object.assign(state, { window, contents, seen, invoke, reload: load, close });
}

function fakeMenu(template: Loose[], seen: Loose) {
  const items = template.flatMap((item) => [item, ...(item.submenu ?? [])]);
  return {
    template,
    items,
    popup: () => (seen.popup = template),
    getMenuItemById: (id: string) => items.find((item) => item.id === id) ?? null,
  };
}

/** As Electron does: the display that holds the most of the rectangle, or else the primary one. */
function displayMatching(workAreas: Electron.Rectangle[], { x, y, width, height }: Electron.Rectangle) {
  const overlap = (area: Electron.Rectangle) =>
    Math.max(0, Math.min(x + width, area.x + area.width) - Math.max(x, area.x)) *
    Math.max(0, Math.min(y + height, area.y + area.height) - Math.max(y, area.y));
  return { workArea: workAreas.toSorted((a, b) => overlap(b) - overlap(a))[0] };
}

/** Loads the built main process with these variables, then emits ready. The app is quit when the test ends. */
export function startDesktop({
  env = {} as Record<string, string>,
  hasLock = true,
  keyring = { backend: 'basic_text', tag: 'v10' },
  platform = process.platform,
  workAreas = [LAPTOP],
  cwd = process.cwd(),
  mainPath = resolve('dist/desktop/main.cjs'),
} = {}) {
  const app = new EventEmitter();
  const sessionEvents = new EventEmitter();
  const power = new EventEmitter();
  const handlers = new Map<string, Loose>();
  const windows: ReturnType<typeof fakeWindow>[] = [];
  const seen: Loose = { errorBoxes: [], notifications: [], chosenFiles: [], blockers: new Map(), exitCode: null };
  let blockerIds = 0;
  let ready = false;
  let emitReady = () => {};
  const whenReady = new Promise<void>((settle) => (emitReady = settle));

  const need = (wanted: boolean, what: string) => {
    if (ready !== wanted) throw new Error(`${what} must come ${wanted ? 'after' : 'before'} ready`);
  };
  const recordOnce =
    (name: string, afterReady: boolean) =>
    (value: unknown = true) => {
      need(afterReady, name);
      if (name in seen) throw new Error(`${name} was set twice`);
      seen[name] = value;
    };
  const quit = () => {
    if (!isPrevented(app, 'before-quit')) seen.exitCode = 0;
  };

  const electron = strict<typeof Electron>('electron', {
    app: strict<Electron.App>('app', {
      on: on(app),
      enableSandbox: recordOnce('sandbox', false),
      requestSingleInstanceLock(data: unknown) {
        recordOnce('lockData', false)(structuredClone(data));
        return hasLock;
      },
      setAboutPanelOptions: recordOnce('about', true),
      ...(platform === 'win32' && { setAppUserModelId: recordOnce('appId', false) }),
      getPath: (name: string) => `/${name}`,
      whenReady: () => whenReady,
      quit,
      exit: (code: number) => (seen.exitCode = code),
    }),
    protocol: strict<Electron.Protocol>('protocol', {
      registerSchemesAsPrivileged: recordOnce('schemes', false),
      handle: (scheme: string, handler: unknown) => recordOnce(`${scheme}Handler`, true)(handler),
    }),
    session: strict<typeof Electron.session>('session', {
      defaultSession: strict<Electron.Session>('defaultSession', {
        on: on(sessionEvents),
        setSpellCheckerEnabled: recordOnce('spellChecker', true),
        setPermissionRequestHandler: recordOnce('permissionRequest', true),
        setPermissionCheckHandler: recordOnce('permissionCheck', true),
      }),
    }),
    ipcMain: strict<Electron.IpcMain>('ipcMain', {
      handle(channel: string, handler: unknown) {
        if (handlers.has(channel)) throw new Error(`Attempted to register a second handler for '${channel}'`);
        handlers.set(channel, handler);
      },
    }),
    powerMonitor: strict<Electron.PowerMonitor>('powerMonitor', {
      on(name: string, listener: Loose) {
        need(true, 'powerMonitor');
        power.on(name, listener);
      },
    }),
    powerSaveBlocker: strict<Electron.PowerSaveBlocker>('powerSaveBlocker', {
      start(type: string) {
        seen.blockers.set(blockerIds, type);
        return blockerIds++;
      },
      stop: (id: number) => seen.blockers.delete(id),
    }),
    Menu: strict<typeof Electron.Menu>('Menu', {
      buildFromTemplate: (template: Loose[]) => fakeMenu(template, seen),
      setApplicationMenu: recordOnce('menu', true),
    }),
    screen: strict<Electron.Screen>('screen', {
      getPrimaryDisplay() {
        need(true, 'screen');
        return { workArea: workAreas[0] };
      },
      getDisplayMatching(bounds: Electron.Rectangle) {
        need(true, 'screen');
        return displayMatching(workAreas, bounds);
      },
    }),
    Notification: function Notification(options: object) {
      need(true, 'Notification');
      const events = new EventEmitter();
      const shown = { options, events, closed: false };
      return strict<Electron.Notification>('notification', {
        on: on(events),
        show: () => seen.notifications.push(shown),
        close: () => (shown.closed = true),
      });
    },
    safeStorage: strict<Electron.SafeStorage>('safeStorage', {
      // True even with no keyring, as on Linux.
      isAsyncEncryptionAvailable: async () => ready,
      getSelectedStorageBackend: () => (ready ? keyring.backend : 'unknown'),
      async encryptStringAsync(text: string) {
        need(true, 'safeStorage');
        return Buffer.concat([Buffer.from(keyring.tag), Buffer.from(text).reverse()]);
      },
      async decryptStringAsync(blob: Buffer) {
        if (blob.toString('latin1', 0, 3) !== keyring.tag) throw new Error('Error while decrypting the ciphertext');
        return { result: Buffer.from(blob.subarray(3)).reverse().toString(), shouldReEncrypt: false };
      },
    }),
    dialog: strict<Electron.Dialog>('dialog', {
      showErrorBox: (_title: string, text: string) => seen.errorBoxes.push(text),
      showOpenDialog: async () => ({ canceled: seen.chosenFiles.length === 0, filePaths: seen.chosenFiles }),
      showMessageBox: async (_window: unknown, { message }: Loose) => (seen.messageBox = message),
    }),
    BrowserWindow: function BrowserWindow(options: unknown) {
      need(true, 'BrowserWindow');
      const created = fakeWindow(options, handlers);
      windows.push(created);
      app.emit('web-contents-created', {}, created.contents);
      return created.window;
    },
  });

  // With TERM it counts as started from a terminal, and leaves the user's login shell alone.
  for (const [name, value] of Object.entries({ TERM: 'dumb', ...env })) vi.stubEnv(name, value);
  const exited = async () => {
    await until(() => seen.exitCode !== null);
    return seen.exitCode;
  };
  onTestFinished(async () => {
    if (seen.exitCode === null) quit();
    await exited().finally(() => vi.unstubAllEnvs());
  });

  const requireFromMain = createRequire(mainPath);
  const require = (name: string) => (name === 'electron' ? electron : requireFromMain(name));
  const parameters = ['require', 'module', 'exports', '__dirname', 'process'];
  const onPlatform = new Proxy(process, {
    get: (_, key) => (key === 'platform' ? platform : key === 'cwd' ? () => cwd : Reflect.get(process, key)),
  });
  const main = compileFunction(readFileSync(mainPath, 'utf8'), parameters, {
    filename: mainPath,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
  // Each copy of the bundle adds its own exit hook.
  process.setMaxListeners(process.getMaxListeners() + 1);
  main(require, { exports: {} }, {}, dirname(mainPath), onPlatform);
  ready = true;
  emitReady();

  async function window() {
    await until(() => windows[0]?.url || seen.exitCode !== null);
    if (!windows[0]?.url) throw new Error(`No window opened: ${seen.errorBoxes}`);
    return windows[0];
  }
  function chooseMenuItem(id: string) {
    const item = seen.menu.getMenuItemById(id);
    if (item.enabled === false) throw new Error(`${item.label} is greyed out`);
    item.click();
  }
  /** A download that waits at its save dialog. */
  function download(url: string, name: string) {
    const events = new EventEmitter();
    const state: Loose = { path: '' };
    const item = strict<Electron.DownloadItem>('downloadItem', {
      on: on(events),
      getURL: () => url,
      getFilename: () => name,
      getSavePath: () => state.path,
      setSaveDialogOptions: (options: object) => (state.dialog = options),
      cancel: () => events.emit('done', {}, 'cancelled'),
    });
    sessionEvents.emit('will-download', {}, item);
    const end = (event: 'done' | 'updated', outcome: string, path = '') => {
      state.path = path;
      events.emit(event, {}, outcome);
    };
    return { dialog: state.dialog, end };
  }
  return { app, power, download, seen, windows, window, chooseMenuItem, quit, exited };
}
