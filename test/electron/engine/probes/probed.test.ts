import { expect, onTestFinished, test } from 'vitest';
import { QueryConnection } from '../../../../electron/engine/postgres/query-connection.ts';
import { readTogether } from '../../../../electron/engine/probes/probed.ts';
import { createDatabase } from '../../../support/database.ts';

const TRANSACTION = { text: 'SELECT virtualxid FROM pg_locks WHERE pid = pg_backend_pid() AND virtualxid IS NOT NULL' };

async function connected() {
  const query = new QueryConnection((await createDatabase()).target, 'probes');
  onTestFinished(() => query.disconnect());
  return query;
}

test('probes share one transaction', async () => {
  const rowsOf = readTogether(await connected(), { a: TRANSACTION, b: { text: 'SELECT 2 AS n' }, c: TRANSACTION });
  expect(await rowsOf('a')).toHaveLength(1);
  expect(await rowsOf('b')).toEqual([{ n: '2' }]);
  expect(await rowsOf('c')).toEqual(await rowsOf('a'));
});

test('one that fails leaves the others standing', async () => {
  const rowsOf = readTogether(await connected(), { bad: { text: 'SELECT 1 / 0' }, good: { text: 'SELECT 2 AS n' } });
  await expect(rowsOf('bad')).rejects.toThrow('division by zero');
  expect(await rowsOf('good')).toEqual([{ n: '2' }]);
});
