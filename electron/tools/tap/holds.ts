import type { Statement } from '../../../shared/workers/statement.ts';
import type { Lane } from '../../engine/relay/lane.ts';

/** A request on its way to the server, or the end of one statement's reply on its way back. Never recorded. */
export type Message = { link: number } & (
  | { kind: 'request'; statements: readonly Statement[] }
  /** `rows` were returned or changed. */
  | { kind: 'reply'; statement: Statement; rows: number }
);

export interface Hold {
  /** The messages that it has stopped, oldest first. Each keeps back all that follows it on its link. */
  readonly held: readonly Message[];
  /** It has stopped one. */
  readonly reached: Promise<void>;
  /** Lets go of what it has stopped, and stops nothing more. */
  release(): void;
}

/** Stops chosen messages in the tap. */
export class Holds {
  readonly #holds = new Set<(message: Message, lane: Lane) => boolean>();

  add(matches: (message: Message) => boolean): Hold {
    const held: Message[] = [];
    const lanes: Lane[] = [];
    let onReached = () => {};
    const reached = new Promise<void>((resolve) => {
      onReached = resolve;
    });
    const stops = (message: Message, lane: Lane) => {
      if (!matches(message)) return false;
      held.push(message);
      lanes.push(lane);
      onReached();
      return true;
    };
    this.#holds.add(stops);
    const release = () => {
      this.#holds.delete(stops);
      for (const lane of lanes.splice(0)) lane.proceed();
    };
    return { held, reached, release };
  }

  /** Whether a hold has stopped the message. The oldest that matches gets it. */
  stops(message: Message, lane: Lane): boolean {
    for (const stops of this.#holds) if (stops(message, lane)) return true;
    return false;
  }
}
