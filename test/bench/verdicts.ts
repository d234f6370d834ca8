import { setTimeout as pause } from 'node:timers/promises';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { BUSY_JOBS, runBusyQueue } from '../support/busy-queue.ts';
import { scaled, verdict } from './figures.ts';
import { connect } from './queue.ts';
import { inScratchDatabase } from './scratch-database.ts';

const JOBS_A_SECOND = 3_000;
const SECONDS = Math.max(1, scaled(20));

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
        verdict('99%', heard >= 0.99 * jobs),
      );
    });
  }
}
