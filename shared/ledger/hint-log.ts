import { LIMITS } from '../limits.ts';
import type { HintOutcome } from '../vocabulary.ts';
import type { HintEntry, Inspection } from './entries.ts';

/** The newest hints, oldest first, and what became of each. */
export class HintLog {
  dropped = 0;
  length = 0;
  /** The last hint whose name was let go before any inspection could tie it to a row. */
  lostNameSeq = 0;
  readonly #capacity: number;
  readonly #ring: (HintEntry | undefined)[] = [];
  readonly #byName = new Map<string, HintEntry[]>();
  #bytes = 0;
  /** Counting from the first hint ever, the position before which no nameless hint awaits its outcome. */
  #answered = 0;

  constructor(capacity: number = LIMITS.heldHints) {
    this.#capacity = capacity;
  }

  at(index: number): HintEntry | undefined {
    return index >= 0 && index < this.length ? this.#ring[(this.dropped + index) % this.#capacity] : undefined;
  }

  toArray(): HintEntry[] {
    return Array.from({ length: this.length }, (_, index) => this.at(index) as HintEntry);
  }

  add(hint: HintEntry): void {
    this.#bytes += sizeOf(hint);
    while (this.length === this.#capacity || this.#bytes > LIMITS.heldHintBytes) this.#dropOldest();
    this.#ring[(this.dropped + this.length++) % this.#capacity] = hint;
    if (hint.key === null || hint.outcome !== 'pending') return;
    const namesakes = this.#byName.get(hint.key);
    if (namesakes) namesakes.push(hint);
    else this.#byName.set(hint.key, [hint]);
  }

  get hasNames(): boolean {
    return this.#byName.size > 0;
  }

  /** Keys that hints have named and no inspection has looked up yet. */
  names(most: number): string[] {
    const keys: string[] = [];
    for (const key of this.#byName.keys()) if (keys.push(key) === most) break;
    return keys;
  }

  /** Uses up one hint that names a row which has just turned up. */
  spendOne(key: string, inspection: Inspection): HintEntry | undefined {
    const hint = this.#byName.get(key)?.[0];
    if (hint) this.#settle(key, 1, 'new-rows', inspection);
    return hint;
  }

  /** Answers the hints for a key that the inspection has read. Later ones may be about a change that it could not see. */
  answerNamed(key: string, outcome: HintOutcome, inspection: Inspection): boolean {
    const namesakes = this.#byName.get(key);
    const count = namesakes ? countBefore(namesakes, inspection.startedSeq) : 0;
    if (count > 0) this.#settle(key, count, outcome, inspection);
    return count > 0;
  }

  /** Answers the nameless hints that were read before the inspection began. */
  answerNameless(outcome: HintOutcome, inspection: Inspection, rows: ReadonlySet<string> | null): void {
    let index = Math.max(0, this.#answered - this.dropped);
    for (let hint = this.at(index); hint && hint.seq < inspection.startedSeq; hint = this.at(++index)) {
      if (hint.key === null) Object.assign(hint, { outcome, inspection, rows });
    }
    this.#answered = this.dropped + index;
  }

  /** Named hints stay on the list, so that a later inspection still answers them. */
  markUninspected(inspection: Inspection): void {
    this.answerNameless('not-inspected', inspection, null);
    for (const namesakes of this.#byName.values()) {
      for (const hint of namesakes) {
        if (hint.seq < inspection.startedSeq) Object.assign(hint, { outcome: 'not-inspected', inspection });
      }
    }
  }

  #settle(key: string, count: number, outcome: HintOutcome, inspection: Inspection): void {
    const namesakes = this.#byName.get(key) ?? [];
    for (const hint of namesakes.splice(0, count)) Object.assign(hint, { outcome, inspection });
    if (namesakes.length === 0) this.#byName.delete(key);
  }

  #dropOldest(): void {
    const slot = this.dropped++ % this.#capacity;
    const hint = this.#ring[slot] as HintEntry;
    this.#ring[slot] = undefined;
    this.length--;
    this.#bytes -= sizeOf(hint);
    if (hint.key === null) return;
    const namesakes = this.#byName.get(hint.key);
    // While a newer hint carries the same name, nothing is lost; the list is tidied when its last one goes.
    if (namesakes?.at(-1) === hint) {
      this.#byName.delete(hint.key);
      this.lostNameSeq = hint.seq;
    } else if (namesakes && namesakes.length > this.#capacity) namesakes.splice(0, this.#capacity / 2);
  }
}

function sizeOf(hint: HintEntry): number {
  return 2 * hint.payload.length;
}

function countBefore(hints: readonly HintEntry[], seq: number): number {
  return hints.findLastIndex((hint) => hint.seq < seq) + 1;
}
