// Did a worker look for jobs after its LISTEN? The wire does not tie a listener to its pool, so a look counts for every
// worker that may have sent it. On a busy table, what is left to go by is each look's queue and what came just before it.
import { type BackendHistory, type Look, sameChannels, sameClient, type TappedBackend } from './backend-history.ts';
import type { ConnectionLog } from './connection-log.ts';
import { currentListener, type Rescan, type Worker } from './worker.ts';

/** How long a worker has to look, after its LISTEN or after its job. */
export const RESCAN_MS = 2_000;
/** A look this soon after a hint, a LISTEN or the previous job may be the answer to it. */
export const REACTION_MS = 400;
/** A look this soon after a hint or a LISTEN is taken for the answer to it. */
const PROMPT_MS = 150;
/** A job that leaves no row as it is claimed shows no end, so it is taken to run this long. */
const UNSEEN_JOB_MS = 30_000;

/** What the table shows of the workers' jobs. */
export interface JobActivity {
  running: readonly { queue: string | undefined; since: number }[];
  /** When a job was last seen to end. Zero if none was. */
  lastEndedAt: number;
  /** How long a healthy worker may leave a job to its poll. */
  pollMs: number;
}

export function startRescan(): Rescan {
  return { outcome: 'pending', lookedAt: null, lookedBeforeAt: null, certain: true, busyAt: 0, settled: false };
}

/** `workers` are all that are known, and `now` is the time of the last sample. */
export function judgeRescan(
  worker: Worker,
  workers: readonly Worker[],
  log: ConnectionLog,
  jobs: JobActivity,
  now: number,
): Rescan {
  const listener = currentListener(worker) as TappedBackend;
  const { listenAt } = listener;
  const others = workers.filter((other) => other !== worker).map(currentListener);
  const mayBeIts = (backend: BackendHistory) => mayShareProcess(backend, listener, others);
  const mayServe = (queues: readonly string[]) =>
    worker.askedFor.size === 0 || queues.length === 0 || queues.some((queue) => worker.askedFor.has(queue));
  const afterHint = ({ at, backend }: Look) => {
    const hintAt = log.hints.findLast((hint) => hint.at <= at)?.at ?? 0;
    // A pool that was already connecting had something else to send.
    const wasConnecting = (backend.connectedAt ?? 0) >= listenAt && (backend.connectedAt ?? 0) < hintAt;
    return at - hintAt <= PROMPT_MS && !wasConnecting;
  };
  const isEarly = ({ at }: Look) => at - listenAt <= REACTION_MS;

  const visible = log.looks.filter(({ backend }) => mayBeIts(backend));
  const isAfter = ({ number, at }: Look) => number > (listener.tap.listening?.afterLook ?? 0) && at >= listenAt;
  const since = visible.filter(isAfter);
  const followsJob = (look: Look) => {
    const earlier = since.slice(0, since.indexOf(look)).filter(({ queues }) => queues.join() === look.queues.join());
    return Boolean(earlier.at(-1)?.rows || earlier.findLast(({ backend }) => backend === look.backend)?.rows);
  };
  const afterOthersListen = ({ at }: Look) =>
    others.some((other) => at >= other.listenAt && at - other.listenAt <= PROMPT_MS);
  const isExplained = (look: Look) => afterHint(look) || followsJob(look);
  // Its queues are only inferred, so they do not rule out a look that comes at once and has no other cause.
  const candidates = since.filter((look) => mayServe(look.queues) || (isEarly(look) && !isExplained(look)));
  const own = candidates.find(
    (look) => isEarly(look) || jobs.pollMs > 0 || !(isExplained(look) || afterOthersListen(look)),
  );

  const lostAt = worker.listeners.at(-2)?.goneAt ?? 0;
  const startedAt = Math.max(lostAt, Math.min(listener.tap.openedAt, listenAt - RESCAN_MS));
  const before = visible.findLast((look) => !isAfter(look) && mayServe(look.queues));
  const isAlone = others.every(({ goneAt }) => goneAt !== null);
  const lookedBefore =
    before &&
    before.at >= startedAt &&
    (before.backend === listener ||
      isAlone ||
      (!afterHint(before) &&
        !afterOthersListen(before) &&
        before.backend.connectedAt !== null &&
        before.backend.connectedAt >= startedAt));
  const found = {
    lookedAt: (own ?? candidates.find((look) => !afterOthersListen(look)))?.at ?? null,
    lookedBeforeAt: lookedBefore ? before.at : null,
    certain: since.length === 0,
    busyAt: worker.rescan?.busyAt ?? 0,
  };
  const hadTime = now - listenAt >= RESCAN_MS + jobs.pollMs;

  if (own) {
    const rivals = others.filter(
      (other) =>
        other.tap &&
        sameClient(other, listener) &&
        sameChannels(other, listener) &&
        !other.tap.lastLook &&
        other.listenAt <= own.at &&
        !visible.some(({ at }) => at >= other.listenAt && at < own.at) &&
        own.at - other.listenAt <= REACTION_MS,
    );
    if (own.backend === listener || since.length > rivals.length) return { ...found, outcome: 'looked', settled: true };
    found.certain = false;
  }
  if (visible.length === 0) return { ...found, outcome: hadTime ? 'unknown' : 'pending', settled: false };

  const links = [...log.tapped.values(), ...log.closed].filter(mayBeIts);
  const isBusy =
    jobs.running.some(({ queue, since }) => since <= listenAt + REACTION_MS && mayServe(queue ? [queue] : [])) ||
    links.some(({ goneAt, tap: { awaitsAnswer, lastLook }, latest }) => {
      const holdsJob =
        lastLook?.rows && lastLook.at > Math.max(jobs.lastEndedAt, now - UNSEEN_JOB_MS) && !isAfter(lastLook);
      // A sample shows a running statement too, which is all that an older recording has.
      const isAsking = awaitsAnswer || (latest.state === 'active' && (latest.statementAt ?? 0) <= listenAt + RESCAN_MS);
      return (goneAt === null && isAsking) || (holdsJob && mayServe(lastLook.queues));
    });
  if (isBusy) found.busyAt = now;
  if (!hadTime || now - found.busyAt < RESCAN_MS) return { ...found, outcome: 'pending', settled: false };
  return { ...found, outcome: own ? 'one-of' : found.lookedAt === null ? 'none' : 'on-hint', settled: true };
}

/** False for another worker's own listener, and for a pool that bears another worker's name. */
function mayShareProcess(
  backend: BackendHistory,
  listener: BackendHistory,
  others: readonly BackendHistory[],
): boolean {
  if (!backend.tap || (backend !== listener && others.includes(backend))) return false;
  return (
    sameClient(backend, listener) || backend.tap.name === '' || !others.some((other) => sameClient(other, backend))
  );
}
