import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, cleanEnvironment, runCli, startCli, temporaryFolder } from '../../../support/cli.ts';
import { ringingQueue } from '../../../support/fixture.ts';
import { until } from '../../../support/until.ts';

const recording = (db, path) => ['watch', db.url, '--table', 'jobs', '--channel', 'bell', '--json', '--record', path];

test('replay prints what watch printed, and the file is never overwritten', async () => {
  const db = await ringingQueue();
  const path = join(temporaryFolder(), 'night.jsonl');
  const watch = startCli(recording(db, path));
  await watch.waitFor(() => watch.events('inspection').length > 0);
  await db.enqueue(2);
  await watch.waitFor(() => watch.events('verdict').length === 2);
  const live = await watch.stop();
  const replay = await runCli(['replay', path, '--json']);
  expect(replay).toMatchObject({ code: 0, stderr: '' });
  expect(replay.lines.slice(0, -1)).toEqual(live.lines.slice(0, -1));
  expect(await runCli(recording(db, path))).toMatchObject({
    code: 2,
    lines: [expect.stringContaining('"type":"error"')],
    stderr: expect.stringMatching(/already exists/),
  });
});

test('a full disk is told at once, the ledger goes on, and the file opens', async () => {
  const db = await ringingQueue();
  const path = join(temporaryFolder(), 'night.jsonl');
  const limited = ['-c', 'ulimit -f 32 && exec "$@"', 'sh', process.execPath, CLI, ...recording(db, path)];
  const child = spawn('/bin/sh', limited, { env: cleanEnvironment() });
  onTestFinished(() => void child.kill());
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].on('data', (text) => {
      output[name] += text;
    });
  await until(() => output.stdout.includes('"inspection"'));
  await db.enqueue(500);
  await until(() => output.stderr.includes('has stopped (file too large)'));
  await db.enqueue();
  await until(() => output.stdout.includes('"id":"501"'));
  child.kill('SIGINT');
  expect((await once(child, 'close'))[0]).toBe(2);
  expect(await runCli(['replay', path, '--json'])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/cut off after line \d+/),
  });
});

test.each([
  [[], 'No recording is named'],
  [['postgres://app:hunter2@localhost/shop', '--json'], 'was given a connection string'],
])('replay %j is refused', async (args, cause) => {
  const { code, stderr } = await runCli(['replay', ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr).not.toContain('hunter2');
});
