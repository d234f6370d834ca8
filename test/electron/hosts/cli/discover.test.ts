import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { runCli, temporaryFolder } from '../../../support/cli.ts';
import { databaseWith } from '../../engine/discovery/query.ts';
import { bell, LOOKALIKES } from '../../engine/discovery/shapes.ts';
import { createQueue, expectRefusal, startWatch } from './queue.ts';

const UUID = '00000000-0000-4000-8000-00000000000';

test.each([
  {
    shape: 'a status and a due time',
    setup: `CREATE TABLE jobs (id bigserial PRIMARY KEY, status text DEFAULT 'pending', run_at timestamptz DEFAULT now());
      INSERT INTO jobs (status, run_at) VALUES ('pending', now()), ('running', now()), ('pending', '2999-01-01');
      ${bell('jobs', 'bell', 'NEW.id::text')}`,
    before: { 1: 'ready', 2: 'running', 3: 'scheduled' },
    insert: 'INSERT INTO jobs DEFAULT VALUES',
    verdict: { id: '4', wake: 'named' },
  },
  {
    shape: "Prisma's names and an enum",
    setup: `CREATE TYPE "JobStatus" AS ENUM ('QUEUED', 'PROCESSING', 'ON_HOLD');
      CREATE TABLE "Job" (id text PRIMARY KEY, status "JobStatus" DEFAULT 'QUEUED', "runAt" timestamp(3) DEFAULT '2020-01-01');
      INSERT INTO "Job" VALUES ('a', 'QUEUED', DEFAULT), ('b', 'ON_HOLD', DEFAULT), ('c', 'QUEUED', '2999-01-01');
      ${bell('"Job"', 'bell', 'NEW.id')}`,
    before: { a: 'ready', b: 'unknown', c: 'scheduled' },
    insert: `INSERT INTO "Job" VALUES ('d')`,
    verdict: { id: 'd', wake: 'named' },
  },
  {
    shape: 'an outbox with only a sent time',
    setup: `CREATE SCHEMA billing; CREATE TABLE billing.outbox (id uuid PRIMARY KEY, sent_at timestamptz);
      INSERT INTO billing.outbox VALUES ('${UUID}1'); ${bell('billing.outbox', 'bell')}`,
    before: { [`${UUID}1`]: 'ready' },
    insert: `INSERT INTO billing.outbox VALUES ('${UUID}2')`,
    verdict: { id: `${UUID}2`, wake: 'covered' },
  },
  {
    shape: 'rows that are deleted when done',
    setup: `CREATE TABLE delayed_jobs (id serial PRIMARY KEY, handler text, locked_at timestamp, failed_at timestamp);
      INSERT INTO delayed_jobs (locked_at, failed_at) VALUES (NULL, NULL), (now(), NULL), (NULL, now());
      ${bell('delayed_jobs', 'bell')}`,
    before: { 1: 'ready', 2: 'running', 3: 'failed' },
    insert: 'INSERT INTO delayed_jobs DEFAULT VALUES',
    verdict: { id: '4', wake: 'covered' },
  },
  {
    shape: 'partitions',
    setup: `CREATE TABLE app_task (id bigserial, day date DEFAULT now(), state varchar(9) DEFAULT 'New', PRIMARY KEY (id, day))
        PARTITION BY RANGE (day);
      CREATE TABLE early_task PARTITION OF app_task FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
      CREATE TABLE late_task PARTITION OF app_task DEFAULT;
      INSERT INTO app_task (day, state) VALUES ('2019-01-01', 'New'), (now(), 'Done');
      ${bell('app_task', 'bell', 'NEW.id::text')}`,
    before: { 1: 'ready', 2: 'done' },
    insert: 'INSERT INTO app_task DEFAULT VALUES',
    verdict: { id: '3', wake: 'named' },
  },
])('watch needs no flag for $shape', async ({ setup, before, insert, verdict }) => {
  const { db } = await databaseWith(LOOKALIKES + setup);
  const cli = await startWatch([db.url, '--json']);
  await db.sql(insert);
  const states = () => Object.fromEntries(cli.events('row').map(({ id, state }) => [id, state]));
  const last = () => cli.events('verdict').findLast(({ id }) => id === verdict.id);
  await cli.waitFor(() => last() && Object.keys(before).every((id) => id in states()));
  expect(await cli.stop()).toMatchObject({ code: 0, stderr: '' });
  expect(states()).toEqual({ ...before, [verdict.id]: 'ready' });
  expect(last()).toMatchObject(verdict);
  expect(cli.events('hint')).toMatchObject([{ channel: 'bell' }]);
});

test('a table with no known channel is reconciled, and says so', async () => {
  const db = await createQueue();
  const cli = await startWatch([db.url, '--json', '--reconcile', '100ms']);
  await db.sql('INSERT INTO jobs DEFAULT VALUES');
  expect(await cli.waitFor(() => cli.events('row')[0])).toMatchObject({ id: '1', foundBy: 'reconcile' });
  expect((await cli.stop()).stderr).toMatch(/public\.jobs: no known channel/);
});

test('several queues are listed with flags that work as they are printed', async () => {
  const db = await createQueue();
  await db.sql(`CREATE TABLE "Bob's mail.jobs" (LIKE jobs); INSERT INTO "Bob's mail.jobs" VALUES (7, 'done')`);
  const { code, lines, stderr } = await runCli(['watch', db.url, '--json']);
  expect(code).toBe(2);
  expect(JSON.parse(lines.join('')).error.code).toBe('several-queues');
  const offers = stderr.trimEnd().split('\n').slice(1).map(split);
  expect(offers[1]).toEqual(['--table', 'public.jobs']);
  const why = await runCli(['why', db.url, ...offers[0], '--job', '7', '--json']);
  expect(JSON.parse(why.lines[0])).toMatchObject({ id: '7', state: 'done' });
  expect(JSON.parse((await runCli(['discover', db.url, '--json'])).lines[0]).queues).toMatchObject([
    { profile: 'table', table: "public.Bob's mail.jobs", channels: [] },
    { profile: 'table', table: 'public.jobs', channels: [] },
  ]);
});

test('a saved profile is never overwritten, and a saved connection finds it from any folder', async () => {
  const db = await createQueue();
  await db.sql("INSERT INTO jobs VALUES (1, 'parked')");
  const file = join(temporaryFolder(), 'my queue.json');
  const env = { DOORBELL_HOME: temporaryFolder(), PGPASSWORD: db.target.password };
  expect(await runCli(['discover', db.url, '--save', file])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('"parked"'),
  });
  const edited = readFileSync(file, 'utf8').replace('{pending,', '{parked,pending,');
  writeFileSync(file, edited);
  expectRefusal(await runCli(['discover', db.url, '--save', file]), /already exists/);
  expect(readFileSync(file, 'utf8')).toBe(edited);

  await runCli(['connections', 'save', 'shop', db.url, '--profile', relative('.', file)], env);
  const { connections } = JSON.parse((await runCli(['connections', '--json'], env)).lines[0]);
  expect(connections[0].queue.profile).toBe(file);
  const why = await runCli(['why', '--connection', 'shop', '--job', '1', '--json'], env);
  expect(JSON.parse(why.lines[0])).toMatchObject({ state: 'ready' });
});

test('a profile that is missing, broken or for another database is refused', async () => {
  const db = await createQueue();
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'broken.json'), '{"version": 1, "name": 5}');
  const watch = (profile) => runCli(['watch', db.url, '--profile', profile]);
  expectRefusal(await watch(join(folder, 'broken.json')), /broken\.json is wrong at name \(expected string/);
  expectRefusal(await watch('pgbos'), /neither a file nor built in.*pg-boss/);
  expectRefusal(await watch(folder), /cannot be read \(EISDIR\)/);
  expectRefusal(await watch('pg-boss'), /No pg-boss queue was found/);
});

test('a named table is listed with the reason for each part of the guess', async () => {
  const { db } = await databaseWith('CREATE TABLE things (id int PRIMARY KEY, status int DEFAULT 10, paused bool)');
  const stdout = (await runCli(['discover', db.url, '--table', 'things'])).lines.join('\n');
  expect(stdout).toContain(`"10": ready (it is the column's default)`);
  expect(stdout).toContain('May hold a job back: paused');
});

test('with no queue, the likeliest tables are listed apart from queues', async () => {
  const { db } = await databaseWith('CREATE TABLE exports (id int PRIMARY KEY, status text, error text)');
  expect(JSON.parse((await runCli(['discover', db.url, '--json'])).lines[0])).toMatchObject({
    queues: [],
    doubted: [{ flags: '--table public.exports', doubt: expect.stringContaining('too few signs') }],
  });
});
