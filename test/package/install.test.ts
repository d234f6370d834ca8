// Installs a copy of the working tree as a user would, so it needs the npm registry or a warm cache.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { clientOf, createQueue, socketBridge } from '../electron/hosts/client.ts';
import { cleanEnvironment } from '../support/cli.ts';
import { until } from '../support/until.ts';
import { copyWorkingTree } from '../support/working-tree.ts';

const QUEUE = ['--table', 'jobs', '--channel', 'til_jobs', '--payload', 'id'];
const QUICKLY = ['--prefer-offline', '--no-audit', '--no-fund'];
const INSTALL_MS = 600_000;

const root = mkdtempSync(join(tmpdir(), 'doorbell-install-'));
const source = join(root, 'source');
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd })).stdout;

async function makeRepository() {
  copyWorkingTree(source);
  await run(source, 'git', 'init');
  await run(source, 'git', 'add', '.');
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgSign=false'];
  await run(source, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '-qm', 'Copy');
}

async function pack() {
  symlinkSync(resolve('node_modules'), join(source, 'node_modules'));
  await run(source, 'npm', 'pack', '--pack-destination', root);
  return join(root, `${manifest.name}-${manifest.version}.tgz`);
}

async function install(name: string, spec: string) {
  const folder = join(root, name);
  mkdirSync(folder);
  await run(folder, 'npm', 'install', '--global', '--prefix', folder, ...QUICKLY, spec);
}

beforeAll(async () => {
  await makeRepository();
  const installs = [install('git', `git+${pathToFileURL(source)}`), pack().then((file) => install('tarball', file))];
  await Promise.allSettled(installs);
  await Promise.all(installs);
}, INSTALL_MS);
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** Through the link that npm made, so its first line and its mode count too. */
function doorbell(name: string, ...args: string[]) {
  const folder = join(root, name);
  const child = spawn(join(folder, 'bin/doorbell'), args, { cwd: folder, env: cleanEnvironment() });
  const closed = once(child, 'close');
  const lines: string[] = [];
  let stderr = '';
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  child.stderr.on('data', (text) => {
    stderr += text;
  });
  async function stop() {
    child.kill('SIGTERM');
    return (await closed)[0];
  }
  onTestFinished(stop);
  const line = (pattern: RegExp) =>
    until(() => {
      if (child.exitCode !== null) throw new Error(`doorbell ended: ${stderr}`);
      return lines.find((each) => pattern.test(each));
    }, 60_000);
  return { line, stop };
}

async function windowOf(command: ReturnType<typeof doorbell>) {
  const url = await command.line(/^http:/);
  for (const file of ['/', '/main.js', '/main.css']) expect((await fetch(new URL(file, url))).status).toBe(200);
  const client = clientOf(await socketBridge(url));
  const { sessionId } = await until(async () => (await client.ask('app.state')).sessions[0], 60_000);
  await client.show(sessionId);
  await client.frame(({ listener }) => listener.phase === 'listening');
  return { client, sessionId };
}

test('doorbell lab starts its own database and shows a job', async () => {
  const command = doorbell('git', 'lab', '--no-open');
  const { client, sessionId } = await windowOf(command);
  await client.ask('lab.act', { sessionId, action: 'enqueue' });
  expect((await client.frame(({ totals }) => totals.rows > 0)).lab).not.toBeNull();
  expect(await command.stop()).toBe(0);
});

test('doorbell --web shows a job and its hint', async () => {
  const queue = await createQueue();
  const command = doorbell('tarball', queue.url, ...QUEUE, '--web', '--no-open');
  const { client } = await windowOf(command);
  await queue.enqueue();
  const frame = await client.frame(({ rows }) => rows.items[0]?.verdict?.wake === 'named');
  expect(frame.totals).toMatchObject({ hints: 1, rows: 1 });
  expect(await command.stop()).toBe(0);
});

describe.each(['tarball', 'git'])('installed globally from %s', (name) => {
  const installed = join(root, name, 'lib/node_modules', manifest.name);

  test('doorbell watch prints a job and its hint', async () => {
    const queue = await createQueue();
    const command = doorbell(name, 'watch', queue.url, ...QUEUE, '--json');
    await command.line(/"phase":"listening"/);
    await queue.enqueue();
    expect(JSON.parse(await command.line(/"type":"hint"/))).toMatchObject({ channel: 'til_jobs', payload: '1' });
    expect(JSON.parse(await command.line(/"type":"row"/))).toMatchObject({ id: '1' });
    expect(await command.stop()).toBe(0);
  });

  test('it brings no source and no other package, and the licences of what it bundles', () => {
    expect(readdirSync(installed).filter((entry) => !/^(LICENSE|[A-Z]+\.md)$/.test(entry))).toEqual([
      'dist',
      'package.json',
    ]);
    const notices = (part: string) => readFileSync(join(installed, 'dist', part, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const [part, bundled] of [
      ['cli', 'pg'],
      ['cli', 'ssh2'],
      ['renderer', 'react'],
    ]) {
      expect(notices(part)).toContain(readFileSync(`node_modules/${bundled}/LICENSE`, 'utf8').trim());
    }
  });
});
