import { setTimeout as pause } from 'node:timers/promises';
import type { Target } from '../../electron/engine/connect/target.ts';
import { migrateBesideTraffic, PARTITIONED_JOBS } from '../support/migrations.ts';
import { doorbell, launch } from './command.ts';
import { scaled, verdict } from './figures.ts';
import { connect } from './queue.ts';
import { inScratchDatabase } from './scratch-database.ts';

const MIGRATIONS = scaled(2_000);

export function migrations(server: Target) {
  return inScratchDatabase(server, async (client, { target }) => {
    await client.query(PARTITIONED_JOBS);
    const watch = launch(
      doorbell('watch', '--table', 'jobs', '--channel', 'bell', '--payload', 'id', '--json'),
      target,
    );
    await watch.line('"listening"');
    const seen = { inspections: 0, failed: 0, named: 0, others: 0 };
    const reading = (async () => {
      for (;;) {
        const { type, disposition, wake } = JSON.parse(await watch.line(''));
        if (type === 'summary') return;
        if (type === 'inspection') seen[disposition === 'failed' ? 'failed' : 'inspections']++;
        if (type === 'verdict') seen[wake === 'named' ? 'named' : 'others']++;
      }
    })();
    const clients = [await connect(target), await connect(target)];
    const unused = [...clients];
    const { deadlocks, jobs, longestMs } = await migrateBesideTraffic(() => unused.pop(), MIGRATIONS);
    await pause(1_000);
    await Promise.all([watch.stop(), reading, ...clients.map((each) => each.end())]);
    console.log(`\n${MIGRATIONS} partition migrations beside \`watch\`, on 60 partitions at 50 hints a second`);
    console.log(`  deadlocks ${deadlocks} ${verdict('none', deadlocks === 0)}; longest ${longestMs.toFixed(0)} ms`);
    console.log(`  inspections: ${seen.inspections} done, ${seen.failed} failed`);
    console.log(`  verdicts on ${jobs} jobs: ${seen.named} named, ${seen.others} others`);
  });
}
