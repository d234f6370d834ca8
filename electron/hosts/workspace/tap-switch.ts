import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { TapFault, TapOutputs, TapView } from '../../../shared/contract/tap.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';
import type { Session } from '../../engine/session/session.ts';
import { Subscribers } from '../../engine/subscribers.ts';
import { Tap, type TapOptions } from '../../tools/tap/tap.ts';
import { identityOf } from '../../tools/tap/upstream.ts';
import { OpenTap } from './open-tap.ts';

/** Looking on a beat bounds what a busy worker costs, and catches transactions, which most links do not report. */
const LOOK_EVERY_MS = 200;

/** One tab's tap, on or off. Every window shares it, so it outlives a page. */
export class TapSwitch {
  /** A new object after each change. */
  view: TapView = { running: null, notice: null };
  readonly #session: Session;
  readonly #subscribers = new Subscribers();
  /** A stop must not overtake the start that it is to undo. */
  readonly #oneAtATime = pLimit(1);
  #open: OpenTap | null = null;
  #timer: NodeJS.Timeout | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  /** What would start it again as it is. Undefined while it is off. */
  get options(): TapOptions | undefined {
    return this.#open ? { port: this.#open.tap.port, lendIdentity: this.#open.lends !== null } : undefined;
  }

  onChange(listener: () => void): () => void {
    return this.#subscribers.add(listener);
  }

  start(options: TapOptions): Promise<TapOutputs['tap.start']> {
    return this.#oneAtATime(async () => {
      if (this.#open) throw new UserError(`The tap is already on, at port ${this.#open.tap.port}.`);
      const { target } = this.#session;
      const identity = await identityOf(target);
      if (identity && !options.lendIdentity) return { wouldLend: identity };
      this.#open = new OpenTap(await Tap.start(this.#session, target, options), identity);
      this.#timer = setInterval(() => this.#publish(), LOOK_EVERY_MS);
      this.#publish(null);
      return { wouldLend: null };
    });
  }

  /** Carries on for the tap of the session that this one replaces, and says how that went. */
  async takeOver(options: TapOptions): Promise<void> {
    const obstacle = await this.start(options).then(
      ({ wouldLend }) => wouldLend && `It would now lend ${wouldLend}.`,
      messageOf,
    );
    this.#publish(
      obstacle
        ? `The tap stopped when the queue was switched. ${obstacle}`
        : 'The queue was switched, so the tap started again at the same address. That closed its connections and ended any fault.',
    );
  }

  stop(): Promise<void> {
    return this.#oneAtATime(async () => {
      const tap = this.#open?.tap;
      clearInterval(this.#timer);
      this.#open = null;
      await tap?.close();
      this.#publish(null);
    });
  }

  fault(fault: TapFault, link?: number): void {
    if (!this.#open) throw new UserError('The tap is off; turn it on, and point a worker at it.');
    this.#open.fault(fault, link);
    this.#publish();
  }

  dismiss(reason?: string): void {
    if (reason) this.#open?.forgetTurnedAway(reason);
    this.#publish(reason ? this.view.notice : null);
  }

  #publish(notice = this.view.notice): void {
    const view = { running: this.#open?.view ?? null, notice };
    if (isDeepStrictEqual(view, this.view)) return;
    this.view = view;
    this.#subscribers.tell();
  }
}
