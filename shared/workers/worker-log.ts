import type { BackendFact, WorkerMark } from '../evidence/backend.ts';
import type { EvidenceOf } from '../evidence/evidence.ts';
import type { WireEvent } from '../evidence/wire.ts';
import { Life } from './life.ts';
import { matches } from './marks.ts';
import { TappedLives } from './tapped-lives.ts';
import type { ClaimSeen, ListenPeriod, WorkerHistory } from './timeline.ts';
import { areNamesakes, type Link, WireLog } from './wire-log.ts';
import { currentLife, type Grounds, identityOf, type Worker } from './worker.ts';

const KEPT_WORKERS = 500;
const KEPT_LIVES = 200;
const KEPT_TRANSACTIONS = 1_000;

/** Folds the samples of pg_stat_activity. Most workers overwrite their LISTEN, so it remembers who was seen listening. */
export class WorkerLog {
  workers: Worker[] = [];
  marks: readonly WorkerMark[] = [];
  /** What the profile says that a worker's listener is called. */
  listenerName: string | undefined;
  /** Every backend in the last sample: this database's, and listeners elsewhere. */
  present: Life[] = [];
  /** Null before the first sample. */
  sampledAt: number | null = null;
  /** Why the last sample failed. */
  failure: string | null = null;
  /** The role has pg_read_all_stats. Without it, other roles' statements and times are hidden. */
  seesAll = false;
  /** The start of the last claim statement that any connection was seen to run. */
  lastClaim: { at: number; claimStyle: BackendFact['claimStyle'] } | null = null;
  /** For transactions caught open: from their start time to the last sample that showed them. */
  readonly openTransactions = new Map<number, { pid: number; until: number }>();
  readonly wire = new WireLog();
  readonly #tapped = new TappedLives();
  readonly #assigned = new WeakSet<Life>();
  #numbered = 0;
  #watchedFrom: number | null = null;
  readonly #claims: ClaimSeen[] = [];
  /** Connections that did nothing but heartbeat, and have gone. One that comes back the same way is likely a listener. */
  #departed: Life[] = [];

  /** Backends here whose statements this role may not see. */
  get hidden(): Life[] {
    return this.present.filter(({ latest }) => latest.here && latest.kind === 'hidden');
  }

  /** The workers that are connected now. */
  get connected(): Worker[] {
    return this.workers.filter((worker) => currentLife(worker).goneAt === null);
  }

  /** No connected worker listens outside the tap, so the wire speaks for them all. */
  get allTapped(): boolean {
    return this.connected.every(({ grounds }) => grounds === 'tap');
  }

  /** Null before the first sample. */
  get history(): WorkerHistory | null {
    if (this.#watchedFrom === null) return null;
    const dedicated = new Set(this.workers.filter((w) => !currentLife(w).seenAtWork).map(({ identity }) => identity));
    const mayListen = (life: Life) => this.#isStranger(life) && !dedicated.has(identityOf(life.latest));
    return {
      watchedFrom: this.#watchedFrom,
      seesAll: this.hidden.length === 0,
      workers: this.workers.map((worker) => {
        const { name, role, pid } = currentLife(worker).latest;
        const tapped = worker.grounds === 'tap';
        return { number: worker.number, name, role, pid, tapped, queues: [], periods: worker.lives.map(periodOf) };
      }),
      possibleListeners: this.present.filter((life) => life.seenAtWork && mayListen(life)).map(periodOf),
      claims: this.#claims,
    };
  }

  mark(marks: readonly WorkerMark[], channels: readonly string[]): void {
    this.marks = marks;
    this.#dismiss((worker) => !this.#isMarked(currentLife(worker)));
    this.#recognise(channels);
  }

  /** `offset` is Doorbell's clock less the server's. */
  witness(events: readonly WireEvent[], channels: readonly string[], offset: number): void {
    for (const event of events) {
      const turned = this.wire.apply(event, channels, offset);
      const opened = event.kind === 'opened' && this.wire.links.get(event.link);
      if (opened) this.#tapped.note(opened);
      if (event.kind === 'look' && event.claims)
        this.#noteClaim({ at: event.sentAt - offset, worker: null, rows: event.rows, blocked: false });
      if (turned) this.#turn(turned, event.at - offset);
    }
  }

  sample({ backends, serverTime, seesAll }: EvidenceOf<'backends'>, channels: readonly string[]): void {
    this.#watchedFrom ??= serverTime;
    for (const link of this.wire.catchUp(channels)) this.#turn(link, link.subscribedAt);
    const earlier = new Map(this.present.filter(({ tapped }) => !tapped).map((life) => [life.latest.pid, life]));
    this.present = backends.map((backend) => {
      this.#noteWork(backend, serverTime);
      const life = this.#tapped.listenerWith(backend.pid) ?? earlier.get(backend.pid);
      const isSame = life?.latest.startedAt === backend.startedAt && !hasUnsubscribed(life, backend, channels);
      if (!life || !(isSame || life.tapped)) return new Life(backend, serverTime, this.sampledAt);
      earlier.delete(backend.pid);
      life.see(backend, serverTime);
      return life;
    });
    for (const life of earlier.values()) life.goneAt = serverTime;
    const idlers = [...earlier.values()].filter((life) => onlyBeats(life) && this.#isStranger(life));
    this.#tapped.sampled(backends, serverTime);
    this.#departed = [...this.#departed, ...idlers].slice(-KEPT_LIVES);
    Object.assign(this, { sampledAt: serverTime, seesAll, failure: null });
    this.#recognise(channels);
  }

  #turn(link: Link, at: number): void {
    const life = this.#tapped.turn(link, at);
    if (life) this.#assign(life, 'tap');
  }

  #noteWork({ here, kind, pid, statementAt, transactionAt, claimStyle, waitEvent }: BackendFact, at: number): void {
    if (!here) return;
    const isNew = !this.#claims.slice(-KEPT_LIVES).some((claim) => claim.at === statementAt);
    if (kind === 'claim' && statementAt !== null && isNew && !this.#tapped.covers(pid)) {
      const blocked = waitEvent === 'transactionid' || waitEvent === 'tuple';
      this.#noteClaim({ at: statementAt, worker: null, rows: null, blocked });
    }
    if (kind === 'claim' && statementAt !== null && statementAt > (this.lastClaim?.at ?? 0)) {
      this.lastClaim = { at: statementAt, claimStyle };
    }
    if (transactionAt !== null) this.openTransactions.set(transactionAt, { pid, until: at });
    for (const start of this.openTransactions.keys()) {
      if (this.openTransactions.size <= KEPT_TRANSACTIONS) break;
      this.openTransactions.delete(start);
    }
  }

  #noteClaim(claim: ClaimSeen): void {
    this.#claims.splice(this.#claims.findLastIndex(({ at }) => at <= claim.at) + 1, 0, claim);
    if (this.#claims.length > 2 * KEPT_TRANSACTIONS) this.#claims.splice(0, KEPT_TRANSACTIONS);
  }

  #isStranger(life: Life): boolean {
    return life.latest.here && !this.#assigned.has(life) && !this.#tapped.covers(life.latest.pid);
  }

  #recognise(channels: readonly string[]): void {
    const strangers = () => this.present.filter((life) => this.#isStranger(life));
    const listens = (life: Life) =>
      channels.some((channel) => life.channels.has(channel)) || (life.channels.size > 0 && this.#isMarked(life));
    for (const worker of this.workers)
      if (worker.grounds !== 'tap' && listens(currentLife(worker))) worker.grounds = 'listen';
    for (const life of strangers()) {
      if (listens(life)) this.#assign(life, 'listen');
      else if (onlyBeats(life)) this.#succeed(life);
    }
    if (this.marks.length > 0 || this.listenerName) this.#applyMarks(strangers());
  }

  #succeed(life: Life): void {
    const vacancy = this.#vacancyFor(life, (old) => old.heartbeats > 0);
    const identity = identityOf(life.latest);
    const old = this.#departed.findLast(
      (gone) => identityOf(gone.latest) === identity && gone.lastSeenAt <= life.listenAt,
    );
    if (vacancy) this.#assign(life, vacancy.grounds === 'heartbeat' ? 'heartbeat' : 'successor');
    else if (old) {
      this.#departed = this.#departed.filter((gone) => gone !== old);
      for (const each of [old, life]) this.#assign(each, 'heartbeat');
    }
  }

  /** A mark fits a worker's pool as well as its listener, so among namesakes only the likeliest listeners count. */
  #applyMarks(strangers: readonly Life[]): void {
    const marked = strangers.filter((life) => this.#isMarked(life) && life.latest.kind !== 'unlisten');
    const best = new Map<string, number>();
    const note = (identity: string, rank: number) => best.set(identity, Math.max(rank, best.get(identity) ?? 0));
    for (const life of marked) note(identityOf(life.latest), likeness(life));
    for (const { identity, grounds, lives } of this.workers) {
      note(identity, grounds === 'marked' ? Math.max(...lives.map(likeness)) : Number.POSITIVE_INFINITY);
    }
    const counts = (life: Life) =>
      likeness(life) >= (best.get(identityOf(life.latest)) ?? 0) ||
      this.marks.some(({ value }) => value === String(life.latest.pid));
    this.#dismiss((worker) => !worker.lives.some(counts));
    for (const life of marked.filter(counts)) this.#assign(life, 'marked');
  }

  #dismiss(isUnwanted: (worker: Worker) => boolean): void {
    const unwanted = this.workers.filter((worker) => worker.grounds === 'marked' && isUnwanted(worker));
    for (const worker of unwanted) this.#assigned.delete(currentLife(worker));
    this.workers = this.workers.filter((worker) => !unwanted.includes(worker));
  }

  #isMarked({ latest }: Life): boolean {
    const implied = this.listenerName !== undefined && matches({ by: 'name', value: this.listenerName }, latest);
    return implied || this.marks.some((mark) => matches(mark, latest));
  }

  /** The namesake that left most recently, before this one came. */
  #vacancyFor(life: Life, fits: (old: Life) => boolean = () => true): Worker | undefined {
    const identity = identityOf(life.latest);
    const vacant = this.workers.filter((worker) => {
      const old = currentLife(worker);
      // A server sees the tap's address in place of the worker's.
      const isSame = life.tapped || old.tapped ? areNamesakes(life.latest, old.latest) : worker.identity === identity;
      return isSame && old.goneAt !== null && old.lastSeenAt <= life.listenAt && fits(old);
    });
    return vacant.sort((a, b) => currentLife(b).lastSeenAt - currentLife(a).lastSeenAt)[0];
  }

  #assign(life: Life, grounds: Grounds): void {
    this.#assigned.add(life);
    const worker = this.#vacancyFor(life);
    if (worker) {
      Object.assign(worker, { grounds, identity: identityOf(life.latest) });
      if (worker.lives.push(life) > KEPT_LIVES) worker.lives.shift();
      return;
    }
    this.workers.push({ number: ++this.#numbered, identity: identityOf(life.latest), lives: [life], grounds });
    const departed = this.workers.findIndex((other) => currentLife(other).goneAt !== null);
    if (this.workers.length > KEPT_WORKERS && departed >= 0) this.workers.splice(departed, 1);
  }
}

function hasUnsubscribed(life: Life, { kind, channels: dropped }: BackendFact, channels: readonly string[]): boolean {
  const ours = dropped.length === 0 || dropped.some((channel) => channels.includes(channel));
  return kind === 'unlisten' && ours && life.channels.size > 0;
}

/** How much a connection looks like a listener, when its LISTEN was never seen. */
function likeness({ heartbeats, seenAtWork }: Life): number {
  if (seenAtWork) return 0;
  return heartbeats > 0 ? 2 : 1;
}

function onlyBeats({ heartbeats, seenAtWork, latest, channels }: Life): boolean {
  return heartbeats >= 2 && !seenAtWork && latest.here && channels.size === 0;
}

function periodOf({ latest, listenAt, lastSeenAt, goneAt, channels }: Life): ListenPeriod {
  const ended = goneAt === null ? null : lastSeenAt;
  return { pid: latest.pid, from: listenAt || null, lastSeenAt: ended, goneAt, channels: [...channels] };
}
