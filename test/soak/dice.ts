import { createHash } from 'node:crypto';

/** Each actor has dice of its own, so that a seed fixes its choices however the actors interleave. */
export class Dice {
  readonly #name: string;
  #throws = 0;

  constructor(seed: number, actor: string) {
    this.#name = `${seed} ${actor}`;
  }

  between(low: number, high: number) {
    const unit =
      createHash('sha256')
        .update(`${this.#name} ${this.#throws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32;
    return low + unit * (high - low);
  }

  chance(share: number) {
    return this.between(0, 1) < share;
  }

  pick<Item>(items: readonly Item[]) {
    return items[Math.floor(this.between(0, items.length))];
  }
}
