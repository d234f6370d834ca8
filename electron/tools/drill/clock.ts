const TICK_MS = 50;
/** A longer silence between ticks is a stall. It is less than REACTION_MS, so a shorter one changes no result alone. */
const STALL_MS = 250;

/** `performance.now`, less the time in which this process did not run. That time must not count against a worker. */
export class Clock {
  #stalledMs = 0;
  #isStopped = false;
  #lastReadAt = performance.now();
  readonly #ticks = setInterval(() => this.now(), TICK_MS).unref();

  get stalledMs(): number {
    return this.#stalledMs;
  }

  now(): number {
    const at = performance.now();
    if (!this.#isStopped && at - this.#lastReadAt > STALL_MS) this.#stalledMs += at - this.#lastReadAt - TICK_MS;
    this.#lastReadAt = at;
    return at - this.#stalledMs;
  }

  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#ticks);
  }
}
