// The server cannot tell a listener behind a dead network from an idle one. Only its heartbeat can.
import type { Life } from '../../../workers/life.ts';
import { currentLife, type Worker } from '../../../workers/worker.ts';
import { type Outcome, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { PATIENCE_MS } from './common.ts';

const OVERDUE_BEATS = 1.5;

export const MAY_BE_CUT_OFF: Outcome = unknown(
  "Jobs are waiting, but the workers' heartbeats have not been seen since, so they may be cut off from the server.",
);

/** Every listener keeps a heartbeat, and none has shown by it that it could have claimed after this time. */
export function awaitsHeartbeat({ workers }: Situation, since: number): boolean {
  return workers.connected.every(
    (worker) => beatOf(worker) !== null && lastHeardOf(currentLife(worker)) < since + PATIENCE_MS / 2,
  );
}

export function hasMissedHeartbeat(worker: Worker): boolean {
  const life = currentLife(worker);
  return life.lastSeenAt - lastHeardOf(life) > OVERDUE_BEATS * (beatOf(worker) ?? Number.POSITIVE_INFINITY);
}

/** The time between its heartbeats, at most: samples miss some. The tap needs none, as it sees what is delivered. */
function beatOf({ lives, grounds }: Worker): number | null {
  const beats = lives
    .filter(({ heartbeats }) => heartbeats >= 2)
    .map((life) => (lastHeardOf(life) - life.listenAt) / (life.heartbeats - 1));
  return beats.length > 0 && grounds !== 'tap' ? Math.min(...beats) : null;
}

function lastHeardOf({ latest, lastSeenAt }: Life): number {
  return latest.statementAt ?? lastSeenAt;
}
