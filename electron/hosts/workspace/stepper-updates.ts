import type { Frame } from '../../../shared/contract/frame.ts';
import type { StepRecord } from '../../../shared/steps/state.ts';
import type { Session } from '../../engine/session/session.ts';

/** The stepper's part of one window's frames: sent only when it has changed, and each record only once. */
export class StepperUpdates {
  readonly #session: Session;
  #revision: number | null = null;
  #lastSent: StepRecord | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  take(): Pick<Frame, 'stepper'> {
    const { stepper } = this.#session;
    if (stepper.revision === this.#revision) return {};
    const { state, records } = stepper;
    const added = records.slice(this.#lastSent ? records.lastIndexOf(this.#lastSent) + 1 : 0);
    this.#revision = stepper.revision;
    this.#lastSent = records.at(-1);
    return { stepper: { state, added, held: records.length } };
  }
}
