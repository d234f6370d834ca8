import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readyCondition, stateConditions } from '../../../../electron/engine/browse/conditions.ts';
import { openQueue } from '../../../../electron/engine/discovery/open-queue.ts';
import { databaseWith } from './query.ts';

const WORDS = [
  'pending',
  'Retry',
  'QUEUED',
  'new',
  'running',
  'Done',
  'done',
  'failed',
  'ERROR',
  'odd',
  'job_done',
  null,
];
const TIMES = [
  'NULL',
  "now() - interval '1 day'",
  "now() + interval '1 day'",
  "now() + interval '30 min'",
  "'infinity'",
];
const COLUMNS = {
  'run_at timestamptz': TIMES,
  'next_try timestamp': TIMES,
  'locked_until timestamptz': TIMES,
  'finished_at timestamptz': TIMES.slice(0, 2),
  'moment timestamptz': TIMES,
  'locked_by text': ['NULL', "''", "'w'"],
  'paused bool': ['NULL', 'true', 'false'],
  'error text': ['NULL', "'no'"],
};
const INDEXES = ['', 'CREATE INDEX ON jobs (status)', "CREATE INDEX ON jobs (id) WHERE status = 'pending'"];

const tables = fc.record({
  columns: fc.subarray(Object.keys(COLUMNS)),
  status: fc.constantFrom('status', 'status', 'label'),
  index: fc.constantFrom(...INDEXES),
  isLarge: fc.boolean(),
  sampled: fc.subarray(WORDS),
});

test('every filter and count agrees with the state, also for statuses that discovery never saw', async () => {
  const { db, query } = await databaseWith(`DO $$ BEGIN
    EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), 'Europe/Berlin'); END $$; SELECT setseed(0.15)`);
  const seen = new Set();
  const agrees = fc.asyncProperty(tables, async ({ columns, status, index, isLarge, sampled }) => {
    const values = columns.map(
      (column) =>
        `(ARRAY[${COLUMNS[column]}]::${column.split(' ')[1]}[])[1 + floor(random() * ${COLUMNS[column].length})]`,
    );
    const insert = (words) =>
      db.sql(
        `INSERT INTO jobs SELECT ${['nextval(pg_get_serial_sequence($2, $3))', 'word', ...values]} FROM unnest($1::text[]) word, generate_series(1, 30)`,
        [words, 'jobs', 'id'],
      );
    await db.sql(`DROP TABLE IF EXISTS jobs; CREATE TABLE jobs (${['id serial PRIMARY KEY', `${status} text`, ...columns]});
      ${status === 'status' ? index : ''}; UPDATE pg_class SET reltuples = ${isLarge ? 1e7 : 0} WHERE oid = 'jobs'::regclass`);
    await insert(sampled);
    const { profile } = await openQueue(query, { table: 'jobs', channels: [] });
    await insert(WORDS);
    const filters = ['running', 'failed'].map((state) => [state, stateConditions(profile, { state })[0] ?? 'true']);
    const rows = await db.sql(`SELECT DISTINCT ${profile.state} AS state, ${readyCondition(profile)} IS TRUE AS listed,
      (${profile.claimable}) IS TRUE OR (${profile.strays ?? false}) IS TRUE AS claimable,
      ${filters.map(([state, condition]) => `${condition} IS TRUE AS ${state}`)} FROM jobs j`);
    for (const row of rows) {
      seen.add(row.state);
      expect(row.listed).toBe(row.state === 'ready');
      if (row.claimable) expect(row.state).toBe('ready');
      expect(row[row.state] ?? true).toBe(true);
    }
  });
  await fc.assert(agrees, { seed: 15, numRuns: 40 });
  expect([...seen].sort()).toEqual(['done', 'failed', 'ready', 'running', 'scheduled', 'unknown']);
});
