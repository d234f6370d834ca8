import { setTimeout as pause } from 'node:timers/promises';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { POLICY } from '../../shared/waits/policy.ts';
import { BUSY_JOBS, runBusyQueue } from '../support/busy-queue.ts';
import { startBusyQueues } from '../support/busy-queues.ts';
import { migrateBesideTraffic, PARTITIONED_JOBS } from '../support/migrations.ts';
import { until } from '../support/until.ts';
import { doorbell, launch } from './command.ts';
import { connect, inScratchDatabase } from './database.ts';
import { report, scaled, timeOf } from './figures.ts';

const JOBS_A_SECOND = 3_000;
const SECONDS = Math.max(1, scaled(8));

export async function verdicts(server: Target) {
  console.log(`\nJobs that get a verdict, at ${JOBS_A_SECOND} a second beside fast workers, for ${SECONDS} s`);
  for (const [key, payload] of [
    ['integer', 'id'],
    ['integer', 'opaque'],
    ['uuid', 'opaque'],
  ] as const) {
    await inScratchDatabase(server, async (client, { target }) => {
      await client.query(BUSY_JOBS[key]);
      const session = new Session({ target, queue: { table: 'jobs', channels: ['bell'], payload } });
      const [wakes, ended] = [new Map(), new Set()];
      session.subscribe((changes) => {
        for (const change of changes) {
          if (change.type === 'verdict') wakes.set(change.id, change.wake);
          if (change.type === 'row' && change.state === 'done') ended.add(change.id);
        }
      });
      await session.start();
      const { jobs, perSecond } = await runBusyQueue(() => connect(target), JOBS_A_SECOND, SECONDS);
      await pause(2_000);
      await session.inspect();
      await session.close();
      const heard = [...wakes.values()].filter((wake) => wake === 'named' || wake === 'covered').length;
      const share = (count) => `${((100 * count) / jobs).toFixed(2)}%`;
      console.log(
        `  ${key} keys, ${payload} payloads: ${jobs} jobs at ${perSecond.toFixed(0)}/s; a verdict for ${share(wakes.size)},`,
        `the right one for ${share(heard)}, seen done ${share(ended.size)}`,
      );
      report('Right verdicts, 3,000 jobs/s', { own: (100 * heard) / jobs, unit: '%', least: 99 });
    });
  }
}

const MISSED_WAKES = 3;

/** The evidence decides a missed wake once the worker has been listening again for long enough to have looked. */
export function liveCause(server: Target) {
  return inScratchDatabase(server, async (_client, { target }) => {
    console.log(
      `\nA missed wake among three busy queues, from ${POLICY.claimDeadlineMs} ms after the worker's LISTEN to its cause`,
    );
    const fleet = await startBusyQueues(target);
    const session = new Session({ target, queue: { table: 'jobs', channels: ['jobs'] } });
    const { waits } = session.diagnosis;
    const times: number[] = [];
    try {
      await session.start();
      for (let round = 0; round < MISSED_WAKES; round++) {
        const [id] = await fleet.strandEmails(1);
        const isNamed = () =>
          waits.incidents.some(({ code, jobs }) => code === 'missed-in-worker-gap' && jobs.includes(id));
        times.push(Math.max(0, (await timeOf(() => until(isNamed))) - POLICY.claimDeadlineMs));
        await fleet.enqueue('emails');
        await until(() => waits.timesOf(id)?.state === 'done');
      }
    } finally {
      await Promise.all([session.close(), fleet.stop()]);
    }
    report('A live cause, once decidable', { own: Math.max(...times), most: 3_000 });
  });
}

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
    console.log(`  the longest took ${longestMs.toFixed(0)} ms`);
    report('Deadlocks in 2,000 migrations', { own: deadlocks, unit: '', most: 0 });
    console.log(`  inspections: ${seen.inspections} done, ${seen.failed} failed`);
    console.log(`  verdicts on ${jobs} jobs: ${seen.named} named, ${seen.others} others`);
  });
}
