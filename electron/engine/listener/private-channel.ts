import { randomBytes } from 'node:crypto';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { waitAtMost } from '../waiting.ts';

type Echo = 'heard' | 'late' | 'none';

/** Doorbell's own random channel. It wakes nobody, and what arrives on it is never a hint. */
export class PrivateChannel {
  readonly name = `doorbell_${randomBytes(12).toString('hex')}`;
  readonly #sender: QueryConnection;
  readonly #awaited = new Map<string, () => void>();
  #rings = 0;

  constructor(sender: QueryConnection) {
    this.#sender = sender;
  }

  receive(payload: string): void {
    this.#awaited.get(payload)?.();
  }

  /**
   * Rings from the second connection, and tells whether the listener heard it in time. Throws if it cannot ring.
   * If not, `lastChance` runs, and an echo that comes meanwhile is `late`.
   */
  async ring(signal: AbortSignal, withinMs: number, lastChance?: () => Promise<unknown>): Promise<Echo> {
    const token = String(++this.#rings);
    let heard = false;
    const echo = new Promise<void>((resolve) => {
      this.#awaited.set(token, () => {
        heard = true;
        resolve();
      });
    });
    try {
      await this.#sender.ringPrivately(this.name, token);
      await waitAtMost(echo, withinMs, signal);
      // The socket is read once more first, in case the delay was our own.
      if (!heard) await new Promise(setImmediate);
      if (heard) return 'heard';
      await lastChance?.();
      return heard ? 'late' : 'none';
    } finally {
      this.#awaited.delete(token);
    }
  }
}
