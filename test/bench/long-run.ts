// A recording of a busy fleet, long enough to fill the ledger: its memory must then stop growing.

import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Recorder } from '../../electron/engine/recording/recorder.ts';
import { replayInto } from '../../electron/engine/recording/replay.ts';
import { Session } from '../../electron/engine/session/session.ts';
import { SessionState } from '../../shared/diagnosis/session-state.ts';
import { startBusyQueues } from '../support/busy-queues.ts';
import { connect, inScratchDatabase } from './database.ts';
import { report } from './figures.ts';
import { megabytesInUse } from './footprint.ts';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 30);
const READINGS = 15;
/** At 300 jobs a second, the last of the ledger's limits, on the ids of dropped rows, is reached in 17 minutes. */
const BATCH = { jobs: 150, everyMs: 500 };
const ENQUEUE = `DO $$ BEGIN FOR job IN 1..${BATCH.jobs} LOOP
  INSERT INTO jobs (queue, task, tenant) VALUES ('events', 'track', 'acme'); COMMIT; END LOOP; END $$`;
const WORK = `UPDATE jobs SET status = 'done', attempts = 1, started_at = now(), finished_at = clock_timestamp()
  WHERE status = 'pending' AND queue = 'events'`;

export function longRun(server: Target) {
  return inScratchDatabase(server, async (producer, { target }) => {
    console.log(`\nRecording a busy fleet for ${MINUTES} minutes, with a missed wake between readings`);
    const fleet = await startBusyQueues(target);
    const worker = await connect(target);
    await worker.query('LISTEN jobs');
    const folder = await mkdtemp(join(tmpdir(), 'doorbell-bench-'));
    const path = join(folder, 'long.jsonl.gz');
    const session = new Session({
      target,
      queue: { table: 'jobs', channels: ['jobs'] },
    });
    new Recorder(session, { path, values: false });
    let running = true;
    const traffic = (async () => {
      while (running) await Promise.all([producer.query(ENQUEUE).then(() => worker.query(WORK)), pause(BATCH.everyMs)]);
    })();
    try {
      await session.start();
      const began = performance.now();
      const readings: number[] = [];
      for (let reading = 1; reading <= READINGS; reading++) {
        const dueAt = began + (reading * MINUTES * 60_000) / READINGS;
        if (dueAt - performance.now() > 30_000) {
          await fleet.strandEmails(2);
          await pause(10_000);
          await fleet.enqueue('emails');
        }
        await pause(dueAt - performance.now());
        readings.push(megabytesInUse());
        const { rows, hints } = session.ledger.totals;
        console.log(
          `  ${((performance.now() - began) / 60_000).toFixed(1).padStart(5)} min ${readings.at(-1).toFixed(1).padStart(7)} MB in use;`,
          `${rows} rows, ${hints} hints, ${session.diagnosis.waits.incidents.length} incidents;`,
          `${((await stat(path)).size / 1e6).toFixed(1)} MB recorded`,
        );
      }
      await session.close();
      // Rows are dropped a tenth at a time, so single readings swing.
      const [baseline, own] = [readings.slice(-7, -4), readings.slice(-3)].map((some) => Math.max(...some));
      report('Memory, 300 jobs/s: minutes 26–30; 18–22', { own, baseline, unit: ' MB', most: 1.05 });
      const replayed = new SessionState();
      await replayInto(replayed, path);
      const [live, again] = [session.ledger.totals, replayed.ledger.totals];
      if (live.rows !== again.rows || live.hints !== again.hints) throw new Error('The replay has other totals.');
      console.log(`  replayed: ${again.rows} rows, ${again.hints} hints`);
    } finally {
      running = false;
      await traffic;
      await Promise.all([session.close(), fleet.stop(), worker.end()]);
      await rm(folder, { recursive: true });
    }
  });
}
