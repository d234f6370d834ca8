// History against one bare aggregate, and one hour of a large table against the same hour of a small one.

import type { Target } from '../../electron/engine/connect/target.ts';
import { launchChromium } from '../support/chromium.ts';
import { answerOf, doorbell, toExit, untilListening, withWindow } from './command.ts';
import { inScratchDatabase, refuseFullScan, rowsRead } from './database.ts';
import { medians, printMedians, report, scaled, short, timeOfRight } from './figures.ts';

const ROUNDS = 3;
const DAY_S = 86_400;
const LAYOUTS = { 'with only its key': '', 'with an index on time': 'CREATE INDEX ON %TABLE% (created_at);' };

/** Four queues, a job every `everyS` until now. One in 50 fails, and one in `lateEvery` waits for 20 s. */
function createSql(table: string, size: number, everyS: number, lateEvery: number) {
  return `CREATE UNLOGGED TABLE ${table} WITH (autovacuum_enabled = false) AS
      SELECT id::bigint, (ARRAY['web', 'mail', 'web', 'pdf', 'hooks'])[1 + id % 5] AS queue,
        CASE id % 50 WHEN 7 THEN 'failed' ELSE 'done' END AS status,
        CASE id % 50 WHEN 7 THEN 'timeout after ' || id % 9000 || ' ms for user "' || id || '"' END AS last_error,
        jsonb_build_object('user', id) AS payload, created_at, created_at + wait AS started_at,
        created_at + wait + exp(3 + random() * 4) * interval '1 ms' AS finished_at
      FROM (SELECT id, now() - interval '1 min' - (${size} - id) * interval '${everyS} s' AS created_at,
          CASE (${size} - id) % ${lateEvery} WHEN ${lateEvery / 2} THEN 20000 ELSE exp(random() * 4) END * interval '1 ms' AS wait
        FROM generate_series(1, ${size}) id) drawn;
    ALTER TABLE ${table} ADD PRIMARY KEY (id);
    CREATE INDEX ON ${table} (id) WHERE status = 'pending'`;
}

/** History gives milliseconds. An aggregate that leaves its answers as intervals is quicker, and is shown as well. */
const bareSql = (duration: (interval: string) => string) => `SELECT queue, count(*),
    percentile_cont(ARRAY[0.5, 0.95, 1]) WITHIN GROUP (ORDER BY ${duration('started_at - created_at')}),
    percentile_cont(ARRAY[0.5, 0.95, 1]) WITHIN GROUP (ORDER BY ${duration('finished_at - started_at')})
  FROM jobs WHERE finished_at >= now() - interval '24 hours' GROUP BY queue`;
const BARE = bareSql((interval) => `1000 * extract(epoch FROM ${interval})`);
const LEANEST = bareSql((interval) => interval);

// From the click to the end of the frame that paints the first figures, and so the first plots.
const CLICK_AND_PAINT = `new Promise((resolve) => {
  const began = performance.now();
  new MutationObserver((_, observer) => {
    if (!document.querySelector('.history canvas')) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
  }).observe(document.body, { childList: true, subtree: true });
  [...document.querySelectorAll('[role=tab]')].find((tab) => tab.textContent === 'History').click();
})`;

const firstPlot = (browser, target: Target) =>
  withWindow(browser, ['--table', 'jobs'], target, async (page) => {
    await untilListening(page);
    await page.getByText('complete').or(page.getByText('partial')).first().waitFor();
    return page.evaluate<number>(CLICK_AND_PAINT);
  });

export function history(server: Target) {
  return inScratchDatabase(server, async (client, { target }) => {
    const size = scaled(1_000_000);
    await client.query(createSql('jobs', size, (0.9 * DAY_S) / size, size / 10));
    const browser = await launchChromium();
    try {
      for (const [layout, index] of Object.entries(LAYOUTS)) {
        await client.query(`${index.replace('%TABLE%', 'jobs')} ANALYZE jobs`);
        const aggregate = (sql: string) => () => timeOfRight(async () => (await client.query(sql)).rows.length === 4);
        const isWhole = async () => {
          const { queues, incidents } = await answerOf(['history', '--table', 'jobs'], target);
          return queues.reduce((sum, each) => sum + each.finished + each.failed, 0) === size && incidents.length > 0;
        };
        const [baseline, leanest, own, counting, startUp, plot] = await medians(ROUNDS, [
          aggregate(BARE),
          aggregate(LEANEST),
          () => timeOfRight(isWhole),
          // No job of this queue is late, so it counts the whole table and seeks no cause.
          () => toExit(doorbell('history', '--table', 'jobs', '--queue', 'pdf'), target),
          () => toExit(doorbell('jobs', '--table', 'jobs', '--limit', '1'), target),
          () => firstPlot(browser, target),
        ]);
        console.log(`\nA day of ${size.toLocaleString('en')} jobs, ${layout}`);
        printMedians('intervals aggregated; history', [leanest, own]);
        const cause = `${short(startUp)} ms starting, ${short(own - counting)} ms on causes`;
        report('`history`, a million jobs; one aggregate', { own, baseline, most: 2, cause });
        report("The window's first plot; the same", { own: plot, baseline, most: 0.25 });
      }
    } finally {
      await browser.close();
    }
  });
}

export function lastNight(server: Target) {
  return inScratchDatabase(server, async (client, { target }) => {
    const sizes = [50_000, scaled(5_000_000)];
    // A job a second, and a late one every hour. This one came eight and a half hours ago.
    const lateJob = (size: number) => String(size - 8.5 * 3_600);
    for (const size of sizes) await client.query(createSql(`jobs_${size}`, size, 1, 3_600));
    // Two jobs were never taken: one of ten minutes ago, and one nearly as old as the table.
    const [readyJob, oldestJob] = [(size: number) => String(size - 600), () => '100'];
    for (const size of sizes) {
      await client.query(`UPDATE jobs_${size} SET status = 'pending', started_at = NULL, finished_at = NULL
        WHERE id IN (${readyJob(size)}, ${oldestJob()})`);
    }
    const why = (job: (size: number) => string) => async (size: number) =>
      (await answerOf(['why', '--table', `jobs_${size}`, '--job', job(size)], target)).cause !== null;
    const questions = {
      'history of one hour last night': async (size: number) => {
        const { incidents } = await answerOf(
          ['history', '--table', `jobs_${size}`, '--since', '9h', '--until', '8h'],
          target,
        );
        return incidents.some(({ jobs }) => jobs.includes(lateJob(size)));
      },
      "why, for last night's job": why(lateJob),
      'why, for a ready job': why(readyJob),
      'why, for a job left ready since the table began': why(oldestJob),
    };
    for (const [layout, index] of Object.entries(LAYOUTS)) {
      for (const size of sizes) await client.query(`${index.replace('%TABLE%', `jobs_${size}`)} ANALYZE jobs_${size}`);
      const before = await rowsRead(client, `jobs_${sizes[1]}`);
      for (const [name, question] of Object.entries(questions)) {
        const [baseline, own] = await medians(
          ROUNDS,
          sizes.map((size) => () => timeOfRight(() => question(size))),
        );
        console.log(`\n${name}, on a table ${layout}`);
        report("Last night's `history`, `why`: 5 million; 50,000", { own, baseline, most: 2 });
      }
      refuseFullScan(((await rowsRead(client, `jobs_${sizes[1]}`)) - before) / ROUNDS, sizes[1]);
    }
  });
}
