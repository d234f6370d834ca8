import { onTestFinished } from 'vitest';
import { JobBrowser } from '../../../../electron/engine/browse/job-browser.ts';
import { profileSchema } from '../../../../shared/profiles/profile.ts';
import { createDatabase } from '../../../support/database.ts';
import { SMALL_PROFILE } from '../../../support/profile.ts';
import { until } from '../../../support/until.ts';

export const JOBS = `CREATE UNLOGGED TABLE jobs (
  id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'ready', queue text, task text, payload json, note text,
  created_at timestamptz DEFAULT now()) WITH (autovacuum_enabled = false)`;

const PROFILE = {
  ...SMALL_PROFILE,
  claimable: "j.status = 'ready'",
  newest: 'key',
  fields: { status: 'j.status', queue: 'j.queue', task: 'j.task', value: 'j.payload', createdAt: 'j.created_at' },
};

export async function browsing(setup, overrides = {}, searchMs = undefined) {
  const db = await createDatabase();
  await db.sql(setup);
  const profile = profileSchema.parse({ ...PROFILE, ...overrides });
  const browser = new JobBrowser(db.target, searchMs);
  onTestFinished(() => browser.close());
  const page = (filter = {}, request = {}, watch = {}) =>
    browser.page(profile, { filter, limit: 50, ...request }, watch);

  async function ids(filter = {}, limit = 50) {
    const found = [];
    let after;
    do {
      const { jobs, next } = await page(filter, { limit, after });
      found.push(...jobs.map(({ id }) => id));
      after = next;
    } while (after);
    return found;
  }

  /** By the server's own statistics, which a backend hands in as it ends. Closes the browser. */
  async function rowsRead() {
    await browser.close();
    const others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name ~ 'doorbell'";
    await until(async () => (await db.sql(others)).length === 0);
    const statistics = `SELECT idx_scan, seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_user_tables WHERE relname = 'jobs'`;
    return until(async () => {
      const [{ idx_scan, rows }] = await db.sql(statistics);
      return Number(idx_scan) > 0 && Number(rows);
    });
  }

  return { db, browser, profile, page, ids, rowsRead };
}
