// Whatever happens to its output or its job, Doorbell must not hold back the server's notification queue.
import { execFileSync } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../../shared/limits.ts';
import { startCli } from '../../../support/cli.ts';
import { privateCluster } from '../../../support/cluster.ts';
import { createDatabase } from '../../../support/database.ts';
import { until } from '../../../support/until.ts';
import { createQueue, ENQUEUE, QUEUE, startWatch } from './queue.ts';

const PAYLOAD_BYTES = 7_000;
const FLOOD = `SELECT count(pg_notify('bell', rpad(n::text, ${PAYLOAD_BYTES}, 'x'))) FROM generate_series(1, $1::int) n`;
const LISTENERS = `SELECT FROM pg_stat_activity
  WHERE datname = current_database() AND application_name LIKE 'doorbell%listen%'`;

const isStopped = (pid) => execFileSync('ps', ['-o', 'state=', '-p', `${pid}`], { encoding: 'utf8' }).startsWith('T');

/** The server sends hints ahead of any answer, so a listener that is idle after a new heartbeat has read them. */
async function untilListenerHasRead(db) {
  for (let heartbeat = 0; heartbeat < 2; heartbeat++) {
    const [{ now }] = await db.sql('SELECT now()::text');
    const askedSince = `${LISTENERS} AND state = 'idle' AND query_start > $1`;
    await until(async () => (await db.sql(askedSince, [now])).length > 0, 60_000);
  }
}

test('with stdout blocked it reads on, drops counted lines and keeps exact totals', async () => {
  // A commit that rings holds a lock for the whole server, and this one is long.
  const db = await createDatabase(await privateCluster());
  const cli = await startWatch([db.url, '--channel', 'bell', '--json']);
  const hints = Math.ceil((LIMITS.stdoutBytes * 1.1) / PAYLOAD_BYTES);
  cli.child.stdout.pause();
  await db.sql(FLOOD, [hints]);
  await untilListenerHasRead(db);
  cli.child.stdout.resume();

  const notice = await cli.waitFor(() => cli.events('dropped')[0]);
  expect((await cli.stop()).code).toBe(0);
  expect(cli.events('hint').length + notice.lines).toBe(hints);
  expect(cli.events().at(-1)).toMatchObject({ type: 'summary', hints, gaps: 0 });
});

test('a signal ends it even when nobody takes the output', async () => {
  const db = await createQueue();
  const cli = await startWatch([db.url, '--channel', 'bell', '--json']);
  cli.child.stdout.pause();
  await db.sql(FLOOD, [500]);
  await untilListenerHasRead(db);
  cli.child.kill('SIGTERM');
  expect(await until(() => cli.child.signalCode)).toBe('SIGTERM');
});

test('a closed pipe ends it quietly', async () => {
  const db = await createQueue();
  const cli = await startWatch([db.url, ...QUEUE]);
  cli.child.stdout.destroy();
  await db.sql(ENQUEUE);
  expect(await cli.exited).toMatchObject({ code: 0, stderr: '' });
});

const listeners = async (db) => (await db.sql(LISTENERS)).length;

async function suspend(cli, db) {
  expect(await listeners(db)).toBe(1);
  cli.child.kill('SIGTSTP');
  await until(() => isStopped(cli.child.pid));
  await until(async () => (await listeners(db)) === 0);
}

test('Ctrl-Z closes the listener, and a job committed meanwhile is in-gap', async () => {
  const db = await createQueue();
  const cli = await startWatch([db.url, ...QUEUE, '--json']);
  await suspend(cli, db);
  await db.sql(ENQUEUE);
  cli.child.kill('SIGCONT');
  expect(await cli.waitFor(() => cli.events('verdict')[0])).toMatchObject({ id: '1', wake: 'in-gap' });
  await cli.stop();
  expect(cli.events().at(-1)).toMatchObject({ hints: 0, rows: 1, gaps: 1 });
});

test('Ctrl-Z closes the listener of the web host too, each time', async () => {
  const db = await createQueue();
  const cli = startCli([db.url, ...QUEUE, '--web', '--no-open']);
  await cli.url();
  for (let time = 0; time < 2; time++) {
    await suspend(cli, db);
    cli.child.kill('SIGCONT');
    await until(() => listeners(db));
  }
});

/** An export that is frozen at a moment when the server is in the middle of a reply. */
async function frozenExport(db, host) {
  await db.sql(`CREATE TABLE jobs (id serial PRIMARY KEY, status text DEFAULT 'pending', payload text);
    INSERT INTO jobs (payload) SELECT repeat('x', 50000) FROM generate_series(1, 1500)`);
  const { port, user, password } = db.target;
  const connection = `host=${host} port=${port} user=${user} dbname=${db.name}`;
  const cli = startCli(['jobs', connection, '--table', 'jobs', '--limit', 'all', '--csv'], { PGPASSWORD: password });
  const blocked = `SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'doorbell browse' AND wait_event = 'ClientWrite'`;
  await cli.waitFor(async () => {
    cli.child.kill('SIGCONT');
    await pause(5);
    cli.child.kill('SIGSTOP');
    await pause(30);
    return (await db.sql(blocked)).length > 0;
  });
  return cli;
}

const LOCK = "SET lock_timeout = '30s'; BEGIN; LOCK jobs; COMMIT";

test('Ctrl-Z during a large export over a Unix socket leaves no lock, and the export then goes on whole', async () => {
  const cluster = await privateCluster({ unix_socket_directories: '.' });
  const db = await createDatabase(cluster);
  const cli = await frozenExport(db, cluster.dataFolder);
  // Let go only to take the key press.
  cli.child.kill('SIGCONT');
  cli.child.kill('SIGTSTP');
  await db.sql(LOCK);
  await until(() => isStopped(cli.child.pid));
  cli.child.kill('SIGCONT');
  const { code, lines } = await cli.exited;
  expect([code, new Set(lines).size, lines.length]).toEqual([0, 1501, 1501]);
});

test.runIf(process.platform === 'linux')(
  'an export that SIGSTOP froze loses its lock, and says why it ends',
  async () => {
    const db = await createDatabase();
    const cli = await frozenExport(db, db.target.host);
    await db.sql(LOCK);
    cli.child.kill('SIGCONT');
    expect(await cli.exited).toMatchObject({ code: 2, stderr: expect.stringMatching(/unread for 4 s.+was stopped/) });
  },
);
