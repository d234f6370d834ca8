// The two ways in which a tapped worker begins to listen and then fails to look at the queue.
import type { Wording } from '../../../wording.ts';
import { type Found, type Outcome, PATIENCE_MS, pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { type Client, clientLabel, clientOf } from '../common.ts';
import { isAnyRunning, recentRows } from '../jobs.ts';

interface Unscanned {
  worker: Client;
  /** When its last listener's connection ended. */
  lostAt: number | null;
  listenAt: number;
  lastLookAt: number;
  /** It looked while it was about to listen. */
  lookedFirst: boolean;
}

export const noInspectionAfterReconnect: Rule<Unscanned> = {
  code: 'no-inspection-after-reconnect',
  seen: 'tap',
  check: (situation) =>
    unscanned(situation, ({ lostAt, lookedFirst }) => lostAt !== null && !lookedFirst) ??
    pass('No worker has reconnected without looking at the queue.'),
  describe: (facts, w) => ({
    summary: `${clientLabel(facts.worker, w, 'Worker')} listens again after a reconnect, but has not looked at the queue. A job committed in the gap is missed.`,
    evidence: evidenceOf(facts, w),
    remedy: 'After every reconnect, LISTEN and then drain: hints sent in the gap are gone.',
  }),
};

export const inspectedBeforeListen: Rule<Unscanned> = {
  code: 'inspected-before-listen',
  seen: 'tap',
  check: (situation) =>
    unscanned(situation, ({ lookedFirst }) => lookedFirst) ??
    pass('No worker has looked at the queue only before its LISTEN.'),
  describe: (facts, w) => ({
    summary: `${clientLabel(facts.worker, w, 'Worker')} looked at the queue before its LISTEN committed, and not after. A job committed in between is missed.`,
    evidence: evidenceOf(facts, w),
    remedy: 'Wait for LISTEN to commit, and only then drain the queue.',
  }),
};

/** A listener that has had its time to look since LISTEN committed, and has not. */
function unscanned(situation: Situation, fits: (facts: Unscanned) => boolean): Outcome | Found<Unscanned> | null {
  const blind = withoutLooks(situation);
  if (blind) return blind;
  const { workers, ledger } = situation;
  const { lastLook, unscanned: listeners } = workers.wire;
  // A queue that counts on its poll may leave jobs to it.
  const patienceMs = PATIENCE_MS + (ledger.profile?.pollMs ?? 0);
  for (const link of listeners) {
    const { listenAt, lostAt, openedAt } = link;
    if (!lastLook || listenAt === null || (workers.sampledAt ?? 0) - listenAt < patienceMs) continue;
    const lookedFirst = lastLook.sentAt >= Math.max(lostAt ?? 0, Math.min(openedAt, listenAt - PATIENCE_MS));
    const facts = { worker: clientOf(link), lostAt, listenAt, lastLookAt: lastLook.sentAt, lookedFirst };
    if (fits(facts)) return { status: 'warn', basis: 'observed', facts };
  }
  return null;
}

/** Why the absence of a look on the wire proves nothing, if that is so. */
function withoutLooks(situation: Situation): Outcome | null {
  const { workers, now, toServer } = situation;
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
  if (isAnyRunning(situation)) return unknown('A job is under way, and its worker owes no look until that ends.');
  const endedAt = toServer(
    recentRows(situation).reduce((latest, { story }) => Math.max(latest, story.endedAt ?? 0), 0),
  );
  const isFree = lastLook.claims && endedAt > lastLook.sentAt && now - endedAt >= PATIENCE_MS;
  return lastLook.rows === 0 || isFree ? null : unknown('The worker may be busy with what it last found.');
}

function evidenceOf({ worker, lostAt, listenAt, lastLookAt }: Unscanned, w: Wording): string[] {
  return [
    ...(lostAt === null ? [] : [`Its last listener's connection ended at ${w.time(lostAt)}.`]),
    `LISTEN committed on backend ${worker.pid} at ${w.time(listenAt)}.`,
    `The last read of the queue was sent ${w.duration(listenAt - lastLookAt)} before that, and none has passed the tap since.`,
  ];
}
