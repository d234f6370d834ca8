import { setTimeout as sleep } from 'node:timers/promises';
import type { WireEvent } from '../../../shared/evidence/wire.ts';
import { type Outcome, pass, unknown } from '../../../shared/findings/check.ts';
import { count, duration } from '../../../shared/findings/wording.ts';
import type { Tap } from '../tap/tap.ts';
import { causesOfClaims, type Moment, REACTION_MS } from './cause.ts';
import { Child } from './child.ts';
import type { Jobs } from './jobs.ts';

const CHECK_MS = 20;
const QUIET_MS = REACTION_MS + 200;

export interface Ground {
  tap: Tap;
  jobs: Jobs;
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  deadlineMs: number;
  heartbeatMs: number;
  startupMs: number;
  signal: AbortSignal;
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

/** One life of the worker, and what the tap saw of it. */
export class Trial {
  readonly ground: Ground;
  readonly made: string[] = [];
  connected = false;
  readonly #moments: Moment[] = [];
  readonly #unsubscribe: () => void;
  readonly #holds: { release(): void }[] = [];
  #worker: Child | null = null;
  #turnedAway: string[] = [];
  #latest = { ids: [] as string[], since: 0 };

  constructor(ground: Ground) {
    this.ground = ground;
    this.#unsubscribe = ground.tap.onEvent((event) => this.#see(event));
  }

  get listeners(): number[] {
    return this.ground.tap.links.filter(({ channels }) => channels.length > 0).map(({ link }) => link);
  }

  /** Hints delivered since the latest jobs were made, to all listeners together. */
  get hints(): number {
    return this.#moments.reduce(
      (sum, each) => sum + (each.kind === 'bell' && each.at >= this.#latest.since ? each.hints : 0),
      0,
    );
  }

  async start(): Promise<void> {
    const { command, env, startupMs } = this.ground;
    this.#worker = new Child(command, env);
    if ((await this.until(() => this.connected || this.#turnedAway.length > 0, startupMs)) && this.connected) return;
    throw new Verdict({
      ...failure(`The worker never connected through the relay (it had ${duration(startupMs)}).`, this.#complaints()),
      remedy: 'Have it read DATABASE_URL or the PG* variables, and not insist on TLS.',
    });
  }

  /** Starts the worker and lets it come to rest. */
  async startIdle({ needsListener = true } = {}): Promise<void> {
    await this.start();
    const listens = await this.until(() => this.listeners.length > 0);
    if (!listens && needsListener) throw unstaged('the worker did not LISTEN through the relay');
    await this.quiet();
  }

  async quiet(): Promise<void> {
    const from = performance.now();
    const isQuiet = () => performance.now() - Math.max(from, this.#moments.at(-1)?.at ?? 0) >= QUIET_MS;
    if (await this.until(isQuiet, this.ground.deadlineMs + QUIET_MS)) return;
    throw unstaged(`the worker never left the queue alone for ${duration(QUIET_MS)}, so a poll would hide the result`);
  }

  /** `reached` is false if nothing was caught in time. */
  hold(hold: { reached: Promise<void>; release(): void }) {
    let caught = false;
    void hold.reached.then(() => {
      caught = true;
    });
    this.#holds.push(hold);
    return {
      reached: () => this.until(() => caught),
      release: () => {
        this.#moments.push({ kind: 'busy', at: performance.now() });
        hold.release();
      },
    };
  }

  async enqueue(amount = 1): Promise<string[]> {
    const since = performance.now();
    const ids = await this.ground.jobs.enqueue(amount);
    this.made.push(...ids);
    this.#latest = { ids, since };
    return ids;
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

  /** What became of the latest jobs. */
  async judge(withinMs = this.ground.deadlineMs): Promise<Outcome> {
    const { ids, since } = this.#latest;
    const { jobs } = this.ground;
    const from = performance.now();
    let rows = await jobs.rows(ids);
    const waiting = () => rows.filter(({ state }) => state === 'ready');
    const taken = await this.until(async () => {
      rows = await jobs.rows(ids);
      if (rows.some(({ state }) => state === 'running')) this.#moments.push({ kind: 'busy', at: performance.now() });
      return waiting().length === 0;
    }, withinMs);
    const tookMs = performance.now() - from;
    const subject = ids.length === 1 ? 'The job was' : `The ${ids.length} jobs were`;
    const causes = () => causesOfClaims(this.#moments, since);
    // The row can change before the claim's reply has passed the relay.
    const claimedHere = taken && (await this.until(() => causes().length >= ids.length, 1_000));
    const evidence = [
      `${count(this.hints, 'hint')} reached the worker, which had ${count(this.listeners.length, 'listener')} at the end.`,
    ];
    if (!taken) {
      const gate = waiting().find((row) => row.gate)?.gate;
      if (gate) throw unstaged(`the job may not be claimed, as ${gate.reason}`);
      if (rows.some(({ state }) => state === 'running'))
        return unknown(
          'The worker was still busy with an earlier job at the deadline.',
          'Raise --deadline, or enqueue quicker jobs.',
        );
      return failure(
        `${count(waiting().length, 'job')} of ${ids.length} still waited after ${duration(withinMs)}.`,
        evidence,
      );
    }
    if (!claimedHere)
      return unknown(
        `${subject} no longer ready, but not by claims seen in the relay.`,
        'Stop every other worker of this queue, and enqueue jobs that are due at once.',
      );
    const cause = causes().includes('poll') ? 'poll' : causes()[0];
    const how = cause === 'poll' ? 'only by a poll' : `by the ${cause}`;
    return {
      ...pass(`${subject} picked up ${how}, within ${duration(Math.ceil(tookMs))}.`, 'inferred'),
      status: cause === 'poll' ? 'warn' : 'pass',
      evidence,
    };
  }

  async end(): Promise<void> {
    const { tap } = this.ground;
    for (const hold of this.#holds) hold.release();
    tap.fault('restore');
    await this.#worker?.stop();
    this.#unsubscribe();
    for (const { link } of tap.links) tap.fault('cut', link);
  }

  #complaints(): string[] {
    return [...new Set(this.#turnedAway), ...(this.#worker?.lastWords ?? [])];
  }

  #see(event: WireEvent): void {
    const at = performance.now();
    if (event.kind === 'turned-away') this.#turnedAway.push(event.reason);
    if (event.kind === 'hint') this.#moments.push({ kind: 'bell', at, hints: event.count });
    if (event.kind === 'look')
      this.#moments.push({
        kind: 'look',
        at: at - (event.at - event.sentAt),
        claimed: event.claims ? (event.rows ?? 0) : 0,
      });
    // Later connections do not count: a pool opens one for a poll, too.
    const isFirst = event.kind === 'opened' && !this.connected;
    if (isFirst || (event.kind === 'subscribed' && event.channels.length > 0))
      this.#moments.push({ kind: 'rescan', at });
    this.connected ||= isFirst;
  }
}
