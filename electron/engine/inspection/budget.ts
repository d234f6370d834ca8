/** Keeps one kind of work to a share of one backend's time, after a first burst. */
export class Budget {
  readonly #share: number;
  readonly #burstMs: number;
  #repaidAt = 0;

  constructor(share: number, burstMs: number) {
    this.#share = share;
    this.#burstMs = burstMs;
  }

  /** When it may next be drawn on, by performance.now(). */
  get freeAt(): number {
    return this.#repaidAt - this.#burstMs / this.#share;
  }

  spend(serverMs: number): void {
    this.#repaidAt = Math.max(this.#repaidAt, performance.now()) + serverMs / this.#share;
  }
}
