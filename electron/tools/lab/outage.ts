import type { LabAction } from '../../../shared/contract/lab.ts';

/** Into the cut. Doorbell has sampled the worker's absence by the first, and again by the second. */
const ENQUEUE_AFTER_MS = 1_500;
const RESTORE_AFTER_MS = 4_500;

/** What the lab does by itself while the forgetful worker is cut off: it sees that a job lands, then ends the cut. */
export class Outage {
  readonly #timers: NodeJS.Timeout[];
  #hasJob = false;
  #isOver = false;

  /** An action waits for its turn, and `stillWanted` is asked when that has come. */
  constructor(act: (action: LabAction, stillWanted: () => boolean) => void) {
    this.#timers = [
      setTimeout(() => act('enqueue', () => !this.#isOver && !this.#hasJob), ENQUEUE_AFTER_MS),
      setTimeout(() => act('restore-worker', () => !this.#isOver), RESTORE_AFTER_MS),
    ];
  }

  note(action: LabAction): void {
    this.#hasJob ||= action === 'enqueue' || action === 'enqueue-three';
  }

  end(): void {
    this.#isOver = true;
    for (const timer of this.#timers) clearTimeout(timer);
  }
}
