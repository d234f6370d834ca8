import type { BackendFact } from '../evidence/backend.ts';

/** A LISTEN this soon after connecting is the first one, and not a heartbeat that repeats it. */
const PROMPT_LISTEN_MS = 5_000;

/** One backend, across the samples that showed it. Times are the server's. */
export class Life {
  latest: BackendFact;
  lastSeenAt: number;
  /** The first sample without it. */
  goneAt: number | null = null;
  /** Every channel that it was seen to LISTEN to. A server cannot list them, so there may be more. */
  readonly channels = new Set<string>();
  /** Since which sample its state and wait event have stayed the same. */
  unchangedSince: number;
  heartbeats = 0;
  seenAtWork = false;
  /** It cannot have heard anything before this. Null when it was there from the start and its times are hidden. */
  readonly cameAfter: number | null;
  /** The tap saw it begin and end, so those times are exact. */
  readonly tapped: boolean;
  #listenAt: number | null = null;
  readonly #firstSeenAt: number;

  /** `absentAt` is the last sample in which it was not there, or not subscribed. */
  constructor(backend: BackendFact, at: number, absentAt: number | null, tapped = false) {
    this.latest = backend;
    this.tapped = tapped;
    this.#firstSeenAt = this.lastSeenAt = this.unchangedSince = at;
    this.cameAfter = absentAt === null ? backend.startedAt : Math.max(backend.startedAt ?? 0, absentAt);
    this.see(backend, at);
  }

  /** When it subscribed, as near as the samples show. */
  get listenAt(): number {
    return this.#listenAt ?? this.latest.startedAt ?? (this.cameAfter === null ? 0 : this.#firstSeenAt);
  }

  /** Nothing seen keeps a hint from reaching it now. */
  get receptive(): boolean {
    const { state, waitEvent } = this.latest;
    return this.goneAt === null && !state?.startsWith('idle in') && waitEvent !== 'ClientWrite';
  }

  /** It was subscribed from before `from` until after `to`. */
  spans(from: number, to: number): boolean {
    return this.listenAt <= from && (this.goneAt === null || this.lastSeenAt >= to);
  }

  see(backend: BackendFact, at: number): void {
    const { kind, stateAt, statementAt } = backend;
    const before = this.latest;
    if (backend.state !== before.state || backend.waitEvent !== before.waitEvent) this.unchangedSince = at;
    if (kind === 'heartbeat' && (statementAt !== before.statementAt || this.heartbeats === 0)) this.heartbeats++;
    if (kind === 'claim' || kind === 'insert') this.seenAtWork = true;
    if (kind === 'listen') {
      const isFirst =
        this.tapped || at > this.#firstSeenAt || (stateAt ?? 0) - (this.cameAfter ?? 0) < PROMPT_LISTEN_MS;
      if (this.channels.size === 0 && isFirst) this.#listenAt = stateAt;
      for (const channel of backend.channels) this.channels.add(channel);
    }
    this.latest = backend;
    this.lastSeenAt = at;
  }

  end(at: number): void {
    this.goneAt = this.lastSeenAt = at;
  }
}
