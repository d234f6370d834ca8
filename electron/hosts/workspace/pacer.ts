/** The most of this thread's time that frames may take. The same thread reads the listener's socket. */
const SHARE = 0.1;
/** Time saved up while idle, so that a few frames in a row go out at once. */
const SAVINGS_MS = 300;

/** Decides when a frame goes out: at once if the last was acknowledged, otherwise one for all changes since. */
export class Pacer {
  readonly #send: (number: number) => void;
  #sent = 0;
  #acknowledged = 0;
  #dirty = false;
  #stopped = false;
  #restUntil = -Infinity;
  #cancel: (() => void) | null = null;

  constructor(send: (number: number) => void) {
    this.#send = send;
  }

  /** Called for each piece of evidence, so all but the first call per frame do nothing. */
  changed(): void {
    if (this.#dirty) return;
    this.#dirty = true;
    this.#schedule();
  }

  acknowledge(number: number): void {
    if (number !== this.#sent) return;
    this.#acknowledged = number;
    this.#schedule();
  }

  stop(): void {
    this.#stopped = true;
    this.#cancel?.();
  }

  #schedule(): void {
    if (this.#stopped || this.#cancel || !this.#dirty || this.#acknowledged !== this.#sent) return;
    const rest = this.#restUntil - performance.now();
    if (rest > 0) {
      const timer = setTimeout(() => this.#flush(), rest);
      this.#cancel = () => clearTimeout(timer);
    } else {
      const immediate = setImmediate(() => this.#flush());
      this.#cancel = () => clearImmediate(immediate);
    }
  }

  #flush(): void {
    this.#cancel = null;
    this.#dirty = false;
    const began = performance.now();
    this.#send(++this.#sent);
    this.#restUntil = Math.max(this.#restUntil, began - SAVINGS_MS) + (performance.now() - began) / SHARE;
  }
}
