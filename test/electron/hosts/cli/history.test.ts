import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, temporaryFolder } from '../../../support/cli.ts';
import { createDatabase } from '../../../support/database.ts';
import { createQueue, ENQUEUE, expectRefusal, QUEUE, startWatch } from './queue.ts';

/** A job a minute in each queue. In mail, job 61 waits until job 63 arrives. */
async function lastNight() {
  const db = await createDatabase();
  await db.sql(`CREATE TABLE jobs (id serial PRIMARY KEY, queue text, status text, error text,
      created_at timestamptz DEFAULT now(), started_at timestamptz, finished_at timestamptz);
    INSERT INTO jobs (queue, status, created_at, started_at, finished_at)
    SELECT queue, 'done', at, at + '10 ms', at + '110 ms' FROM generate_series(0, 59) n, unnest(ARRAY['mail', E'web\\x1b']) queue,
      LATERAL (SELECT '2026-03-01 02:40Z'::timestamptz + (n * 60 + n * n % 7) * interval '1 s' AS at) times ORDER BY at, queue;
    UPDATE jobs SET (started_at, finished_at) = (SELECT started_at - '2 ms'::interval, finished_at FROM jobs WHERE id = 63) WHERE id = 61;
    UPDATE jobs SET status = 'failed', error = 'timeout after ' || id || ' s' WHERE id IN (1, 3)`);
  const range = ['--since', '2026-03-01 03:00', '--until', '2026-03-01 05:00'];
  return (command, ...args) => runCli([command, db.url, '--table', 'jobs', ...range, ...args], { TZ: 'Europe/Berlin' });
}

test('history gives figures, incidents and errors, and jobs lists the late ones', async () => {
  const run = await lastNight();
  const answer = JSON.parse((await run('history', '--json', '--queue', 'mail')).lines[0]);
  expect(answer).toMatchObject({
    from: '2026-03-01T02:00:00.000Z',
    timeZone: 'Europe/Berlin',
    queues: [
      { queue: 'mail', ready: 0, running: 0, oldestReadyMs: null, finished: 58, failed: 2, waitMs: { p50: 10 } },
    ],
    incidents: [{ code: 'missed-wake', queue: 'mail', from: '2026-03-01T03:10:04.000Z', count: 1, jobs: ['61'] }],
    errors: [{ message: 'timeout after ? s', count: 2, jobs: ['3', '1'] }],
  });

  const { lines, code } = await run('history');
  expect(code).toBe(0);
  expect(lines.join('\n')).toMatch(
    /Europe\/Berlin.*web\\u001b.*█.*04:10:04 to 04:11:02 +missed-wake.*mail: job 61 waited 58 s/s,
  );

  const late = await run('jobs', '--waited-over', '2s', '--json');
  expect(JSON.parse(late.lines.join('')).jobs).toMatchObject([{ id: '61', waitMs: 58_008 }]);
  expect(late.stderr).toContain('Europe/Berlin');
});

test('bad input gets one sentence', async () => {
  expectRefusal(await (await lastNight())('history', '--queue', 'Mial'), /did you mean "mail"\?/);
  expectRefusal(await runCli(['history', '--since', 'teatime']), /--since needs a time/);
  expectRefusal(await runCli(['jobs', '--since', '1h', '--until', '2h']), /backwards/);
});

test('history and why take a recording, which knows deleted jobs', async () => {
  const db = await createQueue();
  const file = join(temporaryFolder(), 'night.jsonl');
  const watch = await startWatch([db.url, ...QUEUE, '--json', '--reconcile', '200ms', '--record', file]);
  await db.sql(ENQUEUE);
  await watch.waitFor(() => watch.events('row').length > 0);
  const foundAt = Date.now();
  await watch.waitFor(() => Date.parse(watch.events('inspection').at(-1).at) > foundAt + 2_500);
  // A connection that is seen to delete jobs might be a listener, so this one does not show it.
  await db.sql("DO $$ BEGIN EXECUTE 'DEL' || 'ETE FROM jo' || 'bs'; END $$");
  await watch.waitFor(() => watch.events('row').some(({ state }) => state === 'gone'));
  await watch.stop();

  const history = JSON.parse((await runCli(['history', file, '--json'])).lines[0]);
  expect(history).toMatchObject({
    queues: [{ ready: 0, finished: 1 }],
    incidents: [{ code: 'no-listener', jobs: ['1'] }],
  });
  expect(history.queues[0].waitMs.max).toBeGreaterThan(2_000);
  const why = JSON.parse((await runCli(['why', file, '--job', '1', '--json'])).lines[0]);
  expect(why).toMatchObject({ state: 'gone', cause: { code: 'no-listener' } });

  expectRefusal(await runCli(['why', file, '--job', '2']), /holds no job with that id/);
  expectRefusal(await runCli(['why', 'missing.jsonl', '--job', '2']), /missing\.jsonl/);
  expectRefusal(await runCli(['history', file, '--table', 'jobs']), /--table is for a database/);
});

test.each([
  ['with values', ['--record-values'], /^no card for \? after \? tries$/],
  ['without values', [], /^\(not recorded\) \S+$/],
])('a recording %s groups the errors of jobs that were since deleted', async (_, flags, message) => {
  const db = await createDatabase();
  await db.sql(`CREATE TABLE jobs (id serial PRIMARY KEY, status text DEFAULT 'pending', error text,
    created_at timestamptz DEFAULT now(), started_at timestamptz, finished_at timestamptz)`);
  const file = join(temporaryFolder(), 'night.jsonl');
  const watch = await startWatch([
    db.url,
    '--table',
    'jobs',
    '--json',
    '--reconcile',
    '200ms',
    '--record',
    file,
    ...flags,
  ]);
  await db.sql(
    `INSERT INTO jobs (error) VALUES ('no card for "ada" after 3 tries'), (E'no card for \\'bo\\' after 12 tries\\n at x'), (NULL)`,
  );
  await watch.waitFor(() => watch.events('row').length === 3);
  await db.sql('DELETE FROM jobs');
  await watch.waitFor(() => watch.events('row').length === 6);
  await watch.stop();

  const history = JSON.parse((await runCli(['history', file, '--json'])).lines[0]);
  expect(history.errors).toMatchObject([{ message: expect.stringMatching(message), count: 2 }]);
  expect(history.errors[0].jobs.toSorted()).toEqual(['1', '2']);
  expect(history.notes.some(({ code }) => code === 'no-error-text')).toBe(flags.length === 0);
  expect(readFileSync(file, 'utf8').includes('no card')).toBe(flags.length > 0);
});
