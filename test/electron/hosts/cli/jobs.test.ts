import { expect, test } from 'vitest';
import { runCli, startCli } from '../../../support/cli.ts';
import { createDatabase } from '../../../support/database.ts';
import { createQueue, expectRefusal } from './queue.ts';

const jobsIn = ({ lines }) => JSON.parse(lines.join('\n')).jobs;

test('lists, filters and exports, and says when there are more', async () => {
  const db = await createQueue();
  await db.sql(`ALTER TABLE jobs ADD payload json;
    INSERT INTO jobs (status) SELECT 'done' FROM generate_series(1, 600);
    INSERT INTO jobs (payload) VALUES (E'{"n":\\t9007199254740993,\\r\\n"to": "Ada\\u009b"}')`);
  const run = (...args) => runCli(['jobs', db.url, '--table', 'jobs', ...args]);

  const capped = await run('--json', '--limit', '2');
  expect(jobsIn(capped)).toMatchObject([{ id: '601', state: 'ready', value: { to: 'Ada\u009b' } }, { id: '600' }]);
  expect(capped.lines.join()).toMatch(/9007199254740993.*Ada\\u009b/);
  expect(capped).toMatchObject({ code: 0, stderr: expect.stringContaining('There are more') });

  const all = await run('--csv', '--state', 'DONE', '--limit', 'all');
  expect(all).toMatchObject({ code: 0, stderr: '' });
  expect(new Set(all.lines).size).toBe(601);

  const { lines } = await run('--search', 'ada');
  expect(lines).toEqual([
    expect.stringMatching(/^ID +STATE +VALUE$/),
    expect.stringMatching(/^601 +ready .*Ada\\u009b"}$/),
  ]);
  expect(jobsIn(await run('--search', 'nobody', '--json'))).toEqual([]);
  expectRefusal(await run('--task', 'mail', '--json'), /has no task field/);
});

test.each([
  [['--state', 'pending'], /--state is one of ready/],
  [['--limit', '0'], /--limit needs/],
  [['--search', ' '], /search is empty/],
  [['--json', '--csv'], /Both --json and --csv/],
])('refuses %j', async (args, cause) => {
  expectRefusal(await runCli(['jobs', ...args]), cause);
});

test('Ctrl-C cancels on the server, and leaves whole JSON', async () => {
  const db = await createDatabase();
  const reader = await db.createRole(`CREATE TABLE jobs (id int PRIMARY KEY, note text);
    INSERT INTO jobs VALUES (1, ''); GRANT SELECT ON jobs TO %ROLE%; ALTER TABLE jobs ENABLE ROW LEVEL SECURITY;
    CREATE POLICY slow ON jobs USING (current_query() !~ 'concat_ws' OR pg_sleep(3600) IS NULL)`);
  const sleeping = () =>
    db.sql("SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'");
  const cli = startCli(['jobs', reader.url, '--table', 'jobs', '--search', 'x', '--json']);
  await cli.waitFor(async () => (await sleeping()).length > 0);
  const result = await cli.stop();
  expect(result).toMatchObject({ code: 130, stderr: expect.stringContaining('Cancelled') });
  expect(jobsIn(result)).toEqual([]);
  expect(await sleeping()).toEqual([]);
});
