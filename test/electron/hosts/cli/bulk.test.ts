import { expect, test } from 'vitest';
import { runCli, startCli } from '../../../support/cli.ts';
import { ringingQueue } from '../../../support/fixture.ts';
import { createQueue, expectRefusal, QUEUE } from './queue.ts';
import { onTerminal } from './terminal.ts';

async function queueWithFailures() {
  const db = await createQueue();
  await db.sql("INSERT INTO jobs (status) VALUES ('failed'), ('failed'), ('done')");
  const statuses = async () => (await db.sql('SELECT status FROM jobs ORDER BY id')).map(({ status }) => status).join();
  return { db, statuses, run: (action, ...flags) => runCli([action, db.url, ...QUEUE, ...flags]) };
}

test('retry shows the count and the SQL, and changes jobs only when armed and confirmed', async () => {
  const { run, statuses } = await queueWithFailures();
  const preview = await run('retry', '--all');
  expect(preview).toMatchObject({ code: 0, stderr: expect.stringContaining('--allow-writes') });
  expect(preview.lines.join('\n')).toMatch(/^2 jobs to retry: 1, 2\n.*UPDATE "public"."jobs".*rings the channel bell/s);
  expect(await run('retry', '--all', '--allow-writes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect(await statuses()).toBe('failed,failed,done');

  const { code, lines } = await run('retry', '--state', 'failed', '--allow-writes', '--yes', '--json');
  expect([code, JSON.parse(lines.join())]).toMatchObject([0, { action: 'retry', planned: 2, changed: 2 }]);
  expect(await statuses()).toBe('pending,pending,done');
});

test('a named job that is left alone is a failure, and jobs must be chosen in one way', async () => {
  const { db, run, statuses } = await queueWithFailures();
  await db.sql("INSERT INTO jobs (status) VALUES ('pending')");
  const { code, lines } = await run('cancel', '--job', '3', '--job', '4', '--allow-writes', '--yes');
  expect([code, lines]).toEqual([1, expect.arrayContaining([expect.stringMatching(/^Job 3 is left alone/)])]);
  expect(await statuses()).toBe('failed,failed,done,cancelled');
  expectRefusal(await run('release'), /in one way/);
  expectRefusal(await run('retry', '--job', '1', '--state', 'failed'), /in one way/);
  expectRefusal(await run('retry', '--job', 'one'), /integer/);
});

test('release frees a job that is running far too long, and step names a claim that it leaves', async () => {
  const db = await ringingQueue();
  await db.sql(`INSERT INTO jobs (state, claimed_at, finished_at)
    SELECT 'done', now() - interval '2 s', now() - interval '1 s' FROM generate_series(1, 20);
    INSERT INTO jobs (state, claimed_at) VALUES ('running', now() - interval '10 min'), ('running', now() - interval '20 s')`);
  const { lines } = await runCli(['release', db.url, '--all', '--allow-writes', '--yes', '--json']);
  expect(JSON.parse(lines.join())).toMatchObject({ changed: 1, leftAlone: [{ jobs: ['22'] }] });

  const step = startCli(['step', db.url, '--allow-writes']);
  step.child.stdin.end('A claim\nA commit');
  expect((await step.exited).stderr).toMatch(/Still claimed.*job 21/);
});

test.runIf(process.platform === 'linux')('on a terminal it asks', async () => {
  const { db, statuses } = await queueWithFailures();
  const terminal = onTerminal(['retry', db.url, ...QUEUE, '--job', '2', '--allow-writes']);
  await terminal.answer('Go on?', 'y\r');
  expect(await terminal.exited).toMatchObject({ code: 0, screen: expect.stringContaining('1 job was retried.') });
  expect(await statuses()).toBe('failed,pending,done');
});
