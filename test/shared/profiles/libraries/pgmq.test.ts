import { expect, test } from 'vitest';
import { pgmqInstallSql } from '../../../support/backlogs.ts';
import { createDatabase } from '../../../support/database.ts';
import { watchingLibrary } from '../../../support/real-libraries.ts';

const INSTALL = pgmqInstallSql();

async function pgmqQueue(setUp = '') {
  const db = await createDatabase();
  await db.sql(`${INSTALL}; SELECT pgmq.create('mail'); ${setUp}`);
  const send = async (delay = 0) => (await db.sql("SELECT pgmq.send('mail', '{}', $1::int) AS id", [delay]))[0].id;
  const read = async (seconds, most = 50) =>
    (await db.sql("SELECT msg_id FROM pgmq.read('mail', $1, $2)", [seconds, most])).map(({ msg_id }) => msg_id).sort();
  return { db, send, read, ...(await watchingLibrary(db, 'pgmq')) };
}

test('the claimable rows are those that read takes, also after a timeout has run out', async () => {
  const { send, read, row, fieldsOf, claimable, ledger } = await pgmqQueue();
  const [inFlight, lapsed] = [await send(), await send()];
  await read(3_600, 1);
  await read(1, 1);
  const [later, fresh] = [await send(3_600), await send()];
  await row(inFlight, 'running');
  expect(await fieldsOf(inFlight)).toMatchObject({ queue: 'mail', attempts: 1 });
  await row(later, 'scheduled');
  await expect.poll(claimable).toEqual([lapsed, fresh]);
  expect(await read(3_600)).toEqual([lapsed, fresh]);
  await expect.poll(claimable).toEqual([]);
  expect(ledger.profile.library.caveat).toBeUndefined();
});

test('without enable_notify_insert no hint is owed, and nothing is held against the queue', async () => {
  const { send, read, verdict, accusations, waited } = await pgmqQueue();
  const id = await send();
  expect((await verdict(id)).wake).toBe('silent-by-design');
  await waited(id, 2_500);
  await read(3_600);
  expect(await accusations()).toEqual([]);
});

test.each([250, 60_000])(
  'with a throttle of %i ms, no throttled, delayed or returned message is no-hint',
  async (ms) => {
    const { db, send, read, row, verdict, changes } = await pgmqQueue(
      `SELECT pgmq.enable_notify_insert('mail', ${ms})`,
    );
    const first = await send();
    expect((await verdict(first)).wake).toBe('covered');
    for (const id of [await send(), await send(1), await send()]) await verdict(id);
    await read(3_600, 1);
    await row(first, 'running');
    await db.sql("SELECT pgmq.set_vt('mail', $1::bigint, 0)", [first]);
    await row(first);
    await verdict(first);
    expect(changes('verdict').map(({ wake }) => wake)).not.toContain('no-hint');
  },
);

test('a throttle row that a crash has lost makes a send no-hint', async () => {
  const { send, verdict } = await pgmqQueue(
    "SELECT pgmq.enable_notify_insert('mail'); TRUNCATE pgmq.notify_insert_throttle",
  );
  expect((await verdict(await send())).wake).toBe('no-hint');
});

test("the stepper sends, releases and archives through the library's functions", async () => {
  const { db, step } = await pgmqQueue();
  const records = await step(
    ...['P insert', 'P commit', 'A claim', 'A release', 'A commit', 'A claim', 'A complete', 'A commit'],
  );
  for (const record of records) expect(record).toMatchObject({ outcome: 'ok' });
  expect(await db.sql('SELECT msg_id FROM pgmq.a_mail')).toEqual([{ msg_id: '1' }]);
  expect(await db.sql('SELECT FROM pgmq.q_mail')).toEqual([]);
});

test('an extension version that the profile does not know is reported', async () => {
  // The package's files cannot be put into the server's share directory, so the catalog row stands in for them.
  const { ledger } =
    await pgmqQueue(`INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
    VALUES (4000000000, 'pgmq', 10, 'pgmq'::regnamespace, false, '1.13.1')`);
  expect(ledger.profile.library.caveat).toContain('113');
});
