import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule } from '../../check.ts';
import { duration } from '../../wording.ts';
import { idsOf } from '../wake/common.ts';
import { connectionLabel, ifListenersSeen, neglected, STUCK_MS, unlisted } from './common.ts';

export const listenUncommitted: Rule = {
  code: 'listen-uncommitted',
  seen: 'snapshot',
  check(situation) {
    const blind = unlisted(situation);
    if (blind) return blind;
    const listeners = situation.workers.connected.map(currentLife);
    const open = listeners
      .filter(({ latest }) => latest.kind === 'listen' && latest.state?.startsWith('idle in'))
      .map((life) => ({ life, forMs: life.lastSeenAt - (life.latest.stateAt ?? life.lastSeenAt) }))
      .filter(({ forMs }) => forMs >= STUCK_MS);
    if (open.length === 0) return ifListenersSeen(situation, pass('No LISTEN is seen waiting for its commit.'));
    const jobs = listeners.some(({ receptive }) => receptive) ? [] : neglected(situation);
    return {
      status: jobs.length > 0 ? 'fail' : 'warn',
      basis: 'observed',
      summary:
        'A connection ran LISTEN in a transaction and has not committed. LISTEN takes effect only at the commit.',
      evidence: [
        ...open
          .slice(0, 5)
          .map(
            ({ life, forMs }) =>
              `${connectionLabel(life)} has been ${life.latest.state} for ${duration(forMs)}; its last statement was LISTEN.`,
          ),
        'Hints sent meanwhile are lost to it, unless it had committed an earlier LISTEN.',
      ],
      remedy: 'Commit the LISTEN, or turn autocommit on for that connection, and only then look for waiting jobs.',
      jobs: idsOf(jobs),
    };
  },
};
