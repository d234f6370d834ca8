import { expect, onTestFinished, test } from 'vitest';
import { JobBrowser } from '../../../../electron/engine/browse/job-browser.ts';
import { openQueue } from '../../../../electron/engine/discovery/open-queue.ts';
import { HistoryReader } from '../../../../electron/engine/history/history-reader.ts';
import { errorsOf } from '../../../../shared/history/errors.ts';
import { drawHistory } from '../../../fleet/draw.ts';
import { loadHistory } from '../../../fleet/table.ts';
import { pgmqInstallSql } from '../../../support/backlogs.ts';
import { createDatabase } from '../../../support/database.ts';
import { until } from '../../../support/until.ts';

const HOUR = 3_600_000;
const TABLE = `CREATE UNLOGGED TABLE jobs (id bigserial PRIMARY KEY, queue text, status text NOT NULL, attempts int DEFAULT 1,
  last_error text, created_at timestamptz NOT NULL DEFAULT now(), run_at timestamptz, started_at timestamptz, finished_at timestamptz)`;

async function reading(db, request = { table: 'jobs' }) {
  const browser = new JobBrowser(db.target);
  onTestFinished(() => browser.close());
  const { profile } = await openQueue(browser.query, { channels: [], ...request });
  const reader = new HistoryReader(browser, profile);
  const watch = { signal: new AbortController().signal, onScan() {}, onProgress() {} };
  return {
    read: (range, own = {}, more = {}) => reader.read({ range, ...more }, { ...watch, ...own }),
    list: async (filter) => (await browser.page(profile, { filter, limit: 1000 })).jobs,
  };
}

/** 90,000 jobs over 25 hours. Dear pages make the planner take the table for a large one. */
async function busyDay() {
  const db = await createDatabase();
  await db.sql(`ALTER DATABASE ${db.name} SET seq_page_cost = 20; ${TABLE}; SELECT setseed(0.5);
    INSERT INTO jobs (queue, status, created_at, run_at, started_at, finished_at)
    SELECT (ARRAY['mail', 'web', 'web', NULL])[1 + n % 4], CASE n % 53 WHEN 0 THEN 'failed' WHEN 1 THEN 'cancelled' ELSE 'done' END,
      created, due, started, started + run * interval '1 ms'
    FROM (SELECT n, now() - (90000 - n) * interval '1 s' - '20 min'::interval AS created, exp(random() * 5) AS wait, exp(random() * 9) AS run
      FROM generate_series(1, 90000) n) drawn,
      LATERAL (SELECT CASE WHEN n % 10 = 0 THEN created + '10 min' END AS due) delayed,
      LATERAL (SELECT coalesce(due, created) + wait * interval '1 ms' AS started) picked;
    -- An index that is built after an update stays unused while any older transaction runs on the server.
    CREATE INDEX ON jobs (id) WHERE status = 'pending';
    UPDATE jobs SET status = 'pending', attempts = 0, started_at = NULL, finished_at = NULL WHERE id IN (4, 89996);
    UPDATE jobs SET status = 'running', finished_at = NULL WHERE id = 89992;
    ANALYZE jobs`);
  return db;
}

async function plainFigures(db, { from, to }) {
  const within = (time) => `${time} >= to_timestamp($1 / 1000.0) AND ${time} < to_timestamp($2 / 1000.0)`;
  const percentiles = (duration, time) =>
    `percentile_cont('{0.5,0.95,1}'::float8[]) WITHIN GROUP (ORDER BY 1000 * date_part('epoch', ${duration}))
      FILTER (WHERE ${within(time)})`;
  return db.sql(
    `SELECT queue, count(*) FILTER (WHERE status = 'pending')::int AS ready, count(*) FILTER (WHERE status = 'running')::int AS running,
      count(*) FILTER (WHERE status = 'done' AND ${within('finished_at')})::int AS finished,
      count(*) FILTER (WHERE status = 'failed' AND ${within('finished_at')})::int AS failed,
      ${percentiles('started_at - greatest(created_at, run_at)', 'started_at')} AS waits,
      ${percentiles('finished_at - started_at', "CASE WHEN status <> 'cancelled' THEN finished_at END")} AS runs
    FROM jobs GROUP BY queue`,
    [from, to],
  );
}

test('counts equal plain SQL and percentiles are within 5%, by key, by index and by scan', async () => {
  const db = await busyDay();
  const now = Date.now();
  const ranges = [{ lastMs: 24 * HOUR }, { from: now - 4 * HOUR, to: now - 3 * HOUR }];
  const layouts = [
    'SELECT',
    'ALTER TABLE jobs DROP CONSTRAINT jobs_pkey, ALTER id DROP DEFAULT, ALTER id TYPE text, ADD PRIMARY KEY (id)',
    'CREATE INDEX ON jobs (created_at)',
    'CREATE INDEX ON jobs (finished_at)',
  ];
  const scans = [];
  for (const layout of layouts) {
    await db.sql(`${layout}; ANALYZE jobs`);
    const { read } = await reading(db);
    for (const range of ranges) {
      const history = await read(range, { onScan: ({ rows }) => scans.push([layouts.indexOf(layout), rows]) });
      expect(history.queues).toHaveLength(3);
      for (const { waits, runs, ...counts } of await plainFigures(db, history)) {
        const found = history.queues.find(({ queue }) => queue === counts.queue);
        expect(found).toMatchObject(counts);
        const errors = [...Object.values(found.waitMs), ...Object.values(found.runMs)].map((ms, index) =>
          Math.abs(ms / [...waits, ...runs][index] - 1),
        );
        expect(Math.max(...errors)).toBeLessThan(0.05);
        expect(found.series.finished.reduce((a, b) => a + b)).toBe(counts.finished);
      }
    }
  }
  expect(scans).toEqual([
    [1, 90_000],
    [1, 90_000],
  ]);
});

test('a cancel keeps the newest slices, and a list of jobs takes the same range', async () => {
  const db = await busyDay();
  const { read, list } = await reading(db);
  const cancel = new AbortController();
  const { complete, all } = await read(
    { lastMs: 24 * HOUR },
    { signal: cancel.signal, onProgress: () => cancel.abort() },
  );
  expect(complete).toBe(false);
  expect(all.series.finished[170]).toBeGreaterThan(0);
  expect(all.series.finished[10]).toBe(0);

  const from = Date.now() - 3 * HOUR;
  const jobs = await list({ range: { from, to: from + 60_000 }, waitedOverMs: 100 });
  const expected = await db.sql(
    `SELECT id FROM jobs WHERE id = 4 OR started_at - greatest(created_at, run_at) > '100 ms' AND (created_at <@ minute
      OR tstzrange(greatest(created_at, run_at), finished_at) && minute) ORDER BY id DESC`.replaceAll(
      'minute',
      "tstzrange($1, $1::timestamptz + '60 s')",
    ),
    [new Date(from)],
  );
  expect(jobs.map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
});

// Nothing recorded the workers, so an ignored hint is a missed wake. So is a gap, unless its jobs' owner changed.
test.each([
  [14, 'missed-in-worker-gap'],
  [6, 'missed-wake'],
  // A poll empties the queue several times while its listener is away.
  [3, 'missed-in-worker-gap'],
])('seed %i: each planted incident is found once, and none in the healthy queue', async (seed, causeOfGap) => {
  const db = await createDatabase();
  const fleet = drawHistory(seed, { hours: 2, perSecond: 0.3 });
  const { origin } = await loadHistory(await db.connect(), fleet);
  const { incidents, queues } = await (await reading(db)).read({ lastMs: 3 * HOUR });
  expect(queues[0]).toMatchObject({ queue: 'default', waitMs: { max: expect.any(Number) } });
  expect(incidents.filter(({ queue }) => queue === 'default')).toEqual([]);
  const found = fleet.planted.map(({ queue, cause, from, to }) =>
    incidents
      .filter((each) => each.queue === queue && each.from - origin < to && (each.to ?? Infinity) - origin > from)
      // Once it moves again, a queue with few slots is truly full.
      .filter(({ code }) => code !== 'workers-busy' || cause === code)
      .map(({ code }) => code),
  );
  expect(found).toEqual([[causeOfGap], ['workers-busy'], ['no-listener'], ['missed-wake'], ['queue-unworked']]);
});

test("a listener that is still connected shows that last night's missed wake came in its gap", async () => {
  const db = await createDatabase();
  const listener = await db.connect();
  await listener.query('LISTEN bell');
  // The late job came before that LISTEN, and was picked up only with a later one.
  await db.sql(`${TABLE}; INSERT INTO jobs (status, created_at, started_at, finished_at)
    SELECT 'done', now() + came * interval '1 s', now() + (taken + 0.004) * interval '1 s', now() + (taken + 0.1) * interval '1 s'
    FROM (VALUES (-50, -50), (-41, -41), (-33, -33), (-5, 2.3), (2.3, 2.301)) job (came, taken)`);
  await until(async () => (await db.sql('SELECT FROM jobs WHERE finished_at > now()')).length === 0);
  const codes = async () => {
    const { read } = await reading(db, { table: 'jobs', channels: ['bell'] });
    return (await read({ lastMs: HOUR })).incidents.map(({ code }) => code);
  };
  expect(await codes()).toEqual(['missed-in-worker-gap']);
  await listener.query('UNLISTEN *');
  expect(await codes()).toEqual(['missed-wake']);
});

test('a job that has waited all day hides no other incident, and a queue that is always late says what was left out', async () => {
  const db = await busyDay();
  const delay = (where) =>
    db.sql(`UPDATE jobs SET started_at = started_at + '30 s', finished_at = finished_at + '30 s' WHERE ${where}`);
  const named = ({ incidents }) => incidents.flatMap(({ queue, jobs }) => (queue === 'mail' ? jobs : []));
  await delay('id IN (30004, 60004)');
  const { read } = await reading(db);
  const few = await read({ lastMs: 26 * HOUR }, {}, { everyRow: true });
  expect(named(few).toSorted()).toEqual(['30004', '4', '60004', '89996']);
  expect(few.notes).toEqual([]);

  // No job has been picked up for ten minutes, so these can be judged only by what came before.
  await db.sql(`DELETE FROM jobs WHERE status = 'running'; INSERT INTO jobs (queue, status, attempts, created_at)
    SELECT 'billing', 'pending', 0, now() - hours * interval '1 hour' FROM unnest('{9,6,3}'::int[]) hours`);
  const { incidents } = await read({ lastMs: 25 * HOUR }, {}, { everyRow: true, queue: 'billing' });
  expect(incidents).toMatchObject([{ code: 'queue-unworked', count: 3 }]);

  await delay("queue = 'web'");
  const many = await read({ lastMs: 27 * HOUR }, {}, { everyRow: true });
  expect(named(many).toSorted()).toEqual(named(few).toSorted());
  expect(many.notes).toMatchObject([{ code: 'unexamined' }]);
});

test('workers that live on a two-second poll are named where jobs ring, and not where nothing does', async () => {
  const db = await createDatabase();
  await db.sql(`${TABLE}; SELECT setseed(0.5); INSERT INTO jobs (status, created_at, started_at, finished_at)
    SELECT 'done', poll - random() * interval '1.9 s', poll, poll + '20 ms'
    FROM generate_series(now() - interval '20 min', now() - interval '1 min', '6 s') poll`);
  const causes = async (channels) => {
    const { incidents, all } = await (await reading(db, { table: 'jobs', channels })).read({ lastMs: HOUR });
    expect(all.waitMs.p50).toBeGreaterThan(500);
    return incidents.map(({ code }) => code);
  };
  expect(await causes(['bell'])).toEqual(['poll-only']);
  expect(await causes([])).toEqual([]);
});

test('the plots show the average number of jobs waiting and running, and new jobs join a range that runs until now', async () => {
  const db = await createDatabase();
  const from = Date.now() - 180_000;
  const at = (seconds) => `to_timestamp(${from / 1000 + seconds})`;
  await db.sql(`${TABLE}; INSERT INTO jobs (status, created_at, started_at, finished_at) VALUES
    ('done', ${at(-5)}, ${at(1.5)}, ${at(3.25)}), ('running', ${at(1)}, ${at(2)}, NULL)`);
  const { read } = await reading(db);
  const { series } = (await read({ from, to: from + 180_000 }, {}, { plotted: true })).all;
  expect(series.waiting.slice(0, 4)).toEqual([1, 1.5, 0, 0]);
  expect(series.running.slice(0, 5)).toEqual([0, 0.5, 2, 1.25, 1]);
  expect(series.waitP95.slice(0, 4)).toEqual([null, 6500, 1000, null]);

  expect((await read({ lastMs: HOUR })).all).toMatchObject({ finished: 1, running: 1, ready: 0, oldestReadyMs: null });
  await db.sql(`UPDATE jobs SET status = 'done', finished_at = coalesce(finished_at, now());
    INSERT INTO jobs (status, attempts) VALUES ('pending', 0)`);
  expect((await read({ lastMs: HOUR })).all).toMatchObject({ finished: 2, running: 0, ready: 1 });
});

test('errors are grouped without their numbers, ids and quoted values, and a group lists its own jobs', async () => {
  const db = await createDatabase();
  const errors = [
    `can't reach 10.0.0.7:5432 after 300ms\n  at connect (a.js:1)`,
    `can't reach 192.168.1.20:6432 after 12000ms\r\n  at retry (b.js:9)`,
    `user "ada" (ada@example.com) has no card 'x y' cus_9Hq`,
    `user "o'neil" (o.n+1@a.example) has no card 'z' cus_11b`,
    'order 0b0e7c3a-abcd-4bbb-aaaa-3f2a9c1d5e77 is gone',
    'order 17 is gone',
    'order 18 is gone',
    '',
  ];
  await db.sql(TABLE);
  await db.sql(
    `INSERT INTO jobs (queue, status, last_error, finished_at) SELECT 'q' || n % 2, 'failed', error, now() - n * interval '1 min'
      FROM unnest($1::text[]) WITH ORDINALITY AS errors (error, n)`,
    [errors],
  );
  const { read, list } = await reading(db);
  const history = await read({ lastMs: HOUR });
  const groups = errorsOf(history.errors, undefined);
  expect(groups.map(({ message, count, jobs }) => [message, count, jobs.toSorted()])).toEqual([
    ['order ? is gone', 3, ['5', '6', '7']],
    ["can't reach ? after ?", 2, ['1', '2']],
    ['user ? (?) has no card ? ?', 2, ['3', '4']],
  ]);
  expect(groups[0].last - groups[0].first).toBeCloseTo(120_000);
  expect(errorsOf(history.errors, 'q0')[0]).toMatchObject({ count: 1 });
  expect((await list({ error: groups[1].message })).map(({ id }) => id)).toEqual(['2', '1']);
});

test.each([
  ['no times', '', ['no-times']],
  [
    'no pickup time',
    ', created_at timestamptz DEFAULT now(), finished_at timestamptz',
    ['deletes-finished', 'no-pickup-time'],
  ],
  ['no finished jobs', ', created_at timestamptz DEFAULT now(), locked_at timestamptz', ['deletes-finished']],
])('a table with %s says what cannot be known, and still counts what is ready', async (_, columns, codes) => {
  const db = await createDatabase();
  await db.sql(
    `CREATE TABLE jobs (id serial PRIMARY KEY, status text DEFAULT 'pending'${columns}); INSERT INTO jobs DEFAULT VALUES`,
  );
  const { notes, all } = await (await reading(db)).read({ lastMs: HOUR });
  expect(notes.map(({ code }) => code)).toEqual(codes);
  expect(all).toMatchObject({ ready: 1, waitMs: { p50: null } });
});

test("pgmq's archive is read with its queue", async () => {
  const db = await createDatabase();
  await db.sql(
    `${pgmqInstallSql()}; SELECT pgmq.create('mail'); SELECT pgmq.send('mail', '{}') FROM generate_series(1, 3)`,
  );
  await db.sql("SELECT pgmq.archive('mail', msg_id) FROM pgmq.read('mail', 30, 2)");
  const { queues, notes } = await (await reading(db, { profile: 'pgmq' })).read({ lastMs: HOUR });
  expect(queues).toMatchObject([{ queue: 'mail', ready: 1, finished: 2, waitMs: { max: expect.any(Number) } }]);
  expect(notes[0].code).toBe('archive');
});
