import { expect, test } from 'vitest';
import { browsing, JOBS } from './browsing.ts';

const exact = (value) => ({ value, kind: 'exact' });
const HOUR_MS = 3_600_000;

test('a small table is counted exactly, and only ready jobs wait', async () => {
  const { browser, profile } = await browsing(`${JOBS}; INSERT INTO jobs (queue, status, created_at) VALUES
    ('mail', 'ready', now() - interval '1 hour'), ('mail', 'ready', now()), ('mail', 'failed', now() - interval '9 days'),
    ('mail', 'ready', '-infinity'), (NULL, 'running', now())`);
  const { queues, rows, notes } = await browser.overview(profile);
  expect(queues).toMatchObject([
    { queue: 'mail', ready: exact(3), running: exact(0), failed: exact(1), oldestWaitMs: { kind: 'exact' } },
    { queue: null, ready: exact(0), running: exact(1), oldestWaitMs: null },
  ]);
  expect(Math.floor(queues[0].oldestWaitMs.value / HOUR_MS)).toBe(1);
  expect({ rows, notes }).toEqual({ rows: exact(5), notes: [] });
});

test('a large table is not read whole, and each count says what it is', async () => {
  const { browser, profile, rowsRead } = await browsing(`${JOBS};
    CREATE INDEX ON jobs (id) WHERE status = 'ready';
    INSERT INTO jobs (status) SELECT CASE WHEN n <= 7 THEN 'ready' WHEN n > 249998 THEN 'running'
      WHEN n > 247000 THEN 'scheduled' WHEN n % 10 = 0 THEN 'failed' ELSE 'done' END FROM generate_series(1, 250000) n; ANALYZE jobs`);
  const { queues, rows, notes } = await browser.overview(profile);
  expect(queues).toMatchObject([
    { ready: exact(7), running: { value: 2, kind: 'at-least' }, failed: { kind: 'estimate' } },
  ]);
  expect(queues[0].scheduled).toEqual({ value: 2_998, kind: 'at-least' });
  expect(Math.abs(queues[0].failed.value - 25_000)).toBeLessThan(6_000);
  expect(rows.kind).toBe('estimate');
  expect(notes).toEqual([expect.stringContaining('more than 50,000 rows')]);
  expect(await rowsRead()).toBeLessThan(125_000);
});

test('a large view, which cannot be sampled, gets lower bounds', async () => {
  const { browser, profile } = await browsing(
    `${JOBS}; INSERT INTO jobs (note) SELECT '' FROM generate_series(1, 60000); CREATE VIEW shown AS TABLE jobs`,
    { table: { schema: 'public', name: 'shown' } },
  );
  expect((await browser.overview(profile)).queues).toMatchObject([
    { ready: { value: 50_001, kind: 'at-least' }, oldestWaitMs: { kind: 'at-least' } },
  ]);
});
