import type { Lane } from '../../engine/relay/lane.ts';

export interface Hold {
  reached: Promise<void>;
  release(): void;
}

/** Requests to stop the next message of one kind. */
export class Holds {
  readonly #waiting = new Set<(lane: Lane) => void>();

  add(): Hold {
    let stopped: Lane | undefined;
    let stop = (_: Lane) => {};
    const reached = new Promise<void>((resolve) => {
      stop = (lane) => {
        stopped = lane;
        resolve();
      };
    });
    this.#waiting.add(stop);
    const release = () => {
      this.#waiting.delete(stop);
      const lane = stopped;
      stopped = undefined;
      lane?.proceed();
    };
    return { reached, release };
  }

  /** Whether a hold was waiting, and now has this lane. */
  catches(lane: Lane): boolean {
    const [stop] = this.#waiting;
    if (!stop) return false;
    this.#waiting.delete(stop);
    stop(lane);
    return true;
  }
}
