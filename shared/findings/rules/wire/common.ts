import type { Link } from '../../../workers/wire-log.ts';
import { backendLabel } from '../../../workers/worker.ts';
import { type Outcome, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { duration, moment } from '../../wording.ts';
import { PATIENCE_MS, patienceOf } from '../wake/common.ts';

export const linkLabel = (link: Link) => `Worker ${backendLabel(link)}`;

/** Why the absence of a look on the wire proves nothing, if that is so. */
export function withoutLooks({ workers, activity, now }: Situation): Outcome | null {
  const { lastLook, links } = workers.wire;
  if (!lastLook) {
    return unknown('No read of the queue has passed the tap; the worker may claim elsewhere, or through a view.');
  }
  const pids = new Set([...links.values()].map(({ pid }) => pid));
  // The tap reports a look once it is answered.
  const isAsking = ({ latest }: (typeof workers.present)[number]) =>
    pids.has(latest.pid) && (latest.state === 'active' || latest.kind === 'hidden');
  if (workers.failure !== null || workers.present.some(isAsking)) {
    return unknown('A statement of the worker may still be running.');
  }
  // The last look may be another worker's.
  if (activity.anyIsBusy) return unknown('A job is under way, and its worker owes no look until that ends.');
  const endedAt = activity.lastEndedAt;
  const isFree = lastLook.claims && endedAt > lastLook.sentAt && now - endedAt >= PATIENCE_MS;
  return lastLook.rows === 0 || isFree ? null : unknown('The worker may be busy with what it last found.');
}

export interface Unscanned {
  link: Link;
  /** It looked while it was about to listen. */
  lookedFirst: boolean;
  evidence: string[];
}

/** Listeners that have had their time to look since LISTEN committed, and have not. */
export function unscanned(situation: Situation): Unscanned[] {
  const { workers } = situation;
  const { lastLook, unscanned: listeners } = workers.wire;
  return [...listeners].flatMap((link) => {
    const { listenAt, lostAt, openedAt, pid } = link;
    const waited = (workers.sampledAt ?? 0) - (listenAt ?? 0);
    if (!lastLook || listenAt === null || waited < patienceOf(situation)) return [];
    const lookedFirst = lastLook.sentAt >= Math.max(lostAt ?? 0, Math.min(openedAt, listenAt - PATIENCE_MS));
    const evidence = [
      ...(lostAt === null ? [] : [`Its last listener's connection ended at ${moment(lostAt)}.`]),
      `LISTEN committed on backend ${pid} at ${moment(listenAt)}.`,
      `The last read of the queue was sent ${duration(listenAt - lastLook.sentAt)} before that.`,
      `No connection through the tap has read or claimed in the ${duration(waited)} since.`,
    ];
    return [{ link, lookedFirst, evidence }];
  });
}
