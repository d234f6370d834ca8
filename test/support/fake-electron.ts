// A stand-in for Electron that refuses what the real one refuses. It runs the built main process and preload.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { compileFunction, constants, createContext } from 'node:vm';
import type * as Electron from 'electron';
import { onTestFinished, vi } from 'vitest';
import type { Bridge } from '../../shared/contract/requests.ts';
import { until } from './until.ts';

const MAIN = resolve('dist/desktop/main.cjs');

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
  const world: Record<string, Bridge> = {};
  const electron = strict<typeof Electron>('electron', {
    ipcRenderer,
    contextBridge: strict<Electron.ContextBridge>('contextBridge', {
      exposeInMainWorld: (name: string, api: Bridge) => Object.assign(world, { [name]: api }),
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
  const state = { options, events, url: '', destroyed: false, minimized: false, focused: 0, world: {} as Loose };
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
  const window = strict<Electron.BrowserWindow>('window', {
    webContents: contents,
    isDestroyed: () => state.destroyed,
    isMinimized: () => state.minimized,
    restore: () => (state.minimized = false),
    focus: () => state.focused++,
    async loadURL(url: string) {
      state.url = url;
      load();
    },
  });
  const destroy = () => {
    state.destroyed = true;
    events.emit('destroyed');
  };
  return Object.assign(state, { window, contents, seen, invoke, reload: load, destroy });
}

/** Loads the built main process with these variables, then emits ready. The app is quit when the test ends. */
export function startDesktop({
  env = {} as Record<string, string>,
  hasLock = true,
  keyring = { backend: 'basic_text', tag: 'v10' },
} = {}) {
  const app = new EventEmitter();
  const power = new EventEmitter();
  const handlers = new Map<string, Loose>();
  const windows: ReturnType<typeof fakeWindow>[] = [];
  const seen: Loose = { errorBoxes: [], exitCode: null };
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
    Menu: strict<typeof Electron.Menu>('Menu', {
      buildFromTemplate: (template: unknown) => ({ template, popup: () => (seen.popup = template) }),
      setApplicationMenu: recordOnce('menu', true),
    }),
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

  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const exited = async () => {
    await until(() => seen.exitCode !== null);
    return seen.exitCode;
  };
  onTestFinished(async () => {
    if (seen.exitCode === null) quit();
    await exited().finally(() => vi.unstubAllEnvs());
  });

  const requireFromMain = createRequire(MAIN);
  const require = (name: string) => (name === 'electron' ? electron : requireFromMain(name));
  const main = compileFunction(readFileSync(MAIN, 'utf8'), ['require', 'module', 'exports', '__dirname'], {
    filename: MAIN,
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
  // Each copy of the bundle adds its own exit hook.
  process.setMaxListeners(process.getMaxListeners() + 1);
  main(require, { exports: {} }, {}, dirname(MAIN));
  ready = true;
  emitReady();

  async function window() {
    await until(() => windows[0]?.url || seen.exitCode !== null);
    if (!windows[0]?.url) throw new Error(`No window opened: ${seen.errorBoxes}`);
    return windows[0];
  }
  return { app, power, seen, windows, window, quit, exited };
}
