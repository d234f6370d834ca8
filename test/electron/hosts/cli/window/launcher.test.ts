// The launcher's decisions, on a made-up installation whose "binary" is a shell script. Electron itself is not run.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findElectron, runDesktop } from '../../../../../electron/hosts/cli/window/desktop.ts';
import { temporaryFolder } from '../../../../support/cli.ts';
import { pretendPlatform } from '../../../../support/platform.ts';

const ELECTRON = 'node_modules/electron';
const WRITE_PATH = "require('fs').writeFileSync(__dirname + '/path.txt', 'electron')";
const NO_BINARY = { [`${ELECTRON}/path.txt`]: null };

function installation(changes = {}) {
  const root = temporaryFolder();
  const files = {
    'dist/desktop/preload.cjs': '',
    [`${ELECTRON}/package.json`]: '{"version": "45.8.3"}',
    [`${ELECTRON}/install.js`]: WRITE_PATH,
    [`${ELECTRON}/path.txt`]: 'electron',
    [`${ELECTRON}/dist/version`]: 'v45.8.3',
    [`${ELECTRON}/dist/electron`]: '',
    ...changes,
  };
  for (const [name, contents] of Object.entries(files).filter(([, contents]) => contents !== null)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), contents, { mode: 0o755 });
  }
  return root;
}

function find(files, machine, downloadMs?) {
  const usual = { platform: 'linux', env: { DISPLAY: ':made-up' }, isRoot: false, interactive: false, tell() {} };
  return findElectron({ ...usual, packageRoot: installation(files), ...machine }, downloadMs);
}

describe('finding Electron', () => {
  test.each([
    ['X11', {}, {}],
    ['Wayland', {}, { env: { WAYLAND_DISPLAY: 'made-up' } }],
    ['macOS', {}, { platform: 'darwin', env: {} }],
    ['a terminal, after a download', NO_BINARY, { interactive: true }],
  ])('succeeds on %s', async (_, files, machine) => {
    expect(await find(files, machine)).toEqual({ binary: expect.stringMatching(/electron\/dist\/electron$/) });
  });

  test.each([
    [{}, { env: {} }, /no display/],
    [{}, { isRoot: true }, /root/],
    [{ 'dist/desktop/preload.cjs': null }, {}, /no desktop app/],
    [NO_BINARY, {}, /not downloaded.*install\.js/],
    [NO_BINARY, { interactive: true, env: { DISPLAY: ':made-up', CI: 'true' } }, /not downloaded/],
    [{ [`${ELECTRON}/dist/electron`]: null }, {}, /not downloaded/],
    [{ [`${ELECTRON}/dist/version`]: '44.0.0' }, {}, /not downloaded/],
    [{ ...NO_BINARY, [`${ELECTRON}/install.js`]: 'process.exit(1)' }, { interactive: true }, /failed.*install\.js/],
  ])('with %j and %j, says %s', async (files, machine, obstacle) => {
    expect(await find(files, machine)).toEqual({ obstacle: expect.stringMatching(obstacle) });
  });

  test('announces a download, and gives it a deadline', async () => {
    const told = [];
    const files = { ...NO_BINARY, [`${ELECTRON}/install.js`]: 'setInterval(() => {}, 1000)' };
    const found = await find(files, { interactive: true, tell: (line) => told.push(line) }, 200);
    expect(found).toEqual({ obstacle: expect.stringContaining('took too long') });
    expect(told).toEqual([expect.stringContaining('Downloading Electron')]);
  });
});

describe('running it', () => {
  const request = { kind: 'database', connection: 'postgres://app:secret@db/shop', queue: { channels: [] } };

  function prepare(script, stopped = new Promise(() => {})) {
    const packageRoot = installation({ binary: `#!/bin/sh\n${script}` });
    const env = { PATH: process.env.PATH, ELECTRON_RUN_AS_NODE: '1' };
    return { binary: join(packageRoot, 'binary'), packageRoot, request, env, stopped };
  }

  test('passes the launch in the environment, never as an argument', async () => {
    const run = prepare('printf "%s\\n" "$*" "$ELECTRON_RUN_AS_NODE" "$DOORBELL_LAUNCH" > "$1/seen"');
    expect(await runDesktop(run)).toBeNull();
    expect(readFileSync(join(run.packageRoot, 'seen'), 'utf8')).toBe(
      `${run.packageRoot}\n\n${JSON.stringify(request)}\n`,
    );
  });

  test('an early exit is an obstacle, in its own words', async () => {
    expect(await runDesktop(prepare('echo noise >&2; echo chrome-sandbox is not set up >&2; exit 5'))).toBe(
      'Electron did not start (exit status 5: chrome-sandbox is not set up)',
    );
  });

  test('so is a binary that cannot be run', async () => {
    const run = prepare('');
    rmSync(run.binary);
    expect(await runDesktop(run)).toMatch(/could not be run.*ENOENT/);
  });

  test('on Windows, where a signal kills, the app is asked to quit by a second start', async () => {
    pretendPlatform('win32');
    const run = prepare(
      `case "$DOORBELL_LAUNCH" in *quit*) echo "$DOORBELL_LAUNCH" > "$1/asked"; exit;; esac
      until [ -s "$1/asked" ]; do sleep 0.05; done; echo $$ > "$1/tidied"`,
      Promise.resolve(),
    );
    expect(await runDesktop(run)).toBeNull();
    const read = (name) => JSON.parse(readFileSync(join(run.packageRoot, name), 'utf8'));
    expect(read('asked')).toEqual({ kind: 'quit', pid: read('tidied') });
  });

  test('a request to stop is passed on, and is no obstacle', async () => {
    expect(await runDesktop(prepare('exec sleep 600', Promise.resolve()))).toBeNull();
  });
});
