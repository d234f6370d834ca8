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
const AFTER_HINT_MS = 50;
const AFTER_LISTEN_MS = 150;
const LOOKS_IN_A_DRAIN = 50;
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
  const looks = new LooksAroundListen(worker, workers, log);
  const { listener, candidates } = looks;
  const busyAt = worker.rescan?.busyAt ?? 0;
  const hadTime = now - listener.listenAt >= RESCAN_MS + jobs.pollMs;
  if (looks.visible.length === 0 || !log.hasLooksSince(listener.listenAt))
    return { ...startRescan(), outcome: hadTime ? 'unknown' : 'pending', busyAt };

  // A worker that counts on its poll may look whenever it likes.
  const own = candidates.find((look) => jobs.pollMs > 0 || looks.mayBeRescan(look));
  const found = {
    lookedAt: (own ?? candidates.find((look) => !looks.followsOthersListen(look)))?.at ?? null,
    lookedBeforeAt: looks.ownLookBefore()?.at ?? null,
    certain: looks.since.length === 0,
    busyAt: looks.mayBeBusy(jobs, now) ? now : busyAt,
  };
  if (own && (own.backend === listener || looks.since.length > looks.othersAwaiting(own)))
    return { ...found, outcome: 'looked', settled: true };
  // Doorbell held it up, so what it did in that time says nothing of its code.
  if (log.wasPausedSince(listener.listenAt + AFTER_HINT_MS)) return { ...found, outcome: 'unknown', settled: true };
  if (!hadTime || now - found.busyAt < RESCAN_MS) return { ...found, outcome: 'pending', settled: false };
  return { ...found, outcome: own ? 'one-of' : found.lookedAt === null ? 'none' : 'on-hint', settled: true };
}

/** The looks before and after one worker's latest LISTEN. */
class LooksAroundListen {
  readonly listener: TappedBackend;
  /** Those that its process may have sent, and of them those since the LISTEN. */
  readonly visible: Look[];
  readonly since: Look[];
  readonly #worker: Worker;
  readonly #others: BackendHistory[];
  readonly #log: ConnectionLog;

  constructor(worker: Worker, workers: readonly Worker[], log: ConnectionLog) {
    this.#worker = worker;
    this.#log = log;
    this.#others = workers.filter((other) => other !== worker).map(currentListener);
    this.listener = currentListener(worker) as TappedBackend;
    const backends = [...new Set(log.looks.map(({ backend }) => backend))];
    const own = new Set(backends.filter((backend) => mayShareProcess(backend, this.listener, this.#others)));
    this.visible = log.looks.filter(({ backend }) => own.has(backend));
    this.since = this.visible.filter((look) => this.#isAfter(look));
  }

  /** Its queues are only inferred, so they do not rule out a look that comes at once and has no other cause. */
  get candidates(): Look[] {
    return this.since.filter((look) => this.#mayServe(look.queues) || (this.#isEarly(look) && !this.#hasCause(look)));
  }

  mayBeRescan(look: Look): boolean {
    return this.#isEarly(look) || !(this.#hasCause(look) || this.followsOthersListen(look));
  }

  followsOthersListen({ at }: Look): boolean {
    return this.#others.some(({ listenAt }) => at >= listenAt && at - listenAt <= AFTER_LISTEN_MS);
  }

  /** How many other workers like it had just listened, so that this look may be their rescan instead. */
  othersAwaiting(look: Look): number {
    const { listener, visible } = this;
    return this.#others.filter((other) => {
      const isAlike = other.tap?.lastLook === null && sameClient(other, listener) && sameChannels(other, listener);
      const isRecent = other.listenAt <= look.at && look.at - other.listenAt <= REACTION_MS;
      return isAlike && isRecent && !visible.some(({ at }) => at >= other.listenAt && at < look.at);
    }).length;
  }

  /** A look as it was about to listen. Beside other workers, only one that none of them accounts for. */
  ownLookBefore(): Look | undefined {
    const { listener } = this;
    const lostAt = this.#worker.listeners.at(-2)?.goneAt ?? 0;
    const startedAt = Math.max(lostAt, Math.min(listener.tap.openedAt, listener.listenAt - RESCAN_MS));
    const look = this.visible.findLast((each) => !this.#isAfter(each) && this.#mayServe(each.queues));
    if (!look || look.at < startedAt) return undefined;
    const isAlone = this.#others.every(({ goneAt }) => goneAt !== null);
    const isFromNewPool = (look.backend.connectedAt ?? 0) >= startedAt;
    const isUnprompted = !this.#followsHint(look) && !this.followsOthersListen(look);
    return look.backend === listener || isAlone || (isFromNewPool && isUnprompted) ? look : undefined;
  }

  /** A worker owes no look while it has a job from before its LISTEN, or while a look of its is unanswered. */
  mayBeBusy({ running, lastEndedAt }: JobActivity, now: number): boolean {
    const { listenAt } = this.listener;
    const mayBeItsJob = ({ queue, since }: JobActivity['running'][number]) =>
      since <= listenAt + REACTION_MS && this.#mayServe(queue ? [queue] : []);
    const gaveUnendedJob = (look: Look | null) =>
      look?.rows &&
      look.at > Math.max(lastEndedAt, now - UNSEEN_JOB_MS) &&
      !this.#isAfter(look) &&
      this.#mayServe(look.queues);
    // A sample shows a running statement too, which is all that an older recording has.
    const awaitsAnswer = ({ goneAt, tap, latest: { state, statementAt } }: TappedBackend) =>
      goneAt === null && (tap.awaitsAnswer || (state === 'active' && (statementAt ?? 0) <= listenAt + RESCAN_MS));
    return (
      running.some(mayBeItsJob) ||
      [...this.#log.tapped.values(), ...this.#log.closed]
        .filter((backend) => awaitsAnswer(backend) || gaveUnendedJob(backend.tap.lastLook))
        .some((backend) => mayShareProcess(backend, this.listener, this.#others))
    );
  }

  #mayServe(queues: readonly string[]): boolean {
    const { askedFor } = this.#worker;
    return askedFor.size === 0 || queues.length === 0 || queues.some((queue) => askedFor.has(queue));
  }

  #isAfter({ number, at }: Look): boolean {
    const { tap, listenAt } = this.listener;
    return number > (tap.listening?.afterLook ?? 0) && at >= listenAt;
  }

  #isEarly({ at }: Look): boolean {
    return at - this.listener.listenAt <= REACTION_MS;
  }

  /** It answers a hint, or goes on draining after a claim that found a job. */
  #hasCause(look: Look): boolean {
    if (this.#followsHint(look)) return true;
    const place = this.since.indexOf(look);
    const earlier = this.since
      .slice(Math.max(0, place - LOOKS_IN_A_DRAIN), place)
      .filter(({ queues }) => queues.join() === look.queues.join());
    return Boolean(earlier.at(-1)?.rows || earlier.findLast(({ backend }) => backend === look.backend)?.rows);
  }

  #followsHint({ at, backend }: Look): boolean {
    const hintAt = this.#log.hints.findLast((hint) => hint.at <= at)?.at ?? 0;
    const connectedAt = backend.connectedAt ?? 0;
    // A pool that was already connecting had something else to send.
    return at - hintAt <= AFTER_HINT_MS && !(connectedAt >= this.listener.listenAt && connectedAt < hintAt);
  }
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
