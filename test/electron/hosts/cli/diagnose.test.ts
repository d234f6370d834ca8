import { describe, expect, test } from 'vitest';
import { runCli } from '../../../support/cli.ts';
import { byCode, ringingQueue, startWorker } from '../../../support/fixture.ts';
import { until } from '../../../support/until.ts';
import { expectRefusal, startWatch } from './queue.ts';

const run = (command, { url }, ...args) => runCli([command, url, '--table', 'jobs', ...args]);

async function answer(command, db, ...args) {
  const { code, lines, stderr } = await run(command, db, '--json', ...args);
  expect(stderr).toBe('');
  return { code, ...JSON.parse(lines.join('\n')) };
}

const why = (db, id) => answer('why', db, '--job', String(id));
const failing = ({ gates }) => gates.filter(({ status }) => status === 'fail').map(({ name }) => name);

async function reconnect(db, worker, jobs) {
  await worker.idle();
  await worker.cut();
  const ids = await db.enqueue(jobs);
  await worker.restore();
  return ids;
}

describe('opened only after a reconnect', () => {
  test('why and doctor name the jobs that a forgetful worker left behind', async () => {
    const db = await ringingQueue();
    const ids = await reconnect(db, await startWorker(db, { rescans: false }), 12);

    const job = await why(db, ids[1]);
    expect(job).toMatchObject({ code: 0, id: ids[1], state: 'ready', next: 'claim', holder: null });
    expect(job).toMatchObject({
      waitMs: expect.any(Number),
      cause: { code: 'missed-in-worker-gap', basis: 'inferred' },
    });
    expect(job.reason).toMatch(/^Job 2 has waited .* It was committed before its worker began to listen/);

    const [{ code, checks }, readable] = await Promise.all([answer('doctor', db), run('doctor', db, '--passive')]);
    expect(code).toBe(1);
    expect(byCode(checks)['missed-in-worker-gap']).toMatchObject({ status: 'fail', basis: 'inferred', jobs: ids });
    expect(readable.code).toBe(1);
    expect(readable.lines[0]).toBe('table public.jobs');
    expect(readable.lines[2]).toMatch(
      /^fail +all jobs +12 ready \(the oldest for .* s\), 0 running: missed-in-worker-gap$/,
    );
    expect(readable.lines[4]).toMatch(/^fail +missed-in-worker-gap \(inferred\)$/);
    expect(readable.lines.join('\n')).toMatch(/^jobs +1, .*, 10 and 2 more\nremedy +-- After every connect/m);
    expect(readable.lines.filter((line) => line.startsWith('pass'))).toHaveLength(1);
  });

  test('a worker that rescans draws no failure', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db);
    const ids = await reconnect(db, worker, 2);
    await until(() => worker.done.length === 2);
    const { code, checks } = await answer('doctor', db);
    expect(code).toBe(0);
    expect(byCode(checks)['missed-in-worker-gap'].status).toBe('pass');
    expect(await why(db, ids[0])).toMatchObject({ state: 'done', next: 'none', findings: [] });
  });

  test('--worker points out a listener whose heartbeat hides its LISTEN', async () => {
    const db = await ringingQueue();
    const worker = await startWorker(db, { rescans: false, name: 'mailer', heartbeatMs: 20 });
    const ids = await reconnect(db, worker, 1);
    const { checks } = await answer('doctor', db, '--worker', `pid=${worker.pid}`, '--worker', 'other');
    const gap = byCode(checks)['missed-in-worker-gap'];
    expect(gap).toMatchObject({ status: 'fail', jobs: ids });
    expect(gap.evidence.join()).toContain('"mailer"');
  });
});

test('watch prints a finding, in both formats', async () => {
  const db = await ringingQueue();
  const worker = await startWorker(db, { rescans: false });
  const [json, readable] = await Promise.all(
    [['--json'], []].map((format) => startWatch([db.url, '--table', 'jobs', ...format])),
  );
  const jobs = await reconnect(db, worker, 2);
  const finding = await json.waitFor(() => json.events('finding').find(({ code }) => code === 'missed-in-worker-gap'));
  expect(finding).toMatchObject({ at: expect.stringMatching(/Z$/), basis: 'inferred', jobs });
  await readable.waitFor(() => readable.lines.some((line) => /finding +missed-in-worker-gap +fail.*1, 2/.test(line)));
});

test('why and doctor take no row lock and change no row', async () => {
  const db = await ringingQueue();
  await db.enqueue(3);
  // Even a lock that was rolled back leaves its transaction in xmax.
  const rows = () => db.sql('SELECT xmin, xmax, ctid, * FROM jobs ORDER BY id');
  const before = await rows();
  const [job, { checks }] = await Promise.all([why(db, 1), answer('doctor', db, '--for', '100ms')]);
  expect(job.next).toBe('claim');
  expect(checks.length).toBeGreaterThan(0);
  expect(await rows()).toEqual(before);
});

test('why gives the holder, and prints what the database says as text', async () => {
  const db = await ringingQueue();
  await db.enqueue(2);
  await db.sql('UPDATE jobs SET state = $1 WHERE id = 2', ['odd\x1b[2J\nstate']);
  const holder = await db.connect();
  await holder.query('BEGIN; SELECT FROM jobs WHERE id = 1 FOR UPDATE');
  const locked = await why(db, ' 1 ');
  expect(locked).toMatchObject({ id: '1', next: 'wait', holder: { pid: holder.processID } });
  expect(failing(locked)).toEqual(['lock']);
  const { lines } = await run('why', db, '--job', '2');
  expect(lines.join('\n')).toMatch(/^unknown +status +its status is "odd\\u001b\[2J\\u000astate"/m);
});

test('bad input is refused with its cause', async () => {
  const db = await ringingQueue();
  expectRefusal(await run('why', db, '--job', 'abc'), /public\.jobs\.id are whole numbers/);
  expectRefusal(await run('why', db), /--job/);
  expectRefusal(await run('why', await db.createRole(), '--job', '1'), /no permission to read.*GRANT SELECT/);
  expectRefusal(await run('doctor', db, '--worker', 'pid=x'), /pid is a number/);
  expectRefusal(await runCli(['--web', '--worker', 'mailer']), /--worker applies to one database/);
});
