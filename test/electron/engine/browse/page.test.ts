import { describe, expect, test } from 'vitest';
import { until } from '../../../support/until.ts';
import { browsing, JOBS } from './browsing.ts';

const LARGE = `${JOBS}; CREATE INDEX ON jobs (id) WHERE status = 'ready';
  INSERT INTO jobs (status) SELECT CASE WHEN n <= 3 THEN 'ready' ELSE 'done' END FROM generate_series(1, 80000) n;
  ANALYZE jobs`;
const ordered = async (db, clauses) => (await db.sql(`SELECT j.id::text FROM jobs j ${clauses}`)).map(({ id }) => id);

describe('paging', () => {
  test('gives every match once, across pages and chunks', async () => {
    const { db, ids } = await browsing(`${JOBS}; INSERT INTO jobs (status, queue, task)
      SELECT (ARRAY['ready', 'done', 'failed'])[n % 3 + 1], 'q''' || n % 2, 't' || n % 400 FROM generate_series(1, 6144) n`);
    expect(await ids({}, 1000)).toEqual(await ordered(db, 'ORDER BY j.id DESC'));
    const expected = await ordered(
      db,
      "WHERE status = 'failed' AND queue = 'q''1' AND task = 't321' ORDER BY j.id DESC",
    );
    expect(expected).toHaveLength(5);
    for (const limit of [1, 2, 5, 6])
      expect(await ids({ state: 'failed', queue: "q'1", task: 't321' }, limit)).toEqual(expected);
  });

  test('a full last page promises no more, and changes between pages shift nothing', async () => {
    const { db, page } = await browsing(`${JOBS}; INSERT INTO jobs (note) SELECT '' FROM generate_series(1, 4)`);
    const first = await page({}, { limit: 2 });
    await db.sql('DELETE FROM jobs WHERE id > 2; INSERT INTO jobs DEFAULT VALUES');
    expect(await page({}, { limit: 2, after: first.next })).toMatchObject({
      jobs: [{ id: '2' }, { id: '1' }],
      next: null,
    });
  });

  test('by creation time, ties and nulls lose no job', async () => {
    const { db, ids } = await browsing(
      `${JOBS}; INSERT INTO jobs (created_at) SELECT now() + nullif(n % 4, 0) * interval '1 microsecond' FROM generate_series(1, 40) n`,
      { newest: 'createdAt' },
    );
    expect(await ids({}, 3)).toEqual(await ordered(db, 'ORDER BY created_at DESC, j.id DESC'));
  });

  test('a small table is newest first without an index, and keeps that order as it grows', async () => {
    const { db, page } = await browsing(
      `${JOBS}; INSERT INTO jobs (created_at) SELECT now() - n * interval '1 day' FROM generate_series(1, 3) n`,
      { newest: null },
    );
    const first = await page({}, { limit: 1 });
    expect(first).toMatchObject({ jobs: [{ id: '1' }], order: 'newest first' });
    await db.sql("INSERT INTO jobs (note) SELECT '' FROM generate_series(1, 30000); ANALYZE jobs");
    expect((await page({}, { after: first.next })).jobs).toMatchObject([{ id: '2' }, { id: '3' }]);
    expect((await page()).order).toBe('by id, descending');
  });

  test('the first page, a deep page, an id and the ready jobs read few rows of a large table', async () => {
    const { page, ids, rowsRead } = await browsing(LARGE);
    expect((await page()).jobs).toHaveLength(50);
    expect((await page({}, { after: '["900"]' })).jobs[0].id).toBe('899');
    expect(await page({ search: ' 17 ' })).toMatchObject({ jobs: [{ id: '17' }], searchedBy: 'id', next: null });
    expect(await ids({ state: 'ready' })).toEqual(['3', '2', '1']);
    expect(await rowsRead()).toBeLessThan(200);
  });

  test('where no index starts with the key, it follows the primary key', async () => {
    const { page, rowsRead } = await browsing(
      `CREATE UNLOGGED TABLE jobs (queue text, id uuid, status text, PRIMARY KEY (queue, id));
       INSERT INTO jobs SELECT 'q' || n % 2, md5(n::text)::uuid, 'done' FROM generate_series(1, 80000) n; ANALYZE jobs`,
      {
        key: { column: 'id', type: 'uuid', indexed: false, within: "j.queue IN ('q0', 'q1')" },
        newest: null,
        fields: { queue: 'j.queue' },
      },
    );
    const first = await page({ queue: 'q0' });
    const second = await page({ queue: 'q0' }, { after: first.next });
    expect(first.order).toBe('by queue, id, descending');
    expect(new Set([...first.jobs, ...second.jobs].map(({ id }) => id)).size).toBe(100);
    expect((await page({ search: first.jobs[7].id.toUpperCase() })).jobs).toEqual([first.jobs[7]]);
    expect(await rowsRead()).toBeLessThan(300);
  });

  test('bad requests name their cause', async () => {
    const { page } = await browsing(JOBS, { fields: {} });
    await expect(page({ task: 'mail' })).rejects.toThrow('has no task field');
    await expect(page({ search: 'x'.repeat(501) })).rejects.toThrow('at most 500');
    await expect(page({ search: 'a\0' })).rejects.toThrow('NUL');
    await expect(page({}, { after: 'nonsense' })).rejects.toThrow('start again');
  });
});

describe('search', () => {
  test('is literal, in any letter case, and sees through the escapes of JSON', async () => {
    const { db, ids } = await browsing(JOBS);
    const payloads = [
      '"100% a_b"',
      '"100x axb"',
      '"C:\\\\Temp \\"x\\""',
      '"ÉCOLE"',
      '"\\u00e9cole"',
      '"(a|b)*[1]"',
      '"job 2"',
    ];
    for (const payload of payloads) await db.sql('INSERT INTO jobs (payload) VALUES ($1)', [payload]);
    await db.sql("INSERT INTO jobs (note) VALUES ('It''s Here')");
    const expected = {
      '0%': ['1'],
      A_B: ['1'],
      'c:\\temp "X"': ['3'],
      école: ['5', '4'],
      '(a|b)*[': ['6'],
      "it's h": ['8'],
      payload: [],
      '.': [],
    };
    for (const [search, found] of Object.entries(expected)) expect(await ids({ search }), search).toEqual(found);
    expect(await ids({ search: '2' })).toEqual(['2']);
    expect(await ids({ search: '2', searchBy: 'text' })).toEqual(['7', '2']);
    expect(await ids({ search: '100' })).toEqual(['2', '1']);
    expect(await ids({ search: '100', searchBy: 'id' })).toEqual([]);
  });

  test('reports progress, and goes on from where it was cancelled', async () => {
    const { page } = await browsing(`${LARGE}; UPDATE jobs SET note = 'needle' WHERE id IN (5, 79999)`);
    const stop = new AbortController();
    const reports = [];
    const onProgress = (progress) => reports.push(progress) && stop.abort();
    const first = await page({ search: 'needle' }, {}, { signal: stop.signal, onProgress });
    expect(reports).toMatchObject([{ examined: 1024, found: 1 }]);
    expect(first).toMatchObject({ jobs: [{ id: '79999' }], stopped: 'cancelled' });
    expect(await page({ search: 'needle' }, { after: first.next })).toMatchObject({
      jobs: [{ id: '5' }],
      next: null,
      stopped: null,
    });
  });

  const SLOW = `${JOBS}; INSERT INTO jobs DEFAULT VALUES`;
  const slow = { fields: { task: 'pg_sleep(3600)::text' } };
  const SLEEPING = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";

  test('cancelling stops the statement on the server, and not by its timeout', async () => {
    const { db, browser, page } = await browsing(SLOW, slow);
    const failures = [];
    const read = browser.query.read.bind(browser.query);
    browser.query.read = (statements) =>
      read(statements).catch((error) => failures.push(error.message) && Promise.reject(error));
    const stop = new AbortController();
    const searching = page({ search: 'x' }, {}, { signal: stop.signal });
    await until(async () => (await db.sql(SLEEPING)).length > 0);
    stop.abort();
    expect((await searching).stopped).toBe('cancelled');
    expect(failures).toEqual(['canceling statement due to user request']);
    expect(await db.sql(SLEEPING)).toEqual([]);
  });

  test('stops at its time limit', async () => {
    const { page } = await browsing(SLOW, slow, 200);
    expect(await page({ search: 'x' })).toMatchObject({ jobs: [], stopped: 'time-limit' });
  });
});

test('a detail has every field, whole; a list has a preview', async () => {
  const payload = `{"n": 12345678901234567890, "text": "${'😀'.repeat(200)}"}`;
  const { browser, profile, page } = await browsing(
    `${JOBS}; INSERT INTO jobs (payload, note, created_at) VALUES ('${payload}', 'boom', '2024-05-01 12:00:00.123456+02')`,
    { fields: { value: 'j.payload', error: 'j.note', attempts: '3', createdAt: 'j.created_at', dueAt: "'infinity'" } },
  );
  const job = await browser.detail(profile, '1');
  expect(job).toMatchObject({ value: payload, valueIsJson: true, error: 'boom', attempts: '3', owner: null });
  expect(job).toMatchObject({ createdAt: '2024-05-01T10:00:00.123456Z', dueAt: 'infinity' });
  expect((await page()).jobs).toMatchObject([{ value: `${[...payload].slice(0, 120).join('')}…`, valueIsJson: false }]);
  expect(await browser.detail(profile, '2')).toBeNull();
  expect(await browser.detail(profile, 'abc')).toBeNull();
});
