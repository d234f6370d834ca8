import type { Connection } from '../postgres/connection.ts';

type Open = (signal: AbortSignal) => Promise<Connection>;

/** Opens a connection before it is asked for, so that its login overlaps other round trips. */
export class HeadStart {
  readonly #open: Open;
  readonly #unwanted = new AbortController();
  #early: Promise<Connection> | null = null;

  constructor(open: Open) {
    this.#open = open;
  }

  begin(): void {
    this.#early = this.#open(this.#unwanted.signal);
    // Whoever takes it hears of the failure.
    this.#early.catch(() => {});
  }

  /** The early connection if it is still open, and from then on a new one. */
  async take(signal: AbortSignal): Promise<Connection> {
    const early = await this.#release();
    return early?.isOpen ? early : this.#open(signal);
  }

  /** Stops the early login, and closes its connection unless that has been taken. */
  async cancel(): Promise<void> {
    this.#unwanted.abort();
    const early = await this.#release()?.catch(() => null);
    await early?.close();
  }

  #release(): Promise<Connection> | null {
    const early = this.#early;
    this.#early = null;
    return early;
  }
}
