import type { LinkState, RefusedConnection, RunningTap, TapFault, TapLink } from '../../../shared/contract/tap.ts';
import type { WireEvent } from '../../../shared/evidence/wire.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Tap } from '../../tools/tap/tap.ts';

const MOST_LINKS = 100;
const MOST_REASONS = 3;

const isListener = ({ channels }: LinkState) => channels.length > 0;

/** A running tap, with what the window shows and the tap does not keep: last sightings, and the faults in force. */
export class OpenTap {
  readonly tap: Tap;
  readonly lends: string | null;
  readonly #latest = new Map<number, Partial<Pick<TapLink, 'lastHint' | 'lastFetch'>>>();
  readonly #blackHoled = new Set<number>();
  #turnedAway: RefusedConnection[] = [];
  #refusing = false;

  constructor(tap: Tap, lends: string | null) {
    this.tap = tap;
    this.lends = lends;
    tap.onEvent((event) => this.#note(event));
  }

  get view(): RunningTap {
    const { port, url, links } = this.tap;
    const listeners = links.filter(isListener);
    const shown = [...listeners, ...links.filter((link) => !isListener(link))].slice(0, MOST_LINKS);
    return {
      port,
      url,
      lends: this.lends,
      links: shown.map((state) => ({
        ...state,
        blackHoled: this.#blackHoled.has(state.link),
        lastHint: null,
        lastFetch: null,
        ...this.#latest.get(state.link),
      })),
      counts: { links: links.length, listeners: listeners.length, blackHoled: this.#blackHoled.size },
      refusing: this.#refusing,
      turnedAway: this.#turnedAway,
    };
  }

  fault(fault: TapFault, link?: number): void {
    if (fault === 'refuse' || fault === 'restore') {
      this.#refusing = fault === 'refuse';
      if (fault === 'restore') this.#blackHoled.clear();
      this.tap.fault(fault);
      return;
    }
    const chosen = this.tap.links.filter((state) => isListener(state) && (link ?? state.link) === state.link);
    if (chosen.length === 0) {
      throw new UserError(
        link === undefined ? 'No worker listens through the tap now.' : 'That listener has gone already.',
      );
    }
    for (const state of chosen) {
      if (fault === 'black-hole') this.#blackHoled.add(state.link);
      this.tap.fault(fault, state.link);
    }
  }

  forgetTurnedAway(reason: string): void {
    this.#turnedAway = this.#turnedAway.filter((known) => known.reason !== reason);
  }

  #note(event: WireEvent): void {
    const { link, at } = event;
    switch (event.kind) {
      case 'hint':
        this.#latest.set(link, { ...this.#latest.get(link), lastHint: { at, channel: event.channel } });
        break;
      case 'look':
        this.#latest.set(link, {
          ...this.#latest.get(link),
          lastFetch: { at, claims: event.claims, rows: event.rows },
        });
        break;
      case 'closed':
        this.#latest.delete(link);
        this.#blackHoled.delete(link);
        break;
      case 'turned-away': {
        const { reason } = event;
        const before = this.#turnedAway.find((known) => known.reason === reason);
        const counted = { reason, times: (before?.times ?? 0) + 1, lastAt: at };
        this.#turnedAway = before
          ? this.#turnedAway.map((known) => (known === before ? counted : known))
          : [...this.#turnedAway, counted].slice(-MOST_REASONS);
      }
    }
  }
}
