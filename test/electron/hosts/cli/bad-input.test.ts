import { describe, expect, test } from 'vitest';
import { freePort } from '../../../../electron/tools/lab/server-process.ts';
import { addressFor } from '../../../support/address.ts';
import { runCli, temporaryFolder } from '../../../support/cli.ts';
import { createQueue, expectRefusal, QUEUE, startWatch } from './queue.ts';

const SECRET = 'hunter2secret';
const changed = (db, settings) => addressFor({ ...db.target, ...settings }).url;
const inFolder = (db, folder) => `postgres://app:${db.target.password}@/shop?host=${folder}`;

describe.each([[['watch']], [['--web', '--no-open']]])('doorbell %s', (command) => {
  test.each([
    ['a closed port', async (db) => [changed(db, { port: await freePort() }), ...QUEUE], /127\.0\.0\.1:\d+/],
    ['a missing socket', (db) => [inFolder(db, `${temporaryFolder()}/absent`), ...QUEUE], /absent/],
    ['a wrong password', (db) => [changed(db, { password: SECRET }), ...QUEUE], /password/i],
    ['a wrong database', (db) => [changed(db, { database: 'no_such_db' }), ...QUEUE], /no_such_db/],
    ['a wrong table', (db) => [db.url, '--table', 'no_such_table'], /no_such_table/],
    ['an empty channel', (db) => [db.url, '--channel', ''], /channel.*empty|empty.*channel/i],
    ['an over-long channel', (db) => [db.url, '--channel', 'é'.repeat(32)], /63/],
    ['a broken URL', () => [`postgres://app:${SECRET}@[`, ...QUEUE], /URL/],
  ])('refuses %s in one sentence', async (_, argumentsFor, cause) => {
    const db = await createQueue();
    const result = await runCli([...command, ...(await argumentsFor(db))]);
    expectRefusal(result, cause);
    expect(result.stderr).not.toContain(SECRET);
    expect(result.stderr).not.toContain(db.target.password);
  });
});

test.each([
  ['DROP TABLE jobs', 'failed'],
  ['REVOKE SELECT ON jobs FROM %ROLE%', 'denied'],
])('%s mid-run is a %s inspection, never an empty queue', async (statement, disposition) => {
  const db = await createQueue();
  await db.sql('INSERT INTO jobs DEFAULT VALUES');
  const role = await db.createRole('GRANT SELECT, UPDATE ON jobs TO %ROLE%');
  const cli = await startWatch([role.url, ...QUEUE, '--json', '--reconcile', '100ms']);
  await db.sql(statement.replace('%ROLE%', role.name));
  await cli.waitFor(() => cli.events('inspection').some((event) => event.disposition === disposition));
  expect((await cli.stop()).code).toBe(0);
  expect(cli.events('row').map(({ state }) => state)).toEqual(['ready']);
  expect(cli.events('decision').at(-1)).toMatchObject({ id: '1', next: 'inspect' });
});

const STRAY = `postgres://app:${SECRET}@[`;

test.each([
  [['why', '--channel', 'bell', '--job', '1'], /channel alone.*--table/],
  [['wacth', STRAY], /write "doorbell watch", or dbname=/],
  [['doctr', '--json'], /write "doorbell doctor"/],
  [['labs'], /write "doorbell lab"/],
  [['Jobs'], /write "doorbell jobs"/],
  [['dril1'], /write "doorbell drill"/],
  [['lab', 'rnu'], /did you mean "doorbell lab run"\?/],
  [['help', 'connections', 'sav'], /did you mean "doorbell connections save"\?/],
  [['connections', 'list'], /"doorbell connections" alone, or with one of: save, remove, test/],
  [['connections', 'remove'], /No connection is named/],
  [['replay', 'night.jsonl', '--json', '--no-open'], /--json opens no window/],
  [['watch', 'user=app', `password=${SECRET}`], /too many arguments/],
  [['lab', STRAY], /not a command/],
  [['watch', `--password=${SECRET}`], /no option --password;/],
  [['watch', `-W${SECRET}`], /no option -W;/],
  [['watch', '--jsno'], /did you mean --json\?/],
  [['watch', '--table'], /--table needs a value/],
  [['watch', '--table', STRAY], /--table was given a connection string/],
  [['watch', '--channel', STRAY], /--channel was given a connection string/],
  [['watch', '--table', 'a', '--table', 'b'], /twice/],
  [['watch', '--payload', STRAY], /id or opaque/],
  [['watch', '--for', STRAY], /--for needs a time/],
  [['watch', '--for', '30'], /with its unit/],
  [['watch', '--for', '1000h'], /576h/],
  [['watch', '--reconcile', '0s'], /--reconcile needs a time/],
  [['--port', STRAY], /--port needs a number/],
  [['--passive', 'watch'], /put it after "watch"/],
  [['--passive'], /add its connection string/],
])('bad usage %j is one sentence without the password', async (args, cause) => {
  const result = await runCli(args, { PGHOST: temporaryFolder() });
  expectRefusal(result, cause);
  expect(result.stderr).not.toContain(SECRET);
});

test.each(['shop', 'app', 'status'])('%s is taken for a database, and a failure says so', async (word) => {
  const { code, stderr } = await runCli([word, '--web', '--no-open'], { PGHOST: temporaryFolder() });
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/^That word was taken for the name of a database;.*\n.+\n$/),
  ]);
});
