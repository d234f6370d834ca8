import type { Socket } from 'node:net';

/** What the network does to bytes in flight. */
export interface Conditions {
  blackHole: boolean;
  delayMs: number;
  /** Bytes are thrown away as they come. */
  lossy: boolean;
}

const MOST_HELD_BYTES = 256 * 1024;

/** One direction of a relayed connection. Bytes, and then the close, leave in the order in which they came. */
export class Lane {
  readonly #from: Socket;
  readonly #to: Socket;
  readonly #held: { cameAt: number; bytes: number; deliver: () => void }[] = [];
  #heldBytes = 0;
  #conditions: Conditions;
  #timer: NodeJS.Timeout | undefined;

  constructor(from: Socket, to: Socket, conditions: Conditions) {
    this.#from = from;
    this.#to = to;
    this.#conditions = conditions;
    from.on('data', (chunk: Buffer) => {
      if (!this.#conditions.lossy) this.#hold(chunk.length, () => to.write(chunk));
    });
    from.on('end', () => this.#hold(0, () => to.end()));
    from.on('error', () => this.#hold(0, () => to.destroySoon()));
    to.on('drain', () => this.#flush());
    to.on('close', () => this.#flush());
  }

  apply(conditions: Conditions): void {
    this.#conditions = conditions;
    this.#flush();
  }

  #hold(bytes: number, deliver: () => void): void {
    this.#held.push({ cameAt: performance.now(), bytes, deliver });
    this.#heldBytes += bytes;
    this.#flush();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    if (this.#to.destroyed) {
      this.#held.length = 0;
      this.#heldBytes = 0;
    }
    for (let next = this.#held[0]; next && !this.#conditions.blackHole; next = this.#held[0]) {
      const waitMs = next.cameAt + this.#conditions.delayMs - performance.now();
      if (waitMs > 0) {
        this.#timer = setTimeout(() => this.#flush(), Math.ceil(waitMs));
        break;
      }
      this.#held.shift();
      this.#heldBytes -= next.bytes;
      next.deliver();
    }
    if (this.#to.writableNeedDrain || this.#heldBytes >= MOST_HELD_BYTES) this.#from.pause();
    else this.#from.resume();
  }
}
