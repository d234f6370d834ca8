import { randomBytes } from 'node:crypto';
import type { Connection } from '../postgres/connection.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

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

  /** Rings from the second connection, and tells whether the listener heard it in time. Throws if it cannot ring. */
  async echoes(listener: Connection, withinMs: number): Promise<boolean> {
    const token = String(++this.#rings);
    let settle = (_heard: boolean) => {};
    const heard = new Promise<boolean>((resolve) => {
      settle = resolve;
    });
    const giveUp = () => settle(false);
    this.#awaited.set(token, () => settle(true));
    listener.signal.addEventListener('abort', giveUp);
    let deadline: NodeJS.Timeout | undefined;
    try {
      await this.#sender.ringPrivately(this.name, token);
      // The socket is read once more first, in case the delay was our own.
      deadline = setTimeout(() => setImmediate(giveUp), withinMs);
      return await heard;
    } finally {
      clearTimeout(deadline);
      listener.signal.removeEventListener('abort', giveUp);
      this.#awaited.delete(token);
    }
  }
}
