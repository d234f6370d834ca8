import { setTimeout as sleep } from 'node:timers/promises';
import type { WireEvent } from '../../../shared/evidence/wire.ts';
import { type Outcome, pass, unknown } from '../../../shared/findings/check.ts';
import { duration } from '../../../shared/findings/wording.ts';
import { type Statement, touchesTable } from '../../../shared/workers/statement.ts';
import type { Hold, Message } from '../tap/holds.ts';
import type { Tap } from '../tap/tap.ts';
import { looksOf, type Moment, REACTION_MS } from './cause.ts';
import { Child } from './child.ts';
import type { Jobs } from './jobs.ts';

const CHECK_MS = 20;
export const QUIET_MS = REACTION_MS + 200;

export interface Ground {
  tap: Tap;
  jobs: Jobs;
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  deadlineMs: number;
  heartbeatMs: number;
  startupMs: number;
  signal: AbortSignal;
  /** The worker's last life brought no LISTEN, so the next is not waited for as long. */
  isDeaf: boolean;
}

/** Ends a drill early, with its result. */
export class Verdict extends Error {
  readonly outcome: Outcome;
  constructor(outcome: Outcome) {
    super(outcome.summary);
    this.outcome = outcome;
  }
}

export function failure(summary: string, evidence: string[] = []): Outcome {
  return { ...pass(summary), status: 'fail', evidence };
}

export function unstaged(why: string): Verdict {
  return new Verdict(unknown(`The fault could not be staged: ${why}.`));
}

/** Something that the relay keeps back. `reached` is false if nothing was caught in time. */
export interface Held {
  reached(): Promise<boolean>;
  release(): void;
}

/** Its answer will not show for certain whether it claimed. */
function mayClaimUnseen(statement: Statement): boolean {
  if (!touchesTable(statement)) return statement.kind === 'unclear';
  return statement.kind === 'call' || statement.kind === 'lock' || (statement.kind === 'claim' && statement.counts);
}

/** One life of the worker, and what the tap saw of it. */
export class Trial {
  readonly ground: Ground;
  readonly moments: Moment[] = [];
  /** Of the worker's backends. */
  readonly pids: number[] = [];
  readonly startedAt = performance.now();
  /** The latest jobs: when their making began, and when the fault around them ended. */
  latest = { ids: [] as string[], since: 0, releasedAt: 0 };
  /** The worker polls too often for the cause of a look to be told. */
  isRestless = false;
  /** The worker polls, and another timing may give another result. */
  mayBeLuck = false;
  readonly #shiftMs: number;
  readonly #unsubscribe: (() => void)[];
  readonly #holds: Hold[] = [];
  readonly #turnedAway = new Set<string>();
  #worker: Child | null = null;

  /** Jobs are made `shiftMs` later than they could be. */
  constructor(ground: Ground, shiftMs = 0) {
    this.ground = ground;
    this.#shiftMs = shiftMs;
    this.#unsubscribe = [
      ground.tap.onEvent((event) => this.#see(event)),
      ground.tap.onMessage((message) => {
        if (message.kind === 'request' && message.statements.some(mayClaimUnseen))
          this.moments.push({ kind: 'unclear', at: performance.now() });
      }),
    ];
  }

  get connected(): boolean {
    return this.pids.length > 0;
  }

  get listeners(): number[] {
    return this.ground.tap.links.filter(({ channels }) => this.#isQueues(channels)).map(({ link }) => link);
  }

  get sinceLatest(): Moment[] {
    return this.moments.filter(({ at }) => at >= this.latest.since);
  }

  /** Hints delivered since the latest jobs were made, to all listeners together. */
  get hints(): number {
    return this.sinceLatest.reduce((sum, each) => sum + (each.kind === 'bell' ? each.hints : 0), 0);
  }

  async start(): Promise<void> {
    const { command, env, startupMs } = this.ground;
    this.#worker = new Child(command, env);
    if (await this.until(() => this.connected, startupMs)) return;
    throw new Verdict({
      ...failure(`The worker never connected through the relay (it had ${duration(startupMs)}).`, this.#complaints()),
      remedy: 'Have it read DATABASE_URL or the PG* variables, and not insist on TLS. If it is slow, raise --startup.',
    });
  }

  /** Whether the worker comes to listen. */
  listening(): Promise<boolean> {
    return this.until(() => this.listeners.length > 0, this.#listenMs);
  }

  noListener(): Verdict {
    this.ground.isDeaf = true;
    return unstaged(`the worker did not LISTEN on ${this.ground.jobs.channels.join(', ')} through the relay`);
  }

  /** Starts the worker and lets it come to rest. */
  async startIdle({ needsListener = true } = {}): Promise<void> {
    await this.start();
    this.ground.isDeaf = !(await this.listening());
    if (this.ground.isDeaf && needsListener) throw this.noListener();
    await this.quiet();
  }

  async quiet(from = performance.now()): Promise<void> {
    const lastAt = () =>
      Math.max(
        from,
        looksOf(this.moments).at(-1)?.at ?? 0,
        this.moments.findLast(({ kind }) => kind !== 'unclear')?.at ?? 0,
      );
    const withinMs = (this.isRestless ? 0 : this.ground.deadlineMs) + QUIET_MS;
    this.isRestless = !(await this.until(() => performance.now() - lastAt() >= QUIET_MS, withinMs));
  }

  /** Every LISTEN for the queue, since a second listener would hear what the first one misses. */
  holdListens(): Held {
    const listens = (statement: Statement) => statement.kind === 'listen' && this.#isQueues([statement.name]);
    return this.#hold((message) => message.kind === 'request' && message.statements.some(listens), this.#listenMs);
  }

  /** Only the first, so that the worker's other slots go on. */
  holdEmptyClaim(): Held {
    let isFirst = true;
    return this.#hold((message) => {
      const isEmptyClaim = message.kind === 'reply' && /^(claim|call)$/.test(message.statement.kind) && !message.rows;
      if (!isFirst || !isEmptyClaim) return false;
      isFirst = false;
      return true;
    });
  }

  #hold(matches: (message: Message) => boolean, withinMs?: number): Held {
    const hold = this.ground.tap.hold(matches);
    this.#holds.push(hold);
    return { reached: () => this.until(() => hold.held.length > 0, withinMs), release: () => this.#release() };
  }

  async enqueue(amount = 1): Promise<void> {
    await sleep(this.#shiftMs);
    const since = performance.now();
    this.latest = { ids: await this.ground.jobs.enqueue(amount), since, releasedAt: 0 };
  }

  async until(condition: () => boolean | Promise<boolean>, withinMs = this.ground.deadlineMs): Promise<boolean> {
    const giveUpAt = performance.now() + withinMs;
    for (;;) {
      this.ground.signal.throwIfAborted();
      if (this.#worker?.ending) throw new Verdict(failure(`The worker ${this.#worker.ending}.`, this.#complaints()));
      const wasLate = performance.now() > giveUpAt;
      if (await condition()) return true;
      if (wasLate) return false;
      await sleep(CHECK_MS);
    }
  }

  async end(): Promise<void> {
    const { tap, signal } = this.ground;
    this.#release();
    tap.fault('restore');
    await this.#worker?.stop(signal);
    for (const unsubscribe of this.#unsubscribe) unsubscribe();
    for (const { link } of tap.links) tap.fault('cut', link);
  }

  get #listenMs(): number {
    const { isDeaf, startupMs, deadlineMs } = this.ground;
    return isDeaf ? Math.min(startupMs, deadlineMs) : startupMs;
  }

  #isQueues(channels: readonly string[]): boolean {
    return channels.some((channel) => this.ground.jobs.channels.includes(channel));
  }

  #release(): void {
    if (this.#holds.some(({ held }) => held.length > 0)) {
      this.latest.releasedAt = performance.now();
      this.moments.push({ kind: 'busy', at: this.latest.releasedAt });
    }
    for (const hold of this.#holds.splice(0)) hold.release();
  }

  #complaints(): string[] {
    return [...this.#turnedAway, ...(this.#worker?.lastWords ?? [])];
  }

  #see(event: WireEvent): void {
    const at = performance.now();
    switch (event.kind) {
      case 'turned-away':
        this.#turnedAway.add(event.reason);
        break;
      case 'opened':
        // Later connections prompt nothing: a pool opens one for a poll, too.
        if (this.pids.push(event.pid) === 1) this.moments.push({ kind: 'rescan', at });
        break;
      case 'subscribed':
        if (this.#isQueues(event.channels)) this.moments.push({ kind: 'rescan', at });
        break;
      case 'hint':
        if (this.#isQueues([event.channel])) this.moments.push({ kind: 'bell', at, hints: event.count });
        break;
      case 'look': {
        const claimed = event.claims ? (event.rows ?? 0) : 0;
        this.moments.push({ kind: 'look', at: at - (event.at - event.sentAt), claimed });
      }
    }
  }
}
