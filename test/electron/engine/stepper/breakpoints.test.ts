import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { diagnose } from '../../../../electron/engine/why/doctor.ts';
import { Tap } from '../../../../electron/tools/tap/tap.ts';
import { formatScript, formatStep, parseStep } from '../../../../shared/steps/script.ts';
import { temporaryFolder } from '../../../support/cli.ts';
import { CLAIM, ringingQueue, startWorker } from '../../../support/fixture.ts';
import { findPsycopg } from '../../../support/programs.ts';
import { stepping } from '../../../support/stepping.ts';
import { until } from '../../../support/until.ts';

async function tapped(options = {}) {
  const db = await ringingQueue();
  const watch = await stepping(db, options);
  const { breakpoints } = watch.stepper;
  const tap = await Tap.start(watch.session, db.target, { breakpoints });
  onTestFinished(() => tap.close());
  return {
    ...watch,
    db,
    tap,
    pauses: () => breakpoints.state.pauses,
    async paused() {
      expect(await watch.run('W wait')).toMatchObject({ outcome: 'ok' });
      return breakpoints.state.pauses[0];
    },
    async connect(name = '') {
      const client = await db.connect({ port: tap.port, application_name: name });
      return client.on('error', () => {});
    },
    states: async () => (await db.sql('SELECT state FROM jobs ORDER BY id')).map(({ state }) => state),
  };
}

/** A worker paused before its COMMIT, with job 1 locked. */
async function holdingLock(options = {}) {
  const t = await tapped(options);
  await t.db.enqueue();
  const worker = await t.connect();
  await t.run('W break commit');
  await worker.query('BEGIN');
  await worker.query(CLAIM);
  const committed = worker.query('COMMIT');
  committed.catch(() => {});
  return { ...t, worker, committed, pause: await t.paused() };
}

test('a pause before COMMIT shows the rows and the locks, and A skips the job', async () => {
  const { pause, run, committed, states, worker } = await holdingLock();
  expect(pause).toMatchObject({
    before: 'commit',
    sql: 'COMMIT',
    result: { sql: CLAIM, count: 1, columns: ['id'], rows: [['1']] },
    locks: expect.arrayContaining(['job 1', 'RowExclusiveLock on jobs']),
  });
  expect((await run('A claim')).skipped).toMatchObject([{ id: '1', pid: pause.pid }]);
  await run('W continue');
  await committed;
  expect(await states()).toEqual(['running']);
  // A transaction that has nothing to do with the queue is not paused.
  await worker.query('BEGIN; SELECT 2; COMMIT');
});

test.each([
  ['a simple query', (text) => ({ text })],
  ['the extended protocol', (text) => ({ text, queryMode: 'extended' })],
  ['a statement that was prepared earlier', (text) => ({ text, name: 'claim' })],
])('with %s, a claim sees a job that was committed while it was paused', async (_, query) => {
  const { connect, run, paused, db } = await tapped();
  const text = "SELECT id, body FROM jobs WHERE state = 'ready' AND run_at <= now() LIMIT 1 FOR UPDATE SKIP LOCKED";
  const worker = await connect();
  await worker.query(query(text));
  await run('W break claim');
  const claimed = worker.query(query(text));
  expect(await paused()).toMatchObject({ before: 'claim', sql: text, locks: [] });
  await db.enqueue();
  await run('W step');
  expect(await paused()).toMatchObject({ before: 'reply', result: { columns: ['id', 'body'], rows: [['1', 'x']] } });
  await run('W continue');
  expect((await claimed).rows).toEqual([{ id: '1', body: 'x' }]);
});

test('a pipeline is stepped in order, and binary rows are read', async () => {
  const { db, tap, run, paused, states } = await tapped();
  await db.enqueue(2);
  await run('W break claim', 'W break commit');
  const script = `import psycopg, sys
with psycopg.connect(sys.argv[1], autocommit=True) as c, c.pipeline():
    c.execute('BEGIN')
    claims = [c.execute(sys.argv[2], binary=True, prepare=True) for _ in range(2)]
    c.execute('COMMIT')
    print([claim.fetchone()[0] for claim in claims])`;
  const env = { PGPASSWORD: db.target.password };
  const worker = promisify(execFile)(findPsycopg(), ['-c', script, tap.url, CLAIM], { env });
  for (const before of ['claim', 'claim']) {
    expect(await paused()).toMatchObject({ before });
    await run('W step');
  }
  expect(await paused()).toMatchObject({ before: 'commit' });
  expect(await states()).toEqual(['ready', 'ready']);
  await run('W break reply', 'W continue');
  for (const id of ['1', '2']) {
    expect(await paused()).toMatchObject({ before: 'reply', result: { columns: ['id'], rows: [[id]] } });
    await run('W continue');
  }
  expect((await worker).stdout).toBe('[1, 2]\n');
});

test('every connection of the named worker pauses, other workers run, and a step follows the pool', async () => {
  const { connect, run, pauses, paused } = await tapped();
  const [one, two, other] = await Promise.all(['mailer', 'mailer', 'billing'].map(connect));
  await run('W break reply mailer');
  const first = one.query(CLAIM);
  await paused();
  const second = two.query(CLAIM);
  await until(() => pauses().length === 2);
  await other.query(CLAIM);
  await run(`W continue ${two.processID}`);
  await second;
  expect(pauses()).toMatchObject([{ pid: one.processID, name: 'mailer' }]);

  await run('W step');
  await first;
  await other.query("UPDATE jobs SET body = ''");
  await two.query('SELECT 1');
  const next = two.query("UPDATE jobs SET state = 'done' WHERE id = 1");
  expect(await paused()).toMatchObject({ pid: two.processID, before: 'statement' });
  await run('W clear');
  await next;
});

test('a hint is lost to a worker that is paused before its LISTEN', async () => {
  const { connect, run, paused, db, tap } = await tapped();
  const worker = await connect();
  const heard = [];
  worker.on('notification', ({ payload }) => heard.push(payload));
  await run('W break listen');
  const listening = worker.query('LISTEN bell');
  expect(await paused()).toMatchObject({ before: 'listen', sql: 'LISTEN bell' });
  await db.sql("NOTIFY bell, 'early'");
  await run('W continue');
  await listening;
  await db.sql("NOTIFY bell, 'late'");
  await until(() => heard.length > 0);
  expect([heard, tap.links[0].channels]).toEqual([['late'], ['bell']]);
});

test('a claim that its worker gave up on never reaches the server', async () => {
  const { connect, run, paused, db, record, states, pauses } = await tapped();
  await db.enqueue();
  const worker = await connect();
  await run('W break claim');
  worker.query(CLAIM).catch(() => {});
  const { pid } = await paused();
  await worker.end();
  expect((await record('notice')).message).toContain('lost its connection while paused');
  await until(async () => (await db.sql('SELECT FROM pg_stat_activity WHERE pid = $1', [pid])).length === 0);
  expect([await states(), pauses()]).toEqual([['ready'], []]);
});

test('a breakpoint needs arming and a tap', async () => {
  const { stepper, run, connect, tap } = await tapped();
  await stepper.arm(false);
  expect(await run('W break claim')).toMatchObject({
    outcome: 'refused',
    message: expect.stringContaining('not armed'),
  });
  await (await connect()).query(CLAIM);
  await stepper.arm(true);
  await tap.close();
  expect((await run('W break claim')).message).toContain('The tap is off');
});

test('the countdown lets go, and removes the breakpoints', async () => {
  const { committed, record, states, stepper } = await holdingLock({ intervals: { holdMs: 2_500 } });
  await committed;
  expect(await record('timeout')).toMatchObject({ actor: 'W', outcome: 'failed' });
  expect(stepper.state.breakpoints).toMatchObject({ set: [], pauses: [], expiresAt: null });
  expect(await states()).toEqual(['running']);
});

test.each([
  ['closing the tap', ({ tap }) => tap.close()],
  ['disarming', ({ stepper }) => stepper.arm(false)],
  ['sleep', ({ session }) => session.suspend('The computer went to sleep.')],
])('%s lets go first', async (_, end) => {
  const t = await holdingLock();
  await end(t);
  expect((await t.committed).command).toBe('COMMIT');
  expect(await t.states()).toEqual(['running']);
  expect(t.stepper.state.breakpoints).toMatchObject({ set: [], pauses: [] });
});

test('while Doorbell is suspended, no tapped worker holds a lock, and an idle one goes on afterwards', async () => {
  const { db, session, connect, states } = await tapped();
  await db.enqueue(2);
  const [slow, idle] = await Promise.all([connect(), connect()]);
  await slow.query(`BEGIN; ${CLAIM}`);
  const suspended = session.suspend('The computer went to sleep.');
  const claimed = idle.query(`BEGIN; ${CLAIM}`);
  await suspended;
  await db.sql("BEGIN; SET LOCAL lock_timeout = '10s'; LOCK jobs; COMMIT");
  session.resume();
  await claimed;
  await idle.query('COMMIT');
  expect(await states()).toEqual(['running', 'ready']);
  await expect(slow.query('COMMIT')).rejects.toThrow();
});

test('statements and rows reach no recording, evidence or record of a step', async () => {
  const path = join(temporaryFolder(), 'pause.doorbell');
  const { connect, run, paused, db, session, stepper, evidence, tap } = await tapped({
    record: { path, values: true },
  });
  await db.enqueue();
  await run('W break reply');
  const claimed = (await connect()).query(`${CLAIM}, reverse('wor-terces') /* secret-text */`);
  expect(JSON.stringify(await paused())).toMatch(/secret-text.*secret-row/);
  await run('W clear');
  await claimed;
  await tap.close();
  await session.close();
  const kept = [readFileSync(path, 'utf8'), JSON.stringify([evidence, stepper.records, stepper.state])];
  for (const text of kept) expect(text).toContain('"paused"');
  expect(kept.join()).not.toMatch(/secret|terces/);
  expect(formatScript(stepper.records)).toBe('W break reply\nW wait\nW clear\n');
});

test.each([
  ['a correct worker is blamed for nothing', true],
  ['a worker that loses the wake is blamed only afterwards', false],
])('held at an empty reply, %s', async (_, remembersHints) => {
  const { db, tap, run, paused, session, changes, row } = await tapped();
  const target = { ...db.target, port: tap.port };
  await run('W break reply');
  await startWorker({ ...db, target }, { remembersHints });
  await paused();
  const [id] = await db.enqueue();
  const cause = () => session.diagnosis.waits.waitOf(id)?.cause?.code;
  await until(() => session.diagnosis.waits.waitOf(id)?.waitMs > 3_500);
  expect([cause(), changes('finding')]).toEqual(['paused', []]);
  await run('W clear');
  if (remembersHints) {
    await row(id, 'done');
    await diagnose(session);
    expect([cause(), changes('finding')]).toEqual(['paused', []]);
  } else await until(() => changes('finding').some(({ code, jobs }) => code === 'hint-ignored' && jobs.includes(id)));
});

test('a listener that Doorbell holds in its transaction is not accused, and one that stays there is', async () => {
  const { connect, run, paused, session, changes } = await tapped();
  const worker = await connect();
  await worker.query('LISTEN bell');
  await run('W break commit');
  await worker.query('BEGIN; LISTEN bell');
  const committed = worker.query('COMMIT');
  await paused();
  const answer = () => session.diagnosis.results(Date.now()).find(({ code }) => code === 'listen-uncommitted');
  await until(() => answer()?.summary?.includes('breakpoint'));
  expect(changes('finding')).toEqual([]);
  await run('W clear');
  await committed;
  await worker.query('BEGIN; LISTEN bell');
  await until(() => changes('finding').some(({ code }) => code === 'listen-uncommitted'));
});

test("W's lines are read as people type them, and a bad one says why", () => {
  expect(formatStep(parseStep("w BREAK Reply name='mail worker'\r"))).toBe("W break reply 'mail worker'");
  expect(() => parseStep('W break')).toThrow('listen, claim, reply, commit');
  expect(() => parseStep('W step twice')).toThrow('takes a pid');
  expect(() => parseStep('W wait 5')).toThrow('more than wait takes');
});
