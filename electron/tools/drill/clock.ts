const TICK_MS = 50;
/** A longer silence between ticks is a stall. It is less than REACTION_MS, so a shorter one changes no result alone. */
const STALL_MS = 250;

/** `performance.now`, less the time in which this process did not run. That time must not count against a worker. */
export class Clock {
  readonly #stalls: { at: number; ms: number }[] = [];
  #stalledMs = 0;
  #lastReadAt = performance.now();
  readonly #ticks = setInterval(() => this.now(), TICK_MS).unref();

  now(): number {
    const realNow = performance.now();
    if (realNow - this.#lastReadAt > STALL_MS) {
      const ms = realNow - this.#lastReadAt - TICK_MS;
      this.#stalls.push({ at: this.#lastReadAt - this.#stalledMs, ms });
      this.#stalledMs += ms;
    }
    this.#lastReadAt = realNow;
    return realNow - this.#stalledMs;
  }

  /** Between two of this clock's times, stalls included. The worker's timers and the server go by this. */
  realMs(from: number, to: number): number {
    return this.#stalls.reduce((sum, { at, ms }) => (at >= from && at < to ? sum + ms : sum), to - from);
  }

  stalledSince(from: number): boolean {
    return this.#stalls.some(({ at }) => at >= from);
  }

  stop(): void {
    clearInterval(this.#ticks);
  }
}
