import { readFile } from 'node:fs/promises';
import { test } from 'vitest';
import { createDatabase } from '../support/database.ts';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit } from './audit.ts';

const { open, watch } = windowOpener();

/** Every fifth job has failed, and every odd one is in the queue "mail". */
async function queueOf(count, status = 'pending') {
  const database = await createDatabase();
  await database.sql(`
    CREATE TABLE jobs (id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending', queue text DEFAULT 'mail',
      task text, attempts int DEFAULT 0, last_error text, payload jsonb, created_at timestamptz DEFAULT now());
    INSERT INTO jobs (status, queue, task, last_error, payload, created_at)
    SELECT CASE WHEN n % 5 = 0 THEN 'failed' ELSE '${status}' END, (ARRAY['reports', 'mail'])[n % 2 + 1],
      (ARRAY['send_invoice', 'build_digest', 'sync'])[n % 3 + 1], CASE WHEN n % 5 = 0 THEN 'SMTP said <b>no</b>' END,
      jsonb_build_object('to', 'user' || n || '@example.com', 'big', 9007199254740993), now() - interval '3 hours'
    FROM generate_series(1, ${count}) n;
    ANALYZE jobs`);
  return database;
}

async function browsing(url) {
  const window = await watch(url);
  const { page } = window;
  const panel = page.getByRole('region', { name: 'Browse' });
  await page.keyboard.press('j');
  const grid = panel.getByRole('grid', { name: 'Jobs' });
  const searchBox = panel.getByRole('searchbox');
  return {
    ...window,
    panel,
    grid,
    searchBox,
    ids: grid.locator('[role=gridcell].job-id'),
    listed: panel.getByRole('status', { name: 'Listed jobs' }),
    queues: panel.getByRole('region', { name: 'Queues' }),
    job: panel.getByRole('region', { name: 'Job', exact: true }),
    async search(text) {
      await searchBox.fill(text);
      await searchBox.press('Enter');
    },
  };
}

test('each heading stands over its column, apart from the next, and stays while the list scrolls', async () => {
  const { grid, ids } = await browsing((await queueOf(100)).url);
  await ids.last().scrollIntoViewIfNeeded();
  const box = (role, name) => grid.locator(`[role=${role}].job-${name}`).first().boundingBox();
  const [wait, value] = [await box('columnheader', 'wait'), await box('columnheader', 'value')];
  expect([wait.x, value.x]).toEqual([(await box('gridcell', 'wait')).x, (await box('gridcell', 'value')).x]);
  expect(value.x - wait.x - wait.width).toBeGreaterThanOrEqual(16);
  await expect(grid.locator('.job-head')).toBeInViewport();
});

/** Row security makes each row take the browsing connection a millisecond, and no other connection any time. */
async function slowSearch() {
  const database = await queueOf(60_000, 'done');
  await database.sql(`
    CREATE TABLE slow ();
    CREATE FUNCTION dawdle() RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
      IF current_setting('application_name') = 'doorbell browse' AND EXISTS (SELECT FROM public.slow) THEN
        PERFORM pg_sleep(0.001);
      END IF;
      RETURN true;
    END $$;
    ALTER TABLE jobs ENABLE ROW LEVEL SECURITY;
    CREATE POLICY everyone ON jobs USING (CASE WHEN current_setting('application_name') = 'doorbell browse' THEN dawdle() ELSE true END)`);
  const reader = await database.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const window = await browsing(reader.url);
  await expect(window.queues).toContainText('mail');
  await database.sql('INSERT INTO slow DEFAULT VALUES');
  await window.search('user7@');
  const progress = window.panel.getByText(/^Searched [\d,]+ of about [\d,]+ rows, 0 found$/);
  await expect(progress).toBeVisible();
  const resting = `SELECT FROM pg_stat_activity WHERE datname = current_database()
    AND application_name = 'doorbell browse' AND state = 'idle' AND state_change < now() - interval '1 second'`;
  return { ...window, database, progress, searchEnds: () => expect.poll(() => database.sql(resting)).toHaveLength(1) };
}

test('the overview counts each queue, and its counts, a task and a search narrow the list', async () => {
  const database = await queueOf(250);
  await database.sql('UPDATE jobs SET attempts = 777 WHERE id = 5');
  const { page, panel, queues, ids, grid, listed, button, search } = await browsing(database.url);
  await expect(queues.getByRole('row', { name: /^mail/ })).toHaveText('mail10000253 h');
  await audit(page, 'jobs');
  await button('25 failed in mail').click();
  await expect(ids).toHaveCount(25);
  await expect(panel.getByLabel('State', { exact: true })).toHaveValue('failed');
  await panel.getByLabel('Task', { exact: true }).fill('send_invoice');
  await button('Search').click();
  await expect(ids).toHaveText(['225', '195', '165', '135', '105', '75', '45', '15']);
  await search('nobody');
  await expect(grid).toContainText('No job matches');
  await button('Clear the filters').click();
  await expect(listed).toContainText('Jobs 1–100');

  await search('249');
  await expect(listed).toContainText('The job with this id');
  await expect(ids).toHaveText(['249']);
  await search('USER24@');
  await expect(ids).toHaveText(['24']);
  await search('777');
  await expect(ids).toHaveText(['5']);
  await search('199');
  await expect(ids).toHaveText(['199']);
  await button('Search as text').click();
  await expect(ids).toHaveCount(100);
});

test('pages hold still while the table changes, and the keyboard reaches everything', async () => {
  const database = await queueOf(250);
  const { page, ids, grid, listed, job, queues, hints, tab, searchBox } = await browsing(database.url);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await expect(ids.first()).toHaveText('250');
  await database.sql(`INSERT INTO jobs DEFAULT VALUES; UPDATE jobs SET status = 'done' WHERE id = 249; NOTIFY bell`);
  await tab('Ledger').click();
  await expect(hints.entries).toHaveCount(1);
  await press('j', 'ArrowDown', 'Enter');
  await expect(ids.first()).toHaveText('250');
  await expect(job).toContainText(/Job 250.*failed.*Last errorSMTP said <b>no<\/b>/s);
  await audit(page, 'job');
  await press('ArrowRight');
  await expect(job.getByRole('figure')).toContainText('"big": 9007199254740993');
  await press('Escape', 'ArrowDown', 'w');
  await expect(job.getByRole('status', { name: 'Next action' })).toContainText('none');
  await press('ArrowRight');
  await expect(job).toContainText('donewas ready when the list was read');
  await press('Escape');
  await expect(queues).toBeVisible();
  await expect(grid).toBeFocused();

  await press('ArrowRight');
  await expect(listed).toContainText('Jobs 101–200');
  await expect(ids.first()).toHaveText('150');
  await press('End');
  await expect(grid.getByRole('row', { selected: true })).toHaveText(/^51ready/);
  await expect(grid.getByRole('row', { selected: true })).toBeInViewport();
  await press('ArrowLeft');
  await expect(ids.first()).toHaveText('251');
  await database.sql('INSERT INTO jobs DEFAULT VALUES');
  await press('u');
  await expect(ids.first()).toHaveText('252');
  await press('/');
  await expect(searchBox).toBeFocused();
});

test('keys that write do nothing inside Browse', async () => {
  const database = await queueOf(3);
  const { page, grid, hints, ids } = await browsing(database.url);
  await expect(ids).toHaveCount(3);
  await page.getByRole('switch').click();
  await expect(page.getByRole('switch')).toBeChecked();
  await grid.press('b');
  await grid.press('h');
  await database.sql(`NOTIFY bell, 'marker'`);
  await page.keyboard.press('j');
  await expect(hints.entries).toHaveText([/marker/]);
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await page.keyboard.press('h');
  await expect(page.getByRole('dialog')).toBeVisible();
});

test('an export holds every match, exactly', async () => {
  const { page, panel, button, listed, ids } = await browsing((await queueOf(1500)).url);
  await expect(listed).toContainText('Jobs 1–100');
  await panel.getByLabel('State', { exact: true }).selectOption('ready');
  await expect(ids.first()).toHaveText('1499');
  async function exported(format) {
    const [download] = await Promise.all([page.waitForEvent('download'), button(`Export as ${format}`).click()]);
    return readFile(await download.path(), 'utf8');
  }
  const json = await exported('JSON');
  expect(new Set(JSON.parse(json).jobs.map(({ id }) => id)).size).toBe(1200);
  expect(json).toContain('9007199254740993');
  expect((await exported('CSV')).trimEnd().split('\r\n')).toHaveLength(1201);
  await expect(panel).toContainText('Exported 1,200 jobs as doorbell-jobs.csv.');
  await panel.getByRole('searchbox').fill('user7@');
  expect(JSON.parse(await exported('JSON')).jobs).toMatchObject([{ id: '7' }]);
  await expect(ids).toHaveText(['7']);
});

test('an export has no cap', async () => {
  const database = await createQueue();
  await database.sql(`INSERT INTO jobs (status) SELECT 'done' FROM generate_series(1, 100001); ANALYZE jobs`);
  const { page, button, listed } = await browsing(database.url);
  await expect(listed).toContainText('Jobs 1–100');
  const [download] = await Promise.all([
    page.waitForEvent('download', { timeout: 0 }),
    button('Export as CSV').click(),
  ]);
  expect((await readFile(await download.path(), 'utf8')).trimEnd().split('\r\n')).toHaveLength(100_002);
});

test('the ledger keeps moving during a slow search, which can be cancelled, continued and replaced, and ends with its window', async () => {
  const { page, search, database, tab, hints, rows, progress, button, listed, ids, queues, searchEnds } =
    await slowSearch();
  await expect(queues).toContainText(/[≥≈]\d+K.*≥ means at least.*Rows in the table: (about|at least)/);
  await database.sql(`INSERT INTO jobs (payload) VALUES ('"meanwhile"'); NOTIFY bell, '60001'`);
  await tab('Ledger').click();
  await expect(hints.entries).toContainText(['60001']);
  await expect(rows.list).toContainText('meanwhile');
  await tab('Jobs').click();
  await expect(progress).toBeVisible();

  await button('Cancel').click();
  await expect(listed).toContainText(/Row security may hide jobs.*Cancelled; more may match/);
  await searchEnds();
  await database.sql('DELETE FROM slow');
  await button('Continue').click();
  await expect(ids).toHaveText(['7']);

  await database.sql('INSERT INTO slow DEFAULT VALUES');
  await search('user8@');
  await expect(progress).toBeVisible();
  await search('42');
  await expect(ids).toHaveText(['42']);
  await searchEnds();
  await search('user9@');
  await expect(progress).toBeVisible();
  await page.close();
  await searchEnds();
});

test('an empty table, a denied one and no table each say so', async () => {
  const database = await queueOf(0);
  const reader = await database.createRole('GRANT SELECT ON jobs TO %ROLE%');
  const { grid, button } = await browsing(reader.url);
  await expect(grid).toContainText('public.jobs was empty when it was read');
  await database.sql(`REVOKE SELECT ON jobs FROM ${reader.name}`);
  await button('Read again').first().click();
  await expect(grid).toContainText('This role may not read the jobs');

  const listening = await open((await serveWindow([database.url, '--channel', 'bell'])).url);
  await listening.tab('Jobs').click();
  await expect(listening.page.getByRole('main')).toContainText('No table is chosen');
});
