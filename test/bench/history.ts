// History against one bare aggregate, and one hour of a large table against the same hour of a small one.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import type { Target } from '../../electron/engine/connect/target.ts';
import { launchChromium } from '../support/chromium.ts';
import { rowsRead } from './browse.ts';
import { median, printTimes, scaled, verdict } from './figures.ts';
import { CLI } from './queue.ts';
import { inScratchDatabase } from './scratch-database.ts';

/** For a quick try on smaller tables. */
const ROUNDS = 5;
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

async function ask(...args: string[]) {
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, '--json'], { maxBuffer: 1e8 });
  return JSON.parse(stdout);
}

/** The sides take turns. Each gives its own time, or says whether its answer was right. */
async function race(sides: Record<string, () => Promise<boolean | number>>) {
  const times = Object.keys(sides).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [side, [name, run]] of Object.entries(sides).entries()) {
      const began = performance.now();
      const answer = await run();
      if (answer === false) throw new Error(`A wrong answer from ${name}`);
      times[side].push(answer === true ? performance.now() - began : answer);
    }
  }
  return times;
}

function printRatio(label: string, times: number[], baseline: number[], most: number) {
  const ratio = median(times) / median(baseline);
  printTimes(label, times, `${ratio.toFixed(2)}× ${verdict(`at most ${most}×`, ratio <= most)}`);
}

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

async function firstPlot(browser, url: string): Promise<number> {
  const host = spawn(process.execPath, [CLI, url, '--table', 'jobs', '--no-open']);
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  try {
    await page.goto((await once(createInterface(host.stdout), 'line'))[0]);
    await page.getByRole('status', { name: 'Listener' }).getByText('listening').waitFor();
    await page.getByText('complete').or(page.getByText('partial')).first().waitFor();
    return await page.evaluate(CLICK_AND_PAINT);
  } finally {
    host.kill();
    await Promise.all([page.close(), once(host, 'close')]);
  }
}

export function history(server: Target) {
  return inScratchDatabase(server, async (client, { url }) => {
    const size = scaled(1_000_000);
    await client.query(createSql('jobs', size, (0.9 * DAY_S) / size, size / 10));
    const browser = await launchChromium();
    try {
      for (const [layout, index] of Object.entries(LAYOUTS)) {
        await client.query(`${index.replace('%TABLE%', 'jobs')} ANALYZE jobs`);
        const [bare, leanest, whole, plot] = await race({
          bare: async () => (await client.query(BARE)).rows.length === 4,
          leanest: async () => (await client.query(LEANEST)).rows.length === 4,
          async history() {
            const { queues, incidents } = await ask('history', url, '--table', 'jobs');
            return queues.reduce((sum, each) => sum + each.finished + each.failed, 0) === size && incidents.length > 0;
          },
          plot: () => firstPlot(browser, url),
        });
        console.log(`A day of ${size.toLocaleString('en')} jobs, ${layout}`);
        printTimes('Bare aggregate', bare);
        printTimes(
          'The same, as intervals',
          leanest,
          `history takes ${(median(whole) / median(leanest)).toFixed(2)}× this`,
        );
        printRatio('doorbell history', whole, bare, 2);
        printRatio("The window's first plot", plot, bare, 0.25);
      }
    } finally {
      await browser.close();
    }
  });
}

export function lastNight(server: Target) {
  return inScratchDatabase(server, async (client, { url }) => {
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
      (await ask('why', url, '--table', `jobs_${size}`, '--job', job(size))).cause !== null;
    const questions = {
      'history of one hour last night': async (size: number) => {
        const { incidents } = await ask('history', url, '--table', `jobs_${size}`, '--since', '9h', '--until', '8h');
        return incidents.some(({ jobs }) => jobs.includes(lateJob(size)));
      },
      "why, for last night's job": why(lateJob),
      'why, for a ready job': why(readyJob),
      'why, for a job left ready since the table began': why(oldestJob),
    };
    for (const [layout, index] of Object.entries(LAYOUTS)) {
      for (const size of sizes) await client.query(`${index.replace('%TABLE%', `jobs_${size}`)} ANALYZE jobs_${size}`);
      for (const [name, question] of Object.entries(questions)) {
        const before = await rowsRead(client, `jobs_${sizes[1]}`);
        const [small, large] = await race({ small: () => question(sizes[0]), large: () => question(sizes[1]) });
        console.log(`${name}, on a table ${layout}`);
        printTimes(`${sizes[0].toLocaleString('en')} rows`, small);
        printRatio(`${sizes[1].toLocaleString('en')} rows`, large, small, 2);
        const read = Math.round(((await rowsRead(client, `jobs_${sizes[1]}`)) - before) / ROUNDS);
        console.log(
          `  ${read.toLocaleString('en')} of them read each time ${verdict('no full scan', read < sizes[1])}`,
        );
      }
    }
  });
}
