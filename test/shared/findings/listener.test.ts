import { describe, expect, inject, test } from 'vitest';
import { diagnose } from '../../../electron/engine/why/doctor.ts';
import { toCheck } from '../../../shared/diagnosis/describe.ts';
import { LISTENER_RULES } from '../../../shared/diagnosis/rules.ts';
import { createDatabase } from '../../support/database.ts';
import { byCode, examine, RINGING_JOBS, ringingQueue, startWorker } from '../../support/fixture.ts';
import { pgbouncer } from '../../support/pgbouncer.ts';
import { relayTo } from '../../support/relay.ts';
import { watching } from '../../support/session.ts';
import { until } from '../../support/until.ts';

const QUICK = { watchMs: 0, intervals: { sampleMs: 100 } };
const PATIENT = { ...QUICK, watchMs: 1_100 };
const ringing = (channel) => ringingQueue(undefined, RINGING_JOBS.replace("'bell'", channel));

async function connection(db, statements, config = {}) {
  const client = await db.connect(config);
  for (const statement of statements) await client.query(statement);
  return client;
}

test('a correct worker passes every check about its listener, and draws no finding', async () => {
  const db = await ringingQueue();
  const worker = await startWorker(db);
  await db.enqueue();
  await until(() => worker.done.length === 1);
  const { session } = await watching(db, QUICK);
  const checks = byCode(await diagnose(session, 1_100));
  // The other tests share these with this one.
  const serverWide = ['queue-pressure', 'notify-commit-lock'];
  const codes = LISTENER_RULES.map(({ code }) => code).filter((code) => !serverWide.includes(code));
  expect(codes.map((code) => checks[code]).filter(({ status }) => status !== 'pass')).toEqual([]);
  expect(session.diagnosis.findings.list).toEqual([]);
});

describe('the route', () => {
  test.each([
    ['transaction', {}, 'warn'],
    ['session', {}, 'pass'],
    ['transaction', { passive: true }, 'unknown'],
  ])('transaction-pooler: %s mode with %o is %s', async (mode, options, status) => {
    const checks = await examine(await pgbouncer(await ringingQueue(), mode), { ...QUICK, ...options });
    expect(checks['transaction-pooler'].status).toBe(status);
  });

  test.each([
    ['blackHole', 'warn'],
    ['cut', 'pass'],
  ])('half-open: after %s it is %s', async (fault, status) => {
    const db = await ringingQueue();
    const { relay, target } = await relayTo(db);
    const intervals = { heartbeatMs: 100, heartbeatDeadlineMs: 1_000 };
    const { session, ledger, phase } = await watching(db, { listenerTarget: target, intervals });
    relay[fault]();
    await until(() => ledger.gaps.length > 0);
    relay.restore();
    await phase('listening');
    expect(byCode(await diagnose(session, 0))['half-open'].status).toBe(status);
  });
});

// PostgreSQL 13 has no such setting.
describe.runIf(inject('serverVersion') >= 14)('idle-session-timeout', () => {
  async function limitedRole(limit) {
    const db = await ringingQueue();
    const role = await db.createRole(
      `GRANT ALL ON jobs TO %ROLE%; ALTER ROLE %ROLE% IN DATABASE ${db.name} SET idle_session_timeout = '${limit}'`,
    );
    return { db, role };
  }

  test("is a risk when it is set for a role that is not Doorbell's", async () => {
    const { db, role } = await limitedRole('5min');
    const check = (await examine(db, QUICK))['idle-session-timeout'];
    expect(check.status).toBe('warn');
    expect(check.evidence).toContain(`It is 5 min for role "${role.name}" in this database.`);
    await startWorker(db);
    expect((await examine(db, QUICK))['idle-session-timeout'].status).toBe('pass');
  });

  test('is a finding when a listener keeps dropping at the limit', async () => {
    const { db, role } = await limitedRole('600');
    const { session } = await watching(db, QUICK);
    await diagnose(session, 0);
    await startWorker(role, { claimTarget: db.target });
    const finding = await until(() => session.diagnosis.findings.get('idle-session-timeout'));
    expect(toCheck(finding).summary).toContain('600 ms');
  });

  test('spares a listener that turns it off', async () => {
    const { db, role } = await limitedRole('2s');
    await connection(db, ['SET idle_session_timeout = 0; LISTEN bell'], role.target);
    expect((await examine(db, { ...QUICK, watchMs: 2_300 }))['idle-session-timeout'].status).toBe('pass');
  });
});

describe('the channel', () => {
  test('wrong-database names both databases, unless this one has a listener too', async () => {
    const [db, other] = [await ringing("'elsewhere'"), await createDatabase()];
    const options = { ...QUICK, queue: { channels: [] } };
    await connection(other, ['LISTEN elsewhere']);
    await db.enqueue();
    const check = (await examine(db, options))['wrong-database'];
    expect(check.status).toBe('warn');
    expect(check.summary).toMatch(new RegExp(`${other.name}.*${db.name}`));
    const own = await connection(db, ['LISTEN elsewhere']);
    expect((await examine(db, options))['wrong-database'].status).toBe('pass');
    await own.query('SELECT 1');
    expect((await examine(db, options))['wrong-database'].status).toBe('unknown');
  });

  test.each([
    ["'Bell'", 'LISTEN Bell', [], { 'channel-case': 'warn', 'channel-mismatch': 'unknown' }],
    ["'Bell'", 'LISTEN Bell', ['bell'], { 'channel-case': 'warn' }],
    ["'Bell'", 'LISTEN "Bell"', [], { 'channel-case': 'pass', 'channel-mismatch': 'pass' }],
    ["'bell'", 'LISTEN BELL', [], { 'channel-case': 'pass' }],
    ["'bell'", 'LISTEN chime', [], { 'channel-mismatch': 'warn', 'channel-case': 'unknown' }],
    ["'chime'", 'LISTEN bell', ['bell'], { 'channel-mismatch': 'warn' }],
    ["'bell'", 'LISTEN chime; LISTEN bell', [], { 'channel-mismatch': 'pass' }],
    ["'b' || NEW.state", 'LISTEN bready', ['bready'], { 'channel-mismatch': 'unknown', 'channel-too-long': 'unknown' }],
    ["'bell'", `LISTEN ${'é'.repeat(32)}`, [], { 'channel-too-long': 'warn' }],
    ["'bell'", `LISTEN ${'x'.repeat(63)}`, [], { 'channel-too-long': 'pass' }],
    [`'${'x'.repeat(64)}'`, 'SELECT 1', [], { 'channel-too-long': 'warn' }],
  ])('a trigger on %s, with %s and channels %j, gives %j', async (channel, listen, channels, expected) => {
    const db = await ringing(channel);
    await connection(db, [listen]);
    const checks = await examine(db, { ...QUICK, queue: { channels } });
    expect(Object.fromEntries(Object.keys(expected).map((code) => [code, checks[code].status]))).toEqual(expected);
  });

  test('channel-case is a finding once it strands a job', async () => {
    const db = await ringing("'Bell'");
    await connection(db, ['LISTEN Bell']);
    const { session } = await watching(db, { ...QUICK, queue: { channels: [] } });
    const jobs = await db.enqueue();
    const finding = await until(() => session.diagnosis.findings.get('channel-case'));
    expect(finding).toMatchObject({ status: 'fail', jobs });
  });
});

describe("the listener's transaction", () => {
  test('listen-uncommitted', async () => {
    const db = await ringingQueue();
    await connection(db, ['BEGIN', 'LISTEN bell']);
    const checks = await examine(db, PATIENT);
    expect([checks['listen-uncommitted'].status, checks['listener-in-transaction'].status]).toEqual(['warn', 'pass']);
  });

  test('listener-in-transaction needs to know that the connection listens', async () => {
    const db = await ringingQueue();
    await connection(db, ['LISTEN bell', 'BEGIN', "SELECT 'secret' || 1"], { application_name: 'mailer' });
    expect((await examine(db, PATIENT))['listener-in-transaction'].status).toBe('unknown');
    const { session, evidence } = await watching(db, { workers: ['mailer'] });
    expect(byCode(await diagnose(session, 0))['listener-in-transaction'].status).toBe('warn');
    expect(JSON.stringify(evidence)).not.toContain('secret');
  });

  test("an aborted transaction on a listener is a finding, and a bystander's is not", async () => {
    const db = await ringingQueue();
    const listener = await connection(db, ['LISTEN bell']);
    await connection(db, ['BEGIN', 'SELECT 2 + 2']);
    const { session } = await watching(db, QUICK);
    expect(byCode(await diagnose(session, 1_100))['listener-in-transaction'].status).toBe('pass');
    await expect(listener.query('BEGIN; SELECT 1 / 0')).rejects.toThrow('division by zero');
    const jobs = await db.enqueue();
    expect(await until(() => session.diagnosis.findings.get('listener-in-transaction'))).toMatchObject({ jobs });
  });
});

test('no-privilege gives the grants that cure it, and hidden listeners pass nothing', async () => {
  const db = await ringingQueue();
  await connection(db, ['LISTEN bell']);
  const role = await db.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const { session } = await watching(role, QUICK);
  await db.sql(`REVOKE SELECT ON jobs FROM ${role.name}`);
  const checks = byCode(await diagnose(session, 0));
  expect(checks['no-privilege'].status).toBe('warn');
  expect(checks['no-privilege'].evidence).toHaveLength(2);
  for (const code of [
    'listen-uncommitted',
    'listener-in-transaction',
    'listener-not-reading',
    'wrong-database',
    'channel-case',
  ]) {
    expect(checks[code].status, code).toBe('unknown');
  }
  await db.sql(checks['no-privilege'].remedy);
  expect((await examine(role, QUICK))['no-privilege'].status).toBe('pass');
});
