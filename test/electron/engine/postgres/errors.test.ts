import { expect, inject, test } from 'vitest';
import { isTimeout } from '../../../../electron/engine/postgres/errors.ts';
import { createDatabase } from '../../../support/database.ts';
import { queryOn } from '../discovery/query.ts';

test("a read that outlasts the server's limit has timed out, and a cancelled one has not", async () => {
  const db = await createDatabase();
  if (inject('serverVersion') >= 17) await db.sql(`ALTER DATABASE ${db.name} SET transaction_timeout = '3s'`);
  const query = queryOn(db);
  const timesOut = (sql, began = performance.now()) => query.rows(sql).catch((error) => isTimeout(error, began));
  expect(await timesOut('SELECT pg_sleep(60)')).toBe(true);
  expect(await timesOut('SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)')).toBe(false);
});
