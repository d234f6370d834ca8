import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { POLICY } from '../../shared/waits/policy.ts';
import { startBusyQueues } from '../support/busy-queues.ts';
import { until } from '../support/until.ts';
import { timeOf } from './command.ts';
import { printTimes, verdict } from './figures.ts';
import { inScratchDatabase } from './scratch-database.ts';

const ROUNDS = 3;

/** The evidence decides a missed wake once the worker has been listening again for long enough to have looked. */
export function liveCause(server: Target) {
  return inScratchDatabase(server, async (_client, { target }) => {
    console.log(
      `\nA missed wake among three busy queues, from ${POLICY.patienceMs} ms after the worker's LISTEN to its cause`,
    );
    const fleet = await startBusyQueues(target);
    const session = new Session({ target, queue: { table: 'jobs', channels: ['jobs'] } });
    const { waits } = session.diagnosis;
    const times: number[] = [];
    try {
      await session.start();
      for (let round = 0; round < ROUNDS; round++) {
        const [id] = await fleet.strandEmails(1);
        const isNamed = () =>
          waits.incidents.some(({ code, jobs }) => code === 'missed-in-worker-gap' && jobs.includes(id));
        times.push(Math.max(0, (await timeOf(() => until(isNamed))) - POLICY.patienceMs));
        await fleet.enqueue('emails');
        await until(() => waits.timesOf(id)?.state === 'done');
      }
    } finally {
      await Promise.all([session.close(), fleet.stop()]);
    }
    printTimes('Doorbell', times, verdict('within 3 s', Math.max(...times) <= 3_000));
  });
}
