import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ProfileChange } from '../../../shared/evidence/evidence.ts';
import type { Change } from '../../../shared/findings/finding.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { PayloadReader } from '../../../shared/profiles/payload.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import type { Queue } from '../discovery/queue.ts';
import type { Inspector } from '../inspection/inspector.ts';
import type { Journal } from '../journal.ts';
import type { Listener } from '../listener/listener.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { LONGEST_TIMER_MS } from '../waiting.ts';

/** Well within the grace period, so that a channel which has just appeared is known before any fence. */
const SOON_MS = 400;
/** The statuses of this many rows are kept, to see which way rows move. */
const FOLLOWED_ROWS = 2_000;
// A promotion shows in min_recovery_end_timeline at once, and in timeline_id only after a checkpoint.
const TIMELINE = `SELECT system_identifier AS system, greatest(timeline_id, min_recovery_end_timeline) AS timeline
  FROM pg_control_system(), pg_control_checkpoint(), pg_control_recovery()`;

interface Parts {
  queue: Queue;
  query: QueryConnection;
  journal: Journal;
  listener: Listener;
  inspector: Inspector;
  /** How often to look for a migration when nothing points to one. */
  everyMs: number;
}

/** Keeps a session's profile current through migrations and failovers, and as statuses and channels come and go. */
export class ProfileWatcher {
  payloads: PayloadReader;
  readonly #parts: Parts;
  #chosen: Partial<Profile> = {};
  #statuses = new Map<string, string | null>();
  #server: Promise<{ system: string; timeline: string } | undefined> | null = null;
  /** No transaction from this id on had finished at the first inspection. */
  #firstTransaction: number | null = null;
  #updatedAt = performance.now();
  #isUrgent = false;
  #isUpdating = false;
  #isActive = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    const { queue, journal } = parts;
    this.payloads = new PayloadReader(queue.profile);
    journal.record({ type: 'profile', profile: queue.profile });
    journal.subscribe((changes, evidence) => {
      if (evidence.type === 'inspection-failed') this.#isUrgent = true;
      else if (evidence.type === 'inspection-ended') this.#firstTransaction ??= evidence.nextTransaction;
      else if (evidence.type !== 'rows') return;
      this.#notice(changes);
      this.#schedule();
    });
  }

  /** Before the inspection that follows each LISTEN. After a failover, keys may be other jobs'. */
  async connected(): Promise<void> {
    this.#isActive = true;
    // Some hosted servers keep these functions to themselves.
    const ask = () =>
      this.#parts.query.rows<{ system: string; timeline: string }>(TIMELINE).then(
        ([row]) => row,
        () => undefined,
      );
    if (!this.#server) {
      // Not yet: the first inspection should not wait for it.
      this.#server = setImmediate().then(ask);
      return;
    }
    const [before, now] = [await this.#server, await ask()];
    if (now) this.#server = Promise.resolve(now);
    if (!before || !now || isDeepStrictEqual(before, now) || !this.#isActive) return;
    const reason =
      before.system === now.system
        ? `the server went from timeline ${before.timeline} to ${now.timeline}, as after a failover, so keys may be used again`
        : 'another server answers at this address';
    this.#setProfile(this.#parts.queue.profile, { reason, forgetsRows: true });
  }

  /** Until the next `connected`. */
  stop(): void {
    this.#isActive = false;
    clearTimeout(this.#timer);
  }

  readPayloadsAsIds(): void {
    this.#chosen = { payload: 'id' };
    this.#setProfile(this.#parts.queue.profile);
  }

  #notice(changes: readonly Change[]): void {
    const { queue, journal } = this.#parts;
    if (journal.ledger.fenceDueAt !== null && changes.some(({ type }) => type === 'row')) this.#isUrgent = true;
    if (!queue.handMade) return;
    for (const change of changes) {
      const fact = change.type === 'row' && journal.ledger.rows.get(change.id)?.fact;
      if (!fact) continue;
      const isNew = this.#firstTransaction !== null && ((fact.version - this.#firstTransaction) | 0) >= 0;
      queue.handMade.notice(fact, this.#statuses.get(fact.id), isNew);
      if (this.#statuses.size >= FOLLOWED_ROWS) this.#statuses = new Map();
      this.#statuses.set(fact.id, fact.status);
    }
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (!this.#isActive || this.#isUpdating) return;
    const { queue, everyMs } = this.#parts;
    const soonest = this.#updatedAt + Math.min(SOON_MS, everyMs);
    const dueAt = Math.min(
      this.#isUrgent ? soonest : this.#updatedAt + everyMs,
      queue.handMade?.analysisDueAt ?? Infinity,
    );
    const waitMs = Math.max(dueAt, soonest) - performance.now();
    this.#timer = setTimeout(() => void this.#update(), Math.min(Math.ceil(Math.max(0, waitMs)), LONGEST_TIMER_MS));
  }

  async #update(): Promise<void> {
    const { queue } = this.#parts;
    this.#isUpdating = true;
    this.#isUrgent = false;
    // A failure shows as a failed inspection, which asks again.
    const migration = await queue.update().catch(() => null);
    this.#updatedAt = performance.now();
    this.#isUpdating = false;
    if (!this.#isActive) return;
    this.#setProfile(
      queue.profile,
      migration
        ? { reason: migration.changes.join('; '), ...(migration.replaced && { forgetsRows: true }) }
        : undefined,
    );
    this.#schedule();
  }

  #setProfile(found: Profile, cause?: ProfileChange): void {
    const { journal, listener, inspector } = this.#parts;
    const profile = { ...found, ...this.#chosen };
    const before = journal.ledger.profile as Profile;
    const differs = (...parts: (keyof Profile)[]) =>
      parts.some((part) => !isDeepStrictEqual(profile[part], before[part]));
    if (!cause?.forgetsRows && isDeepStrictEqual(profile, before)) return;
    const added = profile.channels.filter((channel) => !before.channels.includes(channel));
    const dropped = before.channels.filter((channel) => !profile.channels.includes(channel));
    const settled =
      before.timeZone?.or && profile.timeZone && !profile.timeZone.or && `its times are in ${profile.timeZone.name}`;
    const reason = [cause?.reason, cause && added.length > 0 && `it now rings ${added.join(', ')}`, settled]
      .filter(Boolean)
      .join('; ');
    // What the ledger holds is by key, and by rank among the newest.
    const forgetsRows =
      cause?.forgetsRows ||
      profile.key.type !== before.key.type ||
      differs('newest') ||
      !isDeepStrictEqual(profile.key.parts, before.key.parts);
    const change =
      reason || forgetsRows
        ? { reason: reason || 'its rows are found in another way', ...(forgetsRows && { forgetsRows: true as const }) }
        : undefined;
    const held = forgetsRows ? [] : journal.ledger.rows.list.filter(({ fact }) => !/done|gone/.test(fact.state));
    if (forgetsRows) {
      this.#statuses.clear();
      this.#firstTransaction = null;
    }
    this.payloads = new PayloadReader(profile);
    inspector.setProfile(profile, forgetsRows);
    journal.record({ type: 'profile', profile, change });
    const registered = Promise.all([
      ...added.map((channel) => listener.setChannel(channel, true)),
      ...dropped.map((channel) => listener.setChannel(channel, false)),
    ]);
    const rereads = differs('state', 'fields') ? held.slice(-LIMITS.headRows).map(({ id }) => id) : [];
    if (added.length > 0 || forgetsRows || differs('claimable', 'state', 'fields')) {
      void registered.then(() => inspector.reconcileSoon(rereads));
    }
  }
}
