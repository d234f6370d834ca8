import type { Change } from '../../../shared/ledger/entries.ts';
import { PayloadReader } from '../../../shared/profiles/payload.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import type { Inspector } from '../inspection/inspector.ts';
import type { Listener } from '../listener/listener.ts';
import type { Queue } from '../profiles/open-queue.ts';
import type { Journal } from './journal.ts';

/** Well within the grace period, so that a channel which has just appeared is known before any fence. */
const REFRESH_FOR_VERDICT_MS = 500;

/** Keeps a session's profile current as statuses and channels come and go. */
export class QueueKeeper {
  payloads: PayloadReader;
  readonly #queue: Queue;
  readonly #journal: Journal;
  readonly #listener: Listener;
  readonly #inspector: Inspector;
  #refreshedAt = performance.now();
  #refreshedFor: unknown = null;
  #chosen: Partial<Profile> = {};

  constructor(queue: Queue, journal: Journal, listener: Listener, inspector: Inspector) {
    this.#queue = queue;
    this.#journal = journal;
    this.#listener = listener;
    this.#inspector = inspector;
    this.payloads = new PayloadReader(queue.profile);
    journal.record({ type: 'profile', profile: queue.profile });
  }

  afterRows(changes: readonly Change[], isRunning: () => boolean): void {
    for (const change of changes) {
      const profile = change.type === 'row' && change.status !== null && this.#queue.learn?.(change.status);
      if (profile) this.#adopt(profile);
    }
    const { inspection, fenceDueAt } = this.#journal.ledger;
    const forVerdict = fenceDueAt !== null && performance.now() - this.#refreshedAt > REFRESH_FOR_VERDICT_MS;
    if (!this.#queue.refresh || (inspection === this.#refreshedFor && !forVerdict)) return;
    this.#refreshedAt = performance.now();
    this.#refreshedFor = inspection;
    // A failure shows as a failed inspection, and the next one asks again.
    this.#queue.refresh().then(
      (profile) => profile && isRunning() && this.#adopt(profile),
      () => {},
    );
  }

  readPayloadsAsIds(): void {
    this.#chosen = { payload: 'id' };
    this.#adopt(this.#journal.ledger.profile as Profile);
  }

  #adopt(found: Profile): void {
    const profile = { ...found, ...this.#chosen };
    const before = this.#journal.ledger.profile as Profile;
    this.payloads = new PayloadReader(profile);
    this.#inspector.adopt(profile);
    this.#journal.record({ type: 'profile', profile });
    const added = profile.channels.filter((channel) => !before.channels.includes(channel));
    const dropped = before.channels.filter((channel) => !profile.channels.includes(channel));
    const registered = Promise.all([
      ...added.map((channel) => this.#listener.setChannel(channel, true)),
      ...dropped.map((channel) => this.#listener.setChannel(channel, false)),
    ]);
    if (added.length > 0 || profile.claimable !== before.claimable)
      void registered.then(() => this.#inspector.reconcileSoon());
  }
}
