import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { createDatabase } from '../support/database.ts';
import { createQueue, expect, serveWindow, windowOpener } from '../support/window.ts';
import { audit, auditDialog } from './audit.ts';

const { open, watch } = windowOpener();

/** Two hours of a job a minute in each queue. In q0, job `late` waits until that queue's next job arrives. */
async function pastJobs(queues: number) {
  const db = await createDatabase();
  const late = 60 * queues + 1;
  await db.sql(`CREATE TABLE jobs (id serial PRIMARY KEY, queue text, status text, error text,
      created_at timestamptz DEFAULT now(), started_at timestamptz, finished_at timestamptz);
    INSERT INTO jobs (queue, status, created_at, started_at, finished_at)
    SELECT 'q' || queue, 'done', at, at + '10 ms', at + '110 ms' FROM generate_series(0, 119) n, generate_series(0, ${queues - 1}) queue,
      LATERAL (SELECT now() - interval '121 min' + (n * 60 + n * n % 7 + queue / 10.0) * interval '1 s' AS at) times ORDER BY n, queue;
    UPDATE jobs SET (started_at, finished_at) = (SELECT started_at - interval '2 ms', finished_at FROM jobs WHERE id = ${late + queues})
      WHERE id = ${late};
    UPDATE jobs SET status = 'failed', error = '<b>timeout</b> after ' || id || ' s' WHERE id IN (1, 2)`);
  return { db, late };
}

async function showHistory(window) {
  await window.page.setViewportSize({ width: 1366, height: 768 });
  await window.tab('History').click();
  const view = window.page.getByRole('region', { name: 'History', exact: true });
  return { view, figure: (name: string) => view.locator(`dt:text-is("${name}") + dd`) };
}

test('an incident leads to its jobs and their Why, plots zoom, and new jobs join', { timeout: 180_000 }, async () => {
  const { db, late } = await pastJobs(1);
  const window = await watch(db.url);
  const { page, button, panel, tab } = window;
  const { view, figure } = await showHistory(window);
  await expect(figure('Finished')).toHaveText('118');
  await expect(view.getByRole('img', { name: /^Wait: at most 62 s/ })).toBeVisible();

  await button('6 h').click();
  await expect(view.getByRole('status', { name: 'Reading' })).toBeEmpty();
  // The late job came an hour ago, so its band is five sixths of the way along.
  const plot = await view.locator('.u-over').first().boundingBox();
  await page.mouse.click(plot.x + (plot.width * 299.5) / 360, plot.y + 20);
  const incident = view.getByRole('region', { name: 'Incident', exact: true });
  await expect(incident).toContainText(`q0: job ${late} waited 62 s`);
  await incident.getByRole('gridcell', { name: String(late), exact: true }).click();
  await expect(panel).toContainText(new RegExp(`Job ${late} \\(q0\\) waited 62 s.*A worker was free`));
  await audit(page, 'history');

  await tab('Errors 1').click();
  await view.getByRole('button', { name: /<b>timeout<\/b> after \? s/ }).click();
  await expect(view.getByRole('gridcell', { name: 'failed', exact: true })).toHaveCount(2);
  await button('Retry…').click();
  await expect(page.getByRole('dialog')).toContainText('2 jobs to retry');
  await auditDialog(page, 'history-retry');
  await button('Close the list of jobs').click();

  await button('Report…').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button('Save the report').click()]);
  const report = readFileSync(await download.path(), 'utf8');
  expect(report).toMatch(/as the table holds it.*Wait: up to 62 s.*class="band".*job 61 waited 62 s.*\[error 1\]/s);
  expect(report).not.toContain('timeout');

  const area = await view.locator('.u-over').first().boundingBox();
  await page.mouse.move(area.x + area.width * 0.9, area.y + 10);
  await page.mouse.down();
  await page.mouse.move(area.x + area.width * 0.95, area.y + 10, { steps: 3 });
  await page.mouse.up();
  await expect(figure('Finished')).toHaveText(/^1[789]$/);
  await button('Back').click();
  await expect(figure('Finished')).toHaveText('118');
  await db.sql("INSERT INTO jobs (queue, status, started_at, finished_at) VALUES ('q0', 'done', now(), now())");
  await expect(figure('Finished')).toHaveText('119', { timeout: 90_000 });
});

test('200 queues can be told apart', { timeout: 180_000 }, async () => {
  const window = await watch((await pastJobs(200)).db.url);
  const { view, figure } = await showHistory(window);
  await expect(figure('Finished')).toHaveText('23,998');
  await expect(window.tab('Incidents 1')).toBeVisible();
  await window.tab('Queues 200').click();
  await view.getByRole('button', { name: 'q77', exact: true }).click();
  await expect(figure('Finished')).toHaveText('120');
  await expect(window.tab('Incidents 0')).toBeVisible();
  await audit(window.page, 'history-queues');
});

test('a table with no times says so, shows what was seen, and offers to record', async () => {
  const db = await createQueue();
  const window = await watch(db.url);
  await db.enqueue();
  await expect(window.rows.entries).toHaveCount(1);
  await db.sql('DELETE FROM jobs');
  const { view, figure } = await showHistory(window);
  await expect(view.getByRole('note')).toContainText(/keeps no times.*seen since it connected/);
  await expect(figure('Finished')).toHaveText('1');
  await window.button('Record from now on…').click();
  await expect(window.page.getByRole('dialog')).toContainText('Record this session');
});

test('a scan is made only once its cost has been shown', async () => {
  const db = await createDatabase();
  // Dear pages make the planner take the table for a large one.
  await db.sql(`ALTER DATABASE ${db.name} SET seq_page_cost = 10000;
    CREATE TABLE jobs (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), status text DEFAULT 'done',
      created_at timestamptz DEFAULT now(), started_at timestamptz DEFAULT now(), finished_at timestamptz DEFAULT now());
    INSERT INTO jobs SELECT FROM generate_series(1, 500); ANALYZE jobs`);
  const window = await open((await serveWindow([db.url, '--table', 'jobs'])).url);
  const { view, figure } = await showHistory(window);
  await expect(view).toContainText('about 500 rows, 1 MB');
  await window.button('Scan the table').click();
  await expect(figure('Finished')).toHaveText('500');
});

test("a recording has a history too, which knows of its worker's gap", async () => {
  const window = await open((await serveWindow(['replay', 'renderer/features/recording/missed-wake.jsonl'])).url);
  const { view } = await showHistory(window);
  await view.getByRole('button', { name: /while its worker was reconnecting/ }).click();
  await view.getByRole('region', { name: 'Jobs' }).getByRole('button').first().click();
  await expect(window.panel).toContainText('while its worker was reconnecting');
  await audit(window.page, 'history-recording');
});
