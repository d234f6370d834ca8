import { expect, test } from 'vitest';
import { StatementReader } from '../../../../electron/tools/tap/statements.ts';

test.each([
  [
    `MERGE INTO jobs j USING (SELECT id FROM jobs LIMIT 1 FOR UPDATE SKIP LOCKED) next ON j.id = next.id
     WHEN MATCHED THEN UPDATE SET status = 'running' RETURNING j.id`,
    { kind: 'look', claims: true },
  ],
  ['MERGE INTO jobs j USING fresh ON j.id = fresh.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES', { kind: 'other' }],
])('%s is read as %j', (sql, statement) => {
  expect(new StatementReader('jobs').read(sql)).toEqual([statement]);
});
