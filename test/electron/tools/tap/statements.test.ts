import { expect, test } from 'vitest';
import { StatementReader } from '../../../../electron/tools/tap/statements.ts';

test.each([
  [
    `MERGE INTO jobs j USING (SELECT id FROM jobs LIMIT 1 FOR UPDATE SKIP LOCKED) next ON j.id = next.id
     WHEN MATCHED THEN UPDATE SET status = 'running' RETURNING j.id`,
    { kind: 'look', claims: true },
  ],
  [
    `WITH done AS (UPDATE jobs SET state = 'done' WHERE queue = $1 AND id = ANY($2) RETURNING id) SELECT COUNT(*) FROM done`,
    { kind: 'look', claims: false },
  ],
  [
    `WITH taken AS (UPDATE jobs SET state = 'running' WHERE queue = $1 RETURNING id) SELECT id FROM taken`,
    { kind: 'look', claims: true },
  ],
  ['MERGE INTO jobs j USING fresh ON j.id = fresh.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES', { kind: 'other' }],
])('%s is read as %j', (sql, statement) => {
  expect(new StatementReader('jobs').read(sql)).toEqual([statement]);
});
