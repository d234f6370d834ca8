// Doctor and watch as scripts use them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli, startCli, temporaryFolder } from '../../../support/cli.ts';
import { byCode, CLAIM, RINGING_JOBS, ringingQueue, startWorker } from '../../../support/fixture.ts';
import { until } from '../../../support/until.ts';
import { expectRefusal, startWatch } from './queue.ts';

const QUEUES = RINGING_JOBS.replace('body text', "body text, queue text NOT NULL DEFAULT 'web'");
const claimFrom = (queue) => CLAIM.replace("WHERE state = 'ready'", `WHERE queue = '${queue}' AND state = 'ready'`);
const overdue = (queue, jobs) => `INSERT INTO jobs (queue, created_at, run_at)
  SELECT '${queue}', now() - interval '1 h', now() - interval '1 h' FROM generate_series(1, ${jobs})`;

const doctor = ({ url }, ...args) => runCli(['doctor', url, '--table', 'jobs', '--for', '100ms', ...args]);

async function checksOf(db, ...args) {
  const { code, lines } = await doctor(db, '--json', ...args);
  const { checks, queues } = JSON.parse(lines.join(''));
  const troubles = checks.filter(({ status }) => status === 'warn' || status === 'fail');
  return { code, checks, queues, troubles: troubles.map((each) => `${each.status} ${each.code} ${each.queue}`) };
}

/** Commits a job to each queue every 100 ms, until the test ends. */
async function keepBusy(db, queues) {
  const producer = await db.connect();
  const insert = () => producer.query('INSERT INTO jobs (queue) SELECT unnest($1::text[])', [queues]).catch(() => {});
  const timer = setInterval(insert, 100);
  onTestFinished(() => clearInterval(timer));
}

test('overdue jobs with no worker fail, in the exit status and in JUnit', async () => {
  const db = await ringingQueue(undefined, QUEUES);
  await db.sql(overdue('<mail>', 500));
  const junit = join(temporaryFolder(), 'doctor.xml');
  const { code, lines } = await doctor(db, '--junit', junit);
  expect(code).toBe(1);
  expect(lines[2]).toMatch(/^fail +<mail> +500 ready \(the oldest for 60 min\), 0 running: no-listener/);
  expect(lines.filter((line) => line.includes('No connection is known'))).toHaveLength(1);
  expect(readFileSync(junit, 'utf8')).toMatch(/failures="1".*name="no-listener \(&#60;mail&#62;\)"><failure /s);

  expect((await doctor(db, '--junit', junit, '--ignore', 'No-Listener')).code).toBe(0);
  expect(readFileSync(junit, 'utf8')).toContain('failures="0"');
  writeFileSync(junit, 'my notes');
  expectRefusal(await doctor(db, '--junit', junit), /left untouched/);
  expect(readFileSync(junit, 'utf8')).toBe('my notes');
});

test('a job that has only just come, with no worker, is waited for and not passed', async () => {
  const db = await ringingQueue();
  await db.sql("INSERT INTO jobs (created_at, run_at) VALUES (now() - interval '4 s', now() - interval '1 h')");
  const { code, lines } = await runCli(['doctor', db.url, '--table', 'jobs']);
  expect({ code, line: lines[2] }).toEqual({ code: 1, line: expect.stringMatching(/^fail .*no-listener/) });
});

test('a doctor that cannot read the table fails, whatever it was asked', async () => {
  const db = await ringingQueue();
  await (await db.connect()).query('BEGIN; LOCK jobs');
  const { code, troubles } = await checksOf(db, '--only', 'not-durable');
  expect({ code, troubles }).toEqual({ code: 1, troubles: ['fail table-unreadable null'] });
});

test('--fail-on, --only and --max-wait decide the exit status', async () => {
  const db = await ringingQueue(undefined, `${QUEUES}; ALTER TABLE jobs SET UNLOGGED; ${overdue('mail', 2)}`);
  const only = ['--only', 'not-durable'];
  expect(await checksOf(db, ...only)).toMatchObject({ code: 0, checks: [{ code: 'not-durable', status: 'warn' }] });
  expect((await checksOf(db, ...only, '--fail-on', 'warn')).code).toBe(1);
  expect(await checksOf(db, ...only, '--max-wait', '60s')).toMatchObject({
    code: 1,
    checks: [{ code: 'max-wait', status: 'fail', jobs: ['1', '2'] }, {}],
  });
  expect(byCode((await checksOf(db, ...only, '--max-wait', '2h')).checks)['max-wait'].status).toBe('pass');
  expectRefusal(await doctor(db, '--only', 'not-duarble'), /--only takes these codes/);
});

test('a busy fleet that keeps up draws no warning, and an unworked queue beside it is named', async () => {
  const db = await ringingQueue(undefined, QUEUES);
  const workers = await Promise.all(
    ['web', 'web', 'pdf'].map((queue) => startWorker(db, { claim: claimFrom(queue), jobMs: 5 })),
  );
  await keepBusy(db, ['web', 'pdf']);
  await until(() => workers[2].done.length > 10);
  const healthy = await checksOf(db, '--for', '2.5s', '--fail-on', 'warn');
  expect(healthy).toMatchObject({ code: 0, troubles: [], queues: [{ queue: 'pdf' }, { queue: 'web' }] });
  expect(byCode(healthy.checks)['hint-ignored'].status).toBe('pass');

  await db.sql(overdue('mail', 3));
  const [all, web, mail] = await Promise.all(
    [[], ['--queue', 'web'], ['--queue', 'Mail']].map((args) => checksOf(db, ...args)),
  );
  expect(all).toMatchObject({ code: 1, troubles: [expect.stringMatching(/^fail .* mail$/)] });
  expect(mail).toMatchObject({ code: 1, troubles: all.troubles, queues: [{ queue: 'mail', ready: 3 }] });
  expect(web).toMatchObject({ code: 0, troubles: [] });
  expect(new Set(web.checks.map(({ code }) => code))).toEqual(new Set(all.checks.map(({ code }) => code)));
});

test('watch --findings tells of each missed wake apart, as it opens and ends', async () => {
  const db = await ringingQueue(undefined, QUEUES);
  const worker = await startWorker(db, { rescans: false });
  const start = (...args) => startWatch([db.url, '--table', 'jobs', '--json', ...args]);
  const [other, findings] = [
    await start('--queue', 'mail'),
    startCli(['watch', db.url, '--table', 'jobs', '--json', '--findings']),
  ];
  const listeners =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'doorbell listener'";
  await until(async () => (await db.sql(listeners)).length === 2);
  const told = (event) =>
    findings.events().filter((line) => line.event === event && line.code === 'missed-in-worker-gap');
  const missed = [];
  for (const round of [1, 2]) {
    await worker.idle();
    await worker.cut();
    missed.push(await db.enqueue());
    await worker.restore();
    await findings.waitFor(() => told('opened').length === round);
    await db.sql(told('opened').at(-1).remedy);
    await findings.waitFor(() => told('ended').length === round);
  }
  expect(told('ended')).toMatchObject(missed.map((jobs) => ({ table: 'public.jobs', queue: 'web', jobs })));
  await findings.stop();
  expect(findings.events().filter(({ type }) => type !== 'finding')).toEqual([]);
  await other.stop();
  expect(other.events('hint').length).toBeGreaterThan(0);
  expect([...other.events('row'), ...other.events('finding')]).toEqual([]);
});

test('with --json an error is on stdout too', async () => {
  const db = await ringingQueue();
  const errorOf = async (...args) => JSON.parse((await runCli([...args, '--json'])).lines.join(''));
  expect(await errorOf('doctor', '--no-such-option')).toEqual({
    type: 'error',
    at: expect.stringMatching(/Z$/),
    error: { code: 'usage', message: expect.stringContaining('--no-such-option') },
  });
  expect((await errorOf('watch', db.url.replace(db.name, 'no_such_database'))).error.code).toBe('no-connection');
  expect((await errorOf('doctor', db.url, '--for', '1ms', '--queue', 'mail')).error.message).toContain(
    'No column is known',
  );
});
