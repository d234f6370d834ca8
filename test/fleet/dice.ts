import { Dice as HashedDice } from '../soak/dice.ts';

/** The soak's dice hash every throw, which is too slow for thousands of fleets. These hash only the first. */
export class Dice extends HashedDice {
  #state = super.between(0, 2 ** 32);

  override between(low: number, high: number) {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return low + (this.#state / 2 ** 32) * (high - low);
  }
}
