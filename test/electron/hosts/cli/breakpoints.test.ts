import { expect, test } from 'vitest';
import { runCli, startCli } from '../../../support/cli.ts';
import { CLAIM, ringingQueue } from '../../../support/fixture.ts';

const OPTIONS = ['--table', 'jobs', '--channel', 'bell', '--allow-writes', '--tap', '--json'];

/** A script that has paused a worker before the reply to its claim, inside a transaction. */
async function pausedByScript() {
  const db = await ringingQueue();
  await db.enqueue();
  const cli = startCli(['step', db.url, ...OPTIONS]);
  const steps = (name) => cli.events('step').filter(({ step }) => step === name);
  cli.child.stdin.write('W break reply\nW wait\n');
  await cli.waitFor(() => steps('break')[0]);
  const worker = (await db.connect({ port: cli.events('tap')[0].port })).on('error', () => {});
  await worker.query('BEGIN');
  const committed = worker.query(`${CLAIM}, 'secret'`).then(() => worker.query('COMMIT'));
  await cli.waitFor(() => steps('wait')[0]);
  return { db, cli, steps, committed };
}

test('a script pauses a worker, lets go at its end, and prints no statement or row to a pipe', async () => {
  const { cli, steps, committed } = await pausedByScript();
  cli.child.stdin.end('A claim\n');
  await committed;
  const { code, lines, stderr } = await cli.exited;
  expect(code).toBe(0);
  expect(steps('pause')[0].message).toMatch(/before a claim's reply, which has 1 row\. It holds job 1, /);
  expect(steps('claim')[0].skipped).toMatchObject([{ id: '1' }]);
  expect(lines.join() + stderr).not.toContain('secret');
});

test.skipIf(process.platform === 'win32')('Ctrl-Z lets the worker finish its transaction first', async () => {
  const { db, cli, committed } = await pausedByScript();
  cli.child.kill('SIGTSTP');
  await committed;
  expect(await db.sql('SELECT state FROM jobs FOR UPDATE NOWAIT')).toEqual([{ state: 'running' }]);
});

test('production refuses a breakpoint, even with writes confirmed', async () => {
  const db = await ringingQueue();
  await runCli(['connections', 'save', 'Shop', db.url, '--environment', 'production']);
  const cli = startCli(['step', db.url, ...OPTIONS, '--confirm', 'Shop']);
  cli.child.stdin.end('W break claim\n');
  await cli.exited;
  expect(cli.events('step')).toMatchObject([{ outcome: 'refused', message: expect.stringContaining('production') }]);
});
