import { areNamesakes, type Link } from '../../../workers/wire-log.ts';
import { PATIENCE_MS, pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { type Client, clientLabel, clientOf } from '../common.ts';
import { channelList } from '../listener/channels.ts';

/** A connection that opens later than this after a listener's end is taken for another program's. */
const RECONNECT_MS = 60_000;

interface Facts {
  worker: Client;
  openedAt: number;
  old: { pid: number; channels: string[]; lostAt: number };
}

export const noListenAfterReconnect: Rule<Facts> = {
  code: 'no-listen-after-reconnect',
  seen: 'tap',
  check(situation) {
    const { wire, sampledAt } = situation.workers;
    const age = ({ openedAt }: Link) => (sampledAt ?? 0) - openedAt;
    let answer = pass('No worker has reconnected without a LISTEN.');
    for (const old of wire.lost.toReversed()) {
      const lostAt = old.closedAt ?? 0;
      const newer = [...wire.links.values()].filter((link) => areNamesakes(link, old) && link.openedAt >= lostAt);
      if (newer.some(({ sentListen }) => sentListen)) continue;
      const heir = newer.find((link) => age(link) >= PATIENCE_MS && takesThePlace(link, old, situation));
      if (!heir || heir.openedAt - lostAt > RECONNECT_MS) continue;
      if (mayBeAnothers(newer, old, situation)) {
        answer = unknown("A new connection has sent no LISTEN, but it may be a pool's or another worker's.");
        continue;
      }
      const facts = {
        worker: clientOf(heir),
        openedAt: heir.openedAt,
        old: { pid: old.pid, channels: [...old.channels], lostAt },
      };
      return { status: 'warn', basis: 'observed', facts };
    }
    return answer;
  },
  describe: ({ worker, openedAt, old }, w) => ({
    summary: `${clientLabel(worker, w, 'Worker')} connected again after losing its listener, and has sent no LISTEN. No hint reaches it.`,
    evidence: [
      `Backend ${old.pid} listened on ${channelList(old.channels, w)} until its connection ended at ${w.time(old.lostAt)}.`,
      `Backend ${worker.pid} has the same name and role, is used in the same way, and has been open since ${w.time(openedAt)}.`,
    ],
    remedy: 'Send LISTEN on every new connection: a subscription ends with its session.',
  }),
};

/** A namesake still listens, as after a rolling restart; or no more have come than its pool lost at that time. */
function mayBeAnothers(newer: readonly Link[], old: Link, { workers: { wire } }: Situation): boolean {
  if ([...wire.links.values()].some((link) => areNamesakes(link, old) && link.listenAt !== null)) return true;
  const lostAt = old.closedAt ?? 0;
  const pool = wire.ended.filter(
    (link) => areNamesakes(link, old) && link.openedAt < lostAt && (link.closedAt ?? 0) >= lostAt - PATIENCE_MS,
  );
  return newer.length <= pool.length;
}

/** While a listener waits to reconnect, its pool may open a connection too, and that one owes no LISTEN. */
function takesThePlace(link: Link, old: Link, { workers }: Situation): boolean {
  // It may work off its backlog first.
  if (old.looks) return link.drainedAt !== null && (workers.sampledAt ?? 0) - link.drainedAt >= PATIENCE_MS;
  const backend = workers.present.find(({ latest }) => latest.pid === link.pid)?.latest;
  return !link.looks && (backend?.kind === 'heartbeat' || (backend?.kind === 'other' && backend.statementAt === null));
}
