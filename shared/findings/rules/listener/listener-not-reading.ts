import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { duration } from '../../wording.ts';
import { connectionLabel, ifListenersSeen, STUCK_MS, unlisted } from './common.ts';

/** A worker that reads may still fall behind a burst for a moment. */
const WORTH_RAISING_MS = 3_000;

export const listenerNotReading: Rule = {
  code: 'listener-not-reading',
  seen: 'snapshot',
  check(situation) {
    const blind = unlisted(situation);
    if (blind) return blind;
    const { present, connected } = situation.workers;
    const blocked = present
      .filter(({ latest }) => latest.here && latest.state === 'idle' && latest.waitEvent === 'ClientWrite')
      .map((life) => ({ life, forMs: life.lastSeenAt - life.unchangedSince }));
    const stuck = blocked.filter(({ forMs }) => forMs >= STUCK_MS);
    if (stuck.length === 0) {
      if (blocked.length > 0)
        return unknown('The server is waiting to write to a connection, but has not been seen to for long.');
      return ifListenersSeen(
        situation,
        pass(
          "The server is not waiting to write to a listener. A socket's buffers can hide megabytes of unread hints.",
          'inferred',
        ),
      );
    }
    const listeners = connected.map(currentLife);
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: !stuck.some(({ life, forMs }) => forMs >= WORTH_RAISING_MS && listeners.includes(life)),
      summary: 'A connection is not reading what the server sends it. Its hints pile up, and it can hold back VACUUM.',
      evidence: stuck.slice(0, 5).map(({ life, forMs }) => {
        const known = life.channels.size > 0 ? 'it was seen listening' : 'its LISTEN was not seen';
        return `${connectionLabel(life)} was idle in ClientWrite on every sample for ${duration(forMs)}; ${known}.`;
      }),
      remedy:
        'Keep reading the socket, and move slow work off that loop. Ending the backend frees the queue; the worker must then reconnect and drain.',
      jobs: [],
    };
  },
};
