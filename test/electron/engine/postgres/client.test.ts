// Each test rests on a part of pg that is not in its documentation, and fails if an upgrade changes that part.
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connection } from '../../../../electron/engine/postgres/connection.ts';
import { createDatabase } from '../../../support/database.ts';

async function open() {
  const connection = await Connection.open((await createDatabase()).target, 'client test');
  onTestFinished(() => connection.close());
  return connection;
}

test("the login gives the backend's pid and the server's version", async () => {
  const connection = await open();
  const { rows } = await connection.query(
    "SELECT pg_backend_pid() AS pid, split_part(current_setting('server_version'), ' ', 1) AS version",
  );
  expect(rows).toEqual([{ pid: String(connection.handshakePid), version: connection.serverVersion }]);
});

test("the start-up packet takes nothing from this process's variables", async () => {
  vi.stubEnv('PGOPTIONS', '-c work_mem=123kB');
  onTestFinished(() => void vi.unstubAllEnvs());
  const connection = await open();
  const { rows } = await connection.query(
    "SELECT current_setting('work_mem') = '123kB' AS leaked, current_setting('application_name') AS name",
  );
  expect(rows).toEqual([{ leaked: 'f', name: 'client test' }]);
});

test('a query without values cannot hold a second statement', async () => {
  await expect((await open()).query('SELECT 1; SELECT 2')).rejects.toMatchObject({ code: '42601' });
});

test("a batch gives each statement's rows, and skips those after a failure", async () => {
  const connection = await open();
  const answers = [];
  const statements = ['SELECT 1 AS n', 'SELECT 2 AS n', 'SELECT 1/0', 'SELECT 4 AS n'].map((text) => ({ text }));
  await expect(connection.batch(statements, (rows) => answers.push(rows))).rejects.toMatchObject({ code: '22012' });
  expect((await connection.query('SELECT 5 AS n')).rows).toEqual([{ n: '5' }]);
  expect(answers).toEqual([[{ n: '1' }], [{ n: '2' }]]);
});

test('the notifications of one read come together, before the answer that follows them', async () => {
  const connection = await open();
  const reads = [];
  connection.onNotifications((notifications) => reads.push(notifications.map(({ payload }) => payload)));
  await connection.script('LISTEN jobs');
  await connection.script("NOTIFY jobs, 'a'; NOTIFY jobs, 'b'");
  expect(reads).toEqual([['a', 'b']]);
});
