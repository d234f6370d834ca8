import { expect, test } from 'vitest';
import { runCli, startCli } from '../../../support/cli.ts';
import { relayTo } from '../../../support/relay.ts';
import { until } from '../../../support/until.ts';
import { createQueue, expectRefusal, QUEUE } from './queue.ts';

const stepping = (db, ...flags) => startCli(['step', db.url, ...QUEUE, '--allow-writes', ...flags]);
const stepsOf = (cli) => cli.events('step').filter(({ step }) => step !== 'notice');
const brief = (cli) => stepsOf(cli).map(({ actor, step, outcome }) => `${actor} ${step} ${outcome}`);
const jobsOf = (db) => db.sql('SELECT * FROM jobs ORDER BY id');

async function run(db, script, ...flags) {
  const cli = stepping(db, ...flags);
  cli.child.stdin.end(script);
  return { ...cli, ...(await cli.exited) };
}

async function queueOfTwo() {
  const db = await createQueue();
  await db.sql('INSERT INTO jobs SELECT FROM generate_series(1, 2)');
  return db;
}

async function holdingJobOne(db, ...flags) {
  const cli = stepping(db, '--json', ...flags);
  cli.child.stdin.write('A claim\n');
  await cli.waitFor(() => stepsOf(cli).length > 0);
  expect(stepsOf(cli)[0]).toMatchObject({ step: 'claim', outcome: 'ok', jobs: ['1'] });
  return cli;
}

test.each([
  ['plain', (script) => script],
  ['as Windows saves it', (script) => `\uFEFF${script.replaceAll('\n', '\r\n')}`],
])('B skips the job that A holds, and only what was committed stays: %s', async (_, save) => {
  const db = await queueOfTwo();
  const cli = await run(db, save('A claim\n\n# B\nb CLAIM\nA complete\nA commit'), '--json');
  expect(cli).toMatchObject({ code: 0, stderr: '' });
  expect(brief(cli)).toEqual(['A claim ok', 'B claim ok', 'A complete ok', 'A commit ok', 'B rollback ok']);
  expect(stepsOf(cli)[1]).toMatchObject({
    at: expect.stringMatching(/Z$/),
    jobs: ['2'],
    skipped: [{ id: '1', actor: 'A' }],
  });
  expect((await jobsOf(db)).map(({ status }) => status === 'pending')).toEqual([false, true]);
  expect(cli.events('row').at(-1)).toMatchObject({ id: '1', state: 'done' });
  expect(cli.events().at(-1)).toMatchObject({ type: 'summary', rows: 2 });
});

test('--strict stops at a refused step, commits nothing after it, and exits with 1', async () => {
  const db = await queueOfTwo();
  expect(await run(db, 'A claim\nA rollback', '--strict')).toMatchObject({ code: 0 });
  const cli = await run(db, 'A claim\nA retry 2\nA commit', '--json', '--strict');
  expect(cli).toMatchObject({ code: 1, stderr: expect.stringContaining("A's retry did not succeed") });
  expect(brief(cli)).toEqual(['A claim ok', 'A retry refused', 'A rollback ok']);
});

test('the last look gives the last jobs their verdicts', async () => {
  const cli = await run(await createQueue(), 'P insert\nP notify\nP commit\nP insert\nP commit\n', '--json');
  const verdicts = Object.fromEntries(cli.events('verdict').map(({ id, wake }) => [id, wake]));
  expect(verdicts).toEqual({ 1: 'named', 2: 'no-hint' });
  expect(cli.events().at(-1)).toMatchObject({ type: 'summary', hints: 1, rows: 2 });
});

test('a failed or refused step is an outcome, and the run goes on', async () => {
  const db = await createQueue();
  await db.sql('ALTER TABLE jobs ADD note text CHECK (note <> $$bad$$)');
  const script = "P insert note=bad\nP rollback\nA complete\nP insert note='é ''x'''\nP commit\n";
  const cli = await run(db, script, '--json');
  expect(cli.code).toBe(0);
  expect(stepsOf(cli).map(({ outcome }) => outcome)).toEqual(['failed', 'ok', 'refused', 'ok', 'ok']);
  expect(stepsOf(cli)[0].code).toBe('23514');
  expect(await jobsOf(db)).toMatchObject([{ note: "é 'x'" }]);
});

test.each([
  ['A dance', /^Line 3: Unknown step "dance".*insert.*claim.*\.\n$/],
  ['P notify caf\xe9', /^Line 3: This is not UTF-8/],
])('the bad line %j is named, and the run rolls back', async (line, message) => {
  const db = await queueOfTwo();
  const before = await jobsOf(db);
  const cli = await run(db, Buffer.from(`A claim\n\n${line}\nA commit\n`, 'latin1'), '--json');
  expect(cli).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(brief(cli)).toEqual(['A claim ok', 'A rollback ok']);
  expect(cli.events().slice(-2)).toMatchObject([{ type: 'summary' }, { type: 'error' }]);
  expect(await jobsOf(db)).toEqual(before);
});

test('arming is asked for, and own SQL is checked, before any step', async () => {
  const db = await createQueue();
  const absent = `${db.url}_absent`;
  expectRefusal(await runCli(['step', absent, ...QUEUE]), /add --allow-writes/);
  expectRefusal(await runCli(['step', absent, ...QUEUE, '--allow-writes', '--passive']), /--passive rules out/);
  expectRefusal(await runCli([absent, ...QUEUE, '--allow-writes', '--passive']), /--passive rules out/);
  expectRefusal(await runCli(['--allow-writes']), /--allow-writes applies to one database/);
  expectRefusal(await run(db, 'P insert\n', '--enqueue', 'TRUNCATE jobs'), /enqueue SQL must be one/);
});

test('own SQL cannot commit behind the stepper', async () => {
  const db = await createQueue();
  const cli = await run(db, 'P insert\n', '--json', '--enqueue', 'INSERT INTO jobs DEFAULT VALUES; COMMIT');
  expect(brief(cli)[0]).toBe('P insert failed');
  expect(await jobsOf(db)).toEqual([]);
});

test('own SQL takes the place of insert and claim', async () => {
  const enqueue = ['--enqueue', 'INSERT INTO jobs (id) VALUES (7), (8) RETURNING id'];
  const claim = ['--claim', 'SELECT id FROM jobs ORDER BY id DESC LIMIT 1 FOR UPDATE SKIP LOCKED'];
  const cli = await run(await createQueue(), 'P insert\nP commit\nA claim\n', '--json', ...enqueue, ...claim);
  expect(stepsOf(cli)[0].jobs).toEqual(['7', '8']);
  expect(stepsOf(cli)[2].jobs).toEqual(['8']);
});

test('SIGKILL in mid-claim leaves the row as it was, and unlocked', async () => {
  const db = await queueOfTwo();
  const before = await jobsOf(db);
  const free = async () => (await db.sql('SELECT FROM jobs FOR UPDATE SKIP LOCKED')).length;
  const cli = await holdingJobOne(db);
  expect(await free()).toBe(1);
  await cli.stop('SIGKILL');
  await until(async () => (await free()) === 2);
  expect(await jobsOf(db)).toEqual(before);
});

test('a signal rolls back while stdin is still open', async () => {
  const cli = await holdingJobOne(await queueOfTwo());
  expect(await cli.stop()).toMatchObject({ code: 0, stderr: '' });
  expect(brief(cli)).toEqual(['A claim ok', 'A rollback ok']);
  expect(cli.events().at(-1).type).toBe('summary');
});

test('--hold ends a claim that is held too long', async () => {
  const db = await queueOfTwo();
  const cli = await holdingJobOne(db, '--hold', '2s');
  await cli.waitFor(() => stepsOf(cli).some(({ step }) => step === 'timeout'));
  expect(await db.sql("SELECT FROM jobs WHERE status = 'pending' FOR UPDATE")).toHaveLength(2);
});

test('readable output has the SQL and the skipped rows, and no control characters', async () => {
  const { lines } = await run(await queueOfTwo(), 'A claim\nB claim\nP notify "\\u001b[2J"\n');
  const text = lines.join('\n');
  expect(text).toContain('writes allowed');
  expect(text).toMatch(/step +B claim +ok .*SKIP LOCKED.*skipped {2}1, held by A/s);
  expect(text).toMatch(/P notify +ok/);
  expect(text).not.toContain('\x1b');
});

test('a last commit whose answer is lost is resolved before the summary', async () => {
  const db = await queueOfTwo();
  const { relay, url } = await relayTo(db);
  const cli = await holdingJobOne({ url });
  relay.dropReplies();
  cli.child.stdin.end('A commit\n');
  await until(async () => (await jobsOf(db))[0].status !== 'pending');
  relay.cut();
  relay.restore();
  expect(await cli.exited).toMatchObject({ code: 0 });
  expect(stepsOf(cli).slice(1)).toMatchObject([
    { step: 'commit', outcome: 'unknown' },
    { step: 'resolve', disposition: 'committed' },
  ]);
});
