// Packages the app for real, around a file that stands in for Electron's binary, so nothing is downloaded.
import { execFile } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { extractAll, listPackage } from '@electron/asar';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { FuseState, SENTINEL } from '@electron/fuses/dist/constants.js';
import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../../../package.json' with { type: 'json' };
import { startDesktop } from '../../../support/fake-electron.ts';
import { sshd } from '../../../support/sshd.ts';
import { copyWorkingTree } from '../../../support/working-tree.ts';
import { clientOf, createQueue, draftOf } from '../client.ts';
import { FORM_ONLY } from './desktop.ts';

/** The wire's version and length, then each fuse as Electron ships it. */
const SHIPPED_FUSES = '\x01\x09101100011';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'doorbell-asar-')));
// Node cannot read an archive as Electron does. Out here, none of the checkout's packages is in reach.
const extracted = join(folder, 'app');
const manifestOf = (path: string) => JSON.parse(readFileSync(join(extracted, path, 'package.json'), 'utf8'));
let packaged: string;
let paths: string[];

/** A rebuild of dist/ while it is being packed would garble the archive. Of the tools, only Electron's package matters. */
function copyCheckout(to: string) {
  copyWorkingTree(to);
  for (const path of ['dist', 'node_modules/electron']) cpSync(path, join(to, path), { recursive: true });
}

beforeAll(async () => {
  const [electron, checkout] = [join(folder, 'electron'), join(folder, 'checkout')];
  const output = join(checkout, 'release');
  copyCheckout(checkout);
  mkdirSync(join(electron, 'resources'), { recursive: true });
  writeFileSync(join(electron, 'electron'), SENTINEL + SHIPPED_FUSES);
  await promisify(execFile)(process.execPath, [
    createRequire(import.meta.url).resolve('electron-builder/cli.js'),
    ...['--linux', '--dir', `-c.electronDist=${electron}`, `--projectDir=${checkout}`],
  ]);
  packaged = join(
    output,
    readdirSync(output).find((name) => name.endsWith('-unpacked')),
  );
  const archive = join(packaged, 'resources/app.asar');
  paths = listPackage(archive, { isPack: false });
  extractAll(archive, extracted);
}, 300_000);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test('the fuses are set', async () => {
  expect(await getCurrentFuseWire(join(packaged, 'doorbell-desktop'))).toMatchObject({
    [FuseV1Options.RunAsNode]: FuseState.DISABLE,
    [FuseV1Options.EnableNodeOptionsEnvironmentVariable]: FuseState.DISABLE,
    [FuseV1Options.EnableNodeCliInspectArguments]: FuseState.DISABLE,
    [FuseV1Options.GrantFileProtocolExtraPrivileges]: FuseState.DISABLE,
    [FuseV1Options.OnlyLoadAppFromAsar]: FuseState.ENABLE,
    [FuseV1Options.EnableEmbeddedAsarIntegrityValidation]: FuseState.ENABLE,
  });
});

test('the archive holds the built app and its notices, and nothing else', () => {
  expect(paths.filter((path) => path.includes('.')).sort()).toEqual([
    '/dist/desktop/THIRD-PARTY-NOTICES.txt',
    '/dist/desktop/main.cjs',
    '/dist/desktop/preload.cjs',
    '/dist/renderer/THIRD-PARTY-NOTICES.txt',
    '/dist/renderer/index.html',
    '/dist/renderer/main.css',
    '/dist/renderer/main.js',
    '/package.json',
    '/resources/icon.png',
  ]);
  expect(paths).toContain('/LICENSE');
  expect(readdirSync(join(packaged, 'resources'))).toEqual(['app.asar']);
  expect(manifestOf('.')).toMatchObject({ productName: 'Doorbell', homepage: 'https://doorbell.example' });
});

test('from the archive, it serves the page, saves a connection, and watches a queue through SSH', async () => {
  const [queue, bastion] = await Promise.all([createQueue(), sshd()]);
  const desktop = startDesktop({
    env: { ...FORM_ONLY.env, ...bastion.home.env },
    mainPath: join(extracted, manifest.main),
  });
  const window = await desktop.window();
  expect(await (await desktop.seen.appHandler(new Request(window.url))).text()).toContain('main.js');
  expect(readFileSync(window.options.icon)).toEqual(readFileSync('resources/icon.png'));

  const client = clientOf(window.world.doorbell);
  const route = { connection: queue.url, ssh: bastion.destination };
  await client.ask('connection.save', { draft: draftOf(null, { name: 'shop', route }), keepPassword: false });
  expect((await client.ask('connection.list')).connections).toMatchObject([{ name: 'shop' }]);
  await client.open(null, { route });
  await queue.enqueue();
  const frame = await client.frame(({ rows }) => rows.items[0]?.verdict?.wake === 'named');
  expect(frame.totals).toMatchObject({ hints: 1, rows: 1, actions: 1 });

  desktop.quit();
  expect(await desktop.exited()).toBe(0);
});

test('Windows knows the running app by the id of its installer', async () => {
  const { seen, window } = startDesktop({ ...FORM_ONLY, platform: 'win32' });
  await window();
  expect(readFileSync('electron-builder.yml', 'utf8').split('\n')).toContain(`appId: ${seen.appId}`);
});

test('the macOS package says why it needs the local network', () => {
  const settings = readFileSync('electron-builder.yml', 'utf8');
  expect(settings).toMatch(/^mac:\n( .*\n)* {2}extendInfo:\n {4}NSLocalNetworkUsageDescription: \w/m);
});
