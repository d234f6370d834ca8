// One process of a real fleet: a worker, or the application. It says when it has loaded, is then sent its part, and
// writes what it does to standard output, a line at a time.
import { writeSync } from 'node:fs';
import type { Target } from '../../../electron/engine/connect/target.ts';
import type { ApplicationEvent, Fleet, WorkerEvent } from '../fleet.ts';

export interface Part {
  fleet: Fleet;
  /** Null for the application. */
  worker: number | null;
  direct: Target;
  /** Through PgBouncer, where the fleet has one. */
  queries: Target;
  /** The wall clock at the fleet's time 0. */
  origin: number;
}

export type Process = Part & ReturnType<typeof clockAndLog>;

function clockAndLog({ origin, worker }: Part) {
  const now = () => Date.now() - origin;
  return {
    now,
    at: (time: number, then: () => void) => void setTimeout(then, time - now()),
    // Synchronous, so that a kill loses no line.
    log: (event: WorkerEvent | ApplicationEvent) =>
      void writeSync(1, `${JSON.stringify({ at: now(), ...event, ...(worker !== null && { worker }) })}\n`),
    exit: (killed: boolean) => void (killed ? process.kill(process.pid, 'SIGKILL') : process.exit(0)),
  };
}

export function runPart(programs: Record<'worker' | 'application', (process: Process) => unknown>) {
  process.on('disconnect', () => process.exit(0));
  process.once('message', (part: Part) =>
    programs[part.worker === null ? 'application' : 'worker']({ ...part, ...clockAndLog(part) }),
  );
  process.send?.('loaded');
}
