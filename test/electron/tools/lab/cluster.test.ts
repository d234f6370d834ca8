import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findPostgres } from '../../../../electron/tools/lab/binaries.ts';
import { Cluster } from '../../../../electron/tools/lab/cluster.ts';
import { MARKER } from '../../../../electron/tools/lab/cluster-folder.ts';
import { privateCluster, standbyOf } from '../../../support/cluster.ts';
import { createDatabase } from '../../../support/database.ts';
import { until } from '../../../support/until.ts';

async function query(target, text = 'SELECT 1') {
  const client = new pg.Client(target).on('error', () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const isDown = (target) =>
  query(target).then(
    () => false,
    ({ code }) => code === 'ECONNREFUSED',
  );

function stubEnv(variables) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

function usePrivateTmp() {
  const folder = mkdtempSync(join(tmpdir(), "doorbell's tmp "));
  chmodSync(folder, 0o755);
  stubEnv({ TMPDIR: folder });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function markAbandoned(folder, changes = {}) {
  const ownerPid = spawnSync('true').pid;
  writeFileSync(join(folder, MARKER), JSON.stringify({ version: 1, host: hostname(), ownerPid, ...changes }));
}

async function startOwner() {
  const owner = spawn(process.execPath, ['--import', 'tsx', join(import.meta.dirname, 'owner.ts')], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void owner.kill());
  const [line] = await once(owner.stdout, 'data');
  return { owner, ...JSON.parse(line) };
}

test('it listens on loopback only, behind a random password, and not as root', async () => {
  const [cluster, other] = [await privateCluster(), await privateCluster()];
  const target = cluster.target();
  expect(await query(target, 'SHOW listen_addresses')).toEqual([{ listen_addresses: '127.0.0.1' }]);
  expect(await query(target, 'SHOW unix_socket_directories')).toEqual([{ unix_socket_directories: '' }]);
  expect(await query(target, 'SELECT DISTINCT auth_method AS m FROM pg_hba_file_rules')).toEqual([
    { m: 'scram-sha-256' },
  ]);
  await expect(query({ ...target, password: other.target().password })).rejects.toThrow('authentication failed');
  expect(readdirSync(cluster.folder).sort()).toEqual(['data', MARKER]);
  expect(statSync(join(cluster.folder, 'data', 'postmaster.pid')).uid).not.toBe(0);
});

test('it ignores PG* variables', async () => {
  stubEnv({ PGDATA: join(usePrivateTmp(), 'theirs'), PGDATESTYLE: 'German', PGCTLTIMEOUT: '0' });
  const cluster = await privateCluster();
  expect(await query(cluster.target(), 'SHOW DateStyle')).toEqual([{ DateStyle: 'ISO, MDY' }]);
  expect(existsSync(process.env.PGDATA)).toBe(false);
});

test('it keeps its address, settings and data over a stop and a start', async () => {
  const cluster = await privateCluster({ cluster_name: "it's a \\ lab" });
  const target = cluster.target();
  await query(target, 'CREATE TABLE kept AS SELECT 1 AS n');
  await cluster.stop();
  expect(await isDown(target)).toBe(true);
  await cluster.start();
  expect(await query(target, "SELECT n, current_setting('cluster_name') AS name FROM kept")).toEqual([
    { n: 1, name: "it's a \\ lab" },
  ]);
});

test('a standby follows its primary until it is promoted', async () => {
  const primary = await privateCluster();
  const db = await createDatabase(primary);
  const standby = await standbyOf(primary);
  const target = standby.target(db.name);
  await db.sql('CREATE TABLE copied (n int)');
  await until(async () => (await query(target, "SELECT to_regclass('copied') AS found"))[0].found);
  await expect(query(target, 'LISTEN x')).rejects.toThrow('recovery');
  await standby.promote();
  expect(await query(target, 'INSERT INTO copied VALUES (1) RETURNING n')).toEqual([{ n: 1 }]);
});

test("a failed start gives the server's reason and leaves nothing", async () => {
  const tmp = usePrivateTmp();
  await expect(Cluster.create({ no_such_setting: 1 })).rejects.toThrow(/unrecognized .* "no_such_setting"/);
  expect(readdirSync(tmp)).toEqual([]);
});

test('it is gone by the time that its owner exits', async () => {
  const { owner, folder, target } = await startOwner();
  owner.stdin.end();
  await once(owner, 'exit');
  expect(existsSync(folder)).toBe(false);
  expect(await isDown(target)).toBe(true);
});

test('it goes when its owner is killed', async () => {
  usePrivateTmp();
  const { owner, folder, target } = await startOwner();
  owner.kill('SIGKILL');
  await until(() => !existsSync(folder));
  await until(() => isDown(target));
});

test('the next start stops and removes an abandoned cluster, and nothing else, with no ps as on Windows', async () => {
  const tmp = usePrivateTmp();
  const [abandoned, inUse] = [await privateCluster(), await privateCluster()];
  markAbandoned(abandoned.folder);
  const kept = ['unmarked', 'other-host', 'other-version'].map((name) => join(tmp, `doorbell-lab-${name}`));
  for (const folder of kept) mkdirSync(folder);
  markAbandoned(kept[1], { host: `not-${hostname()}` });
  markAbandoned(kept[2], { version: 2 });

  stubEnv({ DOORBELL_PG_BIN: findPostgres(), PATH: tmp });
  await privateCluster();
  expect(existsSync(abandoned.folder)).toBe(false);
  expect(await isDown(abandoned.target())).toBe(true);
  expect(await isDown(inUse.target())).toBe(false);
  expect(kept.filter((folder) => existsSync(folder))).toEqual(kept);
});

test("a leftover's pid that now belongs to another process is not signalled", async () => {
  usePrivateTmp();
  const [leftover, bystander] = [await privateCluster(), await privateCluster()];
  const pidFile = ({ folder }) => join(folder, 'data', 'postmaster.pid');
  const recorded = readFileSync(pidFile(leftover), 'utf8');
  await leftover.stop();
  writeFileSync(
    pidFile(leftover),
    recorded.replace(/^\d+/, `${Number.parseInt(readFileSync(pidFile(bystander), 'utf8'), 10)}`),
  );
  markAbandoned(leftover.folder);

  await privateCluster();
  expect(existsSync(leftover.folder)).toBe(false);
  expect(await isDown(bystander.target())).toBe(false);
});
