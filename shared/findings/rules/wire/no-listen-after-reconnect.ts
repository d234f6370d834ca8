import { areNamesakes, type Link } from '../../../workers/wire-log.ts';
import { pass, type Rule } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { duration, moment } from '../../wording.ts';
import { PATIENCE_MS } from '../wake/common.ts';
import { linkLabel } from './common.ts';

export const noListenAfterReconnect: Rule = {
  code: 'no-listen-after-reconnect',
  seen: 'tap',
  check(situation) {
    const { wire, sampledAt } = situation.workers;
    const age = ({ openedAt }: Link) => (sampledAt ?? 0) - openedAt;
    for (const old of wire.lost.toReversed()) {
      const lostAt = old.closedAt ?? 0;
      const newer = [...wire.links.values()].filter((link) => areNamesakes(link, old) && link.openedAt >= lostAt);
      if (newer.some(({ sentListen }) => sentListen)) continue;
      const heir = newer.find((link) => age(link) >= PATIENCE_MS && takesThePlace(link, old, situation));
      if (!heir) continue;
      return {
        status: 'warn',
        basis: 'observed',
        summary: `${linkLabel(heir)} connected again after losing its listener, and has sent no LISTEN. No hint reaches it.`,
        evidence: [
          `Backend ${old.pid} listened on ${old.channels.join(', ')} until its connection ended at ${moment(lostAt)}.`,
          `Backend ${heir.pid} has the same name and role, is used in the same way, and has been open for ${duration(age(heir))}.`,
        ],
        remedy: 'Send LISTEN on every new connection: a subscription ends with its session.',
        jobs: [],
      };
    }
    return pass('No worker has reconnected without a LISTEN.');
  },
};

/** While a listener waits to reconnect, its pool may open a connection too, and that one owes no LISTEN. */
function takesThePlace(link: Link, old: Link, { workers }: Situation): boolean {
  if (old.looks) return link.looks;
  const backend = workers.present.find(({ latest }) => latest.pid === link.pid)?.latest;
  return !link.looks && (backend?.kind === 'heartbeat' || (backend?.kind === 'other' && backend.statementAt === null));
}
