import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { bossQueue, listening, watchingLibrary } from '../../../support/real-libraries.ts';
import { until } from '../../../support/until.ts';

const OUTPUT = { message: 'Failed from Doorbell' };
const TIMES = ['created_on', 'start_after', 'started_on', 'completed_on', 'heartbeat_on', 'keep_until'];

/** One queue that pg-boss's own calls work on, and its twin for Doorbell's steps. */
async function twinQueues(options = {}) {
  const { db, boss } = await bossQueue({ supervise: false });
  for (const name of ['theirs', 'ours']) {
    await boss.createQueue(`${name}-dead`, { retryLimit: 7, retentionSeconds: 86_400 });
    await boss.createQueue(name, { notify: true, deadLetter: `${name}-dead`, ...options });
  }
  const watch = await watchingLibrary(db, 'pg-boss');
  async function steps(...lines) {
    const records = await watch.step(...lines, `${lines[0][0]} commit`);
    for (const record of records) expect(record).toMatchObject({ outcome: 'ok' });
    return records[0].jobs[0];
  }
  /** Ids and names are left out, and each time is its distance from now, to a tenth of an hour. */
  async function rowsOf(name) {
    const rows = await db.sql(
      "SELECT to_jsonb(j) AS row FROM pgboss.job j WHERE name IN ($1, $1 || '-dead') ORDER BY name, created_on",
      [name],
    );
    return rows.map(({ row }) => {
      for (const column of [...TIMES, 'source_created_on'])
        row[column] &&= Math.round((Date.parse(row[column]) - Date.now()) / 360_000) || 0;
      const text = JSON.stringify(row).replaceAll(name, 'NAME');
      return JSON.parse(text.replace(/[\da-f-]{36}/g, 'ID'));
    });
  }
  async function expectSameRows(state) {
    const theirs = await rowsOf('theirs');
    expect(theirs.map((row) => row.state)).toEqual([state].flat());
    expect(await rowsOf('ours')).toEqual(theirs);
  }
  return { db, boss, watch, steps, expectSameRows };
}

test('each step leaves the rows that the library’s own call leaves', async () => {
  const { boss, steps, expectSameRows } = await twinQueues({ retryLimit: 1, heartbeatSeconds: 600 });
  const theirs = await boss.send('theirs', { to: 'ada' });
  const ours = await steps(`P insert name=ours data='{"to": "ada"}'`);
  await expectSameRows('created');
  const claim = () => Promise.all([boss.fetch('theirs'), steps(`A claim ${ours}`)]);
  const fail = () => Promise.all([boss.fail('theirs', theirs, OUTPUT), steps('A fail')]);
  const calls = [
    [() => Promise.all([boss.cancel('theirs', theirs), steps(`A cancel ${ours}`)]), 'cancelled'],
    [() => Promise.all([boss.resume('theirs', theirs), steps(`A retry ${ours}`)]), 'created'],
    [claim, 'active'],
    [fail, 'retry'],
    [claim, 'active'],
    [fail, ['failed', 'created']],
    [() => Promise.all([boss.retry('theirs', theirs), steps(`A retry ${ours}`)]), ['retry', 'created']],
    [claim, ['active', 'created']],
    [() => Promise.all([boss.complete('theirs', theirs), steps('A complete')]), ['completed', 'created']],
  ];
  for (const [both, state] of calls) {
    await both();
    await expectSameRows(state);
  }
});

test.each([
  ['a delay', { retryDelay: 7200 }],
  ['a capped backoff', { retryDelay: 7200, retryBackoff: true, retryDelayMax: 3600, partition: true }],
])('a failure is retried after %s', async (_, options) => {
  const { boss, steps, expectSameRows } = await twinQueues(options);
  const theirs = await boss.send('theirs');
  await boss.fetch('theirs');
  await boss.fail('theirs', theirs, OUTPUT);
  await steps(`A claim ${await steps('P insert name=ours')}`, 'A fail');
  await expectSameRows('retry');
});

test('a stately queue fails a job outright while another of its key is retrying', async () => {
  const { db, boss, steps, expectSameRows } = await twinQueues({ policy: 'stately', retryDelay: 7200 });
  for (const _ of ['retries', 'fails']) {
    const theirs = await boss.send('theirs');
    await boss.fetch('theirs');
    await boss.fail('theirs', theirs, OUTPUT);
    await steps(`A claim ${await steps('P insert name=ours')}`, 'A fail');
  }
  await expectSameRows(['retry', 'failed', 'created']);
  expect(await db.sql("SELECT FROM pgboss.job WHERE name = 'ours-dead'")).toHaveLength(1);
});

test('an insert rings as send does, and says which queues there are', async () => {
  const { db, boss, watch, steps } = await twinQueues();
  await boss.createQueue('quiet');
  const listener = new pg.Client(db.target);
  const heard = [];
  listener.on('notification', ({ payload }) => heard.push(payload));
  await listener.connect();
  onTestFinished(() => listener.end());
  await listener.query(`LISTEN ${watch.ledger.profile.channels[0]}`);

  const [unnamed, misnamed] = await watch.step('P insert', 'P insert name=nope');
  for (const record of [unnamed, misnamed])
    expect(record).toMatchObject({ outcome: 'refused', message: expect.stringContaining('ours, ours-dead, quiet') });
  await steps('P insert name=quiet', 'P insert silently name=ours', 'P insert name=ours start_after=2999-01-01');
  await steps('P insert name=ours');
  await boss.send('theirs');
  await steps('P notify quiet');
  await until(() => heard.includes('quiet'));
  expect(heard).toEqual(['ours', 'theirs', 'quiet']);
});

test('a real worker runs a job that was retried past its last attempt', async () => {
  const { db, boss } = await bossQueue({ useListenNotify: true });
  await boss.createQueue('mail', { notify: true, retryLimit: 0 });
  const id = await boss.send('mail');
  let runs = 0;
  await boss.work('mail', { notifyPollingIntervalSeconds: 600 }, async () => {
    if (++runs === 1) throw new Error('no mail server');
  });
  await listening(db);
  const stateOf = async () => (await db.sql('SELECT state FROM pgboss.job WHERE id = $1', [id]))[0].state;
  await expect.poll(stateOf).toBe('failed');
  const { step } = await watchingLibrary(db, 'pg-boss');
  await step(`A retry ${id}`, 'A commit', 'P notify', 'P commit');
  await expect.poll(stateOf).toBe('completed');
  expect(runs).toBe(2);
});
