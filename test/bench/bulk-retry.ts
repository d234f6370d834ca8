import type { Target } from '../../electron/engine/connect/target.ts';
import { doorbell, medians, printMedians, timeOf, toExit } from './command.ts';
import { scaled } from './figures.ts';
import { createQueue } from './queue.ts';
import { inScratchDatabase } from './scratch-database.ts';
import { queueFlags } from './start-up.ts';

const ROUNDS = 3;
const BARE = `WITH retried AS (UPDATE jobs SET status = 'pending' WHERE status = 'failed' RETURNING id)
  SELECT count(pg_notify('jobs', id::text)) FROM retried`;

export function bulkRetry(server: Target) {
  return inScratchDatabase(server, async (client, { target }) => {
    console.log(`\nRetrying failed jobs: one bare UPDATE, then the whole of doorbell retry (medians of ${ROUNDS})`);
    for (const size of [10_000, 100_000].map(scaled)) {
      const side = (retry: () => Promise<number>) => async () => {
        await createQueue(client, 'jobs');
        await client.query(`INSERT INTO jobs (status) SELECT 'failed' FROM generate_series(1, ${size}); ANALYZE jobs`);
        const time = await retry();
        const { rowCount } = await client.query("SELECT FROM jobs WHERE status = 'pending'");
        if (rowCount !== size) throw new Error(`${rowCount} of ${size} jobs were retried`);
        return time;
      };
      const retry = doorbell('retry', '--all', '--allow-writes', '--yes', ...queueFlags('jobs'));
      const sides = [side(() => timeOf(() => client.query(BARE))), side(() => toExit(retry, target))];
      printMedians(`${size.toLocaleString('en')} jobs`, await medians(ROUNDS, sides));
    }
  });
}
