// npm run bench [-- NAME…]
import { cpus } from 'node:os';
import { Cluster } from '../../electron/tools/lab/cluster.ts';
import { stepper, unindexed } from './backlog.ts';
import { browse } from './browse.ts';
import { bulkRetry } from './bulk-retry.ts';
import { burst } from './burst.ts';
import { commitToRow } from './commit-to-row.ts';
import { dashboard } from './dashboard.ts';
import { outcomes } from './figures.ts';
import { deadListener, idle, memory, producers } from './footprint.ts';
import { catalog, connections, largeInputs } from './growth.ts';
import { history, lastNight } from './history.ts';
import { liveCause } from './live-cause.ts';
import { longRun } from './long-run.ts';
import { migrations } from './migrations.ts';
import { overnight } from './overnight.ts';
import { profiles } from './profiles.ts';
import { connect } from './queue.ts';
import { recordings } from './recordings.ts';
import { roundTrips } from './round-trips.ts';
import { startUp } from './start-up.ts';
import { tap } from './tap.ts';
import { verdicts } from './verdicts.ts';
import { painted, storm } from './window.ts';

const MEASURES = {
  'commit-to-row': commitToRow,
  painted,
  burst,
  storm,
  producers,
  verdicts,
  'live-cause': liveCause,
  migrations,
  idle,
  'dead-listener': deadListener,
  memory,
  browse,
  history,
  'last-night': lastNight,
  tap,
  dashboard,
  profiles,
  stepper,
  'bulk-retry': bulkRetry,
  unindexed,
  'start-up': startUp,
  'round-trips': roundTrips,
  catalog,
  connections,
  'large-inputs': largeInputs,
  recordings,
  overnight,
};
/** Run only when named. */
const LONG_MEASURES = { 'long-run': longRun };
const ALL = { ...MEASURES, ...LONG_MEASURES };

const names = process.argv.slice(2);
if (names.some((name) => !Object.hasOwn(ALL, name))) {
  console.error(`The measures are: ${Object.keys(ALL).join(', ')}.`);
  process.exit(2);
}

const cluster = await Cluster.create();
try {
  const client = await connect(cluster.target());
  const [{ server_version }] = (await client.query('SHOW server_version')).rows;
  await client.end();
  console.log(`Node ${process.version}, PostgreSQL ${server_version} (loopback, fsync off), ${cpus().length} cores`);
  const missed: string[] = [];
  for (const name of names.length > 0 ? names : Object.keys(MEASURES)) {
    const [began, before] = [performance.now(), outcomes.length];
    await ALL[name](cluster.target());
    if (outcomes.includes(false, before)) missed.push(name);
    console.log(`  [${name} took ${((performance.now() - began) / 1000).toFixed(0)} s]`);
  }
  const where = missed.length > 0 ? `; the misses are in ${missed.join(', ')}` : '';
  console.log(`\n${outcomes.filter(Boolean).length} of ${outcomes.length} targets met${where}.`);
} finally {
  cluster.remove();
}
