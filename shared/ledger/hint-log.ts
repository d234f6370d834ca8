import { LIMITS } from '../limits.ts';
import type { HintOutcome } from '../vocabulary.ts';
import type { HintEntry, Inspection } from './entries.ts';
import { type Answer, HintBuffer } from './hint-buffer.ts';

const PENDING: Answer = { outcome: 'pending', inspection: null, rows: null };
const BYTES_PER_CHARACTER = 2;

/** The newest hints, oldest first, with their outcomes. A named hint carries a row's key; a nameless one does not. */
export class HintLog {
  dropped = 0;
  length = 0;
  /** The last hint whose key was dropped before any inspection could tie it to a row. */
  lastDroppedKeySeq = 0;
  readonly #capacity: number;
  readonly #buffer: HintBuffer;
  /** The positions of the hints that no inspection has looked up. Most keys have one, which needs no list. */
  readonly #byKey = new Map<string, number | number[]>();
  /** Hints from this position on are not in `#byKey` yet. In a flood, most are dropped before anything asks. */
  #indexed = 0;
  #lastNamed = -1;
  #lastChannel: string | null = null;
  /** For each other channel, the position of its last hint. */
  readonly #lastOnChannel = new Map<string, number>();
  #characters = 0;
  /** The position before which no nameless hint awaits its outcome. */
  #answered = 0;

  constructor(capacity: number = LIMITS.heldHints) {
    this.#capacity = capacity;
    this.#buffer = new HintBuffer(capacity);
  }

  at(index: number): HintEntry | undefined {
    return index >= 0 && index < this.length ? this.#buffer.entry(this.dropped + index) : undefined;
  }

  toArray(): HintEntry[] {
    return Array.from({ length: this.length }, (_, index) => this.at(index) as HintEntry);
  }

  add(hint: HintEntry): void {
    const { key, outcome, inspection } = hint;
    this.#characters += (hint.redactedPayload ?? hint.payload).length;
    while (
      this.length === this.#capacity ||
      (this.length > 0 && this.#characters * BYTES_PER_CHARACTER > LIMITS.heldHintBytes)
    )
      this.#dropOldest();
    const position = this.dropped + this.length++;
    this.#buffer.put(position, hint, outcome === 'pending' ? PENDING : { outcome, inspection, rows: null });
    if (key !== null && outcome === 'pending') this.#lastNamed = position;
    if (hint.channel === this.#lastChannel) return;
    if (this.#lastChannel !== null) this.#lastOnChannel.set(this.#lastChannel, position - 1);
    this.#lastChannel = hint.channel;
  }

  /** The channels of the newest hints, latest first. */
  channelsOfLast(count: number): string[] {
    if (this.#lastChannel === null) return [];
    const from = this.dropped + this.length - count;
    const others = [...this.#lastOnChannel].filter(([, position]) => position >= from).sort(([, a], [, b]) => b - a);
    return [...new Set([this.#lastChannel, ...others.map(([channel]) => channel)])];
  }

  /** Gives the hints that wait under an alias their real key. */
  rename(alias: string, key: string): void {
    this.indexPendingKeys();
    const positions = this.#positionsOf(alias);
    this.#byKey.delete(alias);
    if (positions.length === 0) return;
    for (const position of positions) this.#buffer.rename(position, key);
    this.#byKey.set(key, [...this.#positionsOf(key), ...positions]);
  }

  get hasKeysToLookUp(): boolean {
    return this.#byKey.size > 0 || this.#lastNamed >= Math.max(this.#indexed, this.dropped);
  }

  /** Lists waiting hints by key, oldest first, until there are `most` keys. */
  indexPendingKeys(most = Number.POSITIVE_INFINITY): void {
    this.#indexed = Math.max(this.#indexed, this.dropped);
    for (; this.#indexed <= this.#lastNamed && this.#byKey.size < most; this.#indexed++) {
      const position = this.#indexed;
      const key = this.#buffer.key(position);
      if (key === null || !this.#buffer.isPending(position)) continue;
      const sameKey = this.#byKey.get(key);
      if (Array.isArray(sameKey)) sameKey.push(position);
      else this.#byKey.set(key, sameKey === undefined ? position : [sameKey, position]);
    }
  }

  /** Keys that hints have named and no inspection has looked up yet. */
  keysToLookUp(most: number): string[] {
    const keys: string[] = [];
    for (const key of this.#byKey.keys()) if (keys.push(key) === most) break;
    return keys;
  }

  /** The hints whose key no inspection has looked up yet, oldest first. */
  unanswered(): HintEntry[] {
    this.indexPendingKeys();
    const positions = [...this.#byKey.keys()].flatMap((key) => this.#positionsOf(key));
    return positions.sort((a, b) => a - b).map((position) => this.#buffer.entry(position));
  }

  /** Uses up one hint that names a row which has just turned up. */
  matchHintToNewRow(key: string, inspection: Inspection): HintEntry | undefined {
    this.indexPendingKeys();
    if (!this.#byKey.has(key)) return undefined;
    const [position] = this.#settle(key, () => 1, 'new-rows', inspection);
    return position === undefined ? undefined : this.#buffer.entry(position);
  }

  /**
   * Answers the hints for a key that the inspection has read. Later ones may be about a change that it could not see.
   */
  answerHintsForKey(key: string, outcome: HintOutcome, inspection: Inspection): boolean {
    if (this.#byKey.size === 0 || !this.#byKey.has(key)) return false;
    const earlier = (positions: number[]) =>
      positions.findLastIndex((position) => this.#precedes(position, inspection)) + 1;
    return this.#settle(key, earlier, outcome, inspection).length > 0;
  }

  /** Answers the nameless hints that were read before the inspection began. */
  answerHintsWithoutKey(outcome: HintOutcome, inspection: Inspection, rows: ReadonlySet<string> | null): void {
    const answer = { outcome, inspection, rows };
    let position = Math.max(this.#answered, this.dropped);
    for (; position < this.dropped + this.length && this.#precedes(position, inspection); position++) {
      if (!this.#buffer.isNamed(position) && this.#buffer.isPending(position)) this.#buffer.answer(position, answer);
    }
    this.#answered = position;
  }

  /** Named hints stay on the list, so that a later inspection still answers them. */
  markUninspected(inspection: Inspection): void {
    this.indexPendingKeys();
    this.answerHintsWithoutKey('not-inspected', inspection, null);
    const answer: Answer = { outcome: 'not-inspected', inspection, rows: null };
    for (const key of this.#byKey.keys()) {
      for (const position of this.#positionsOf(key))
        if (this.#precedes(position, inspection)) this.#buffer.answer(position, answer);
    }
  }

  #precedes(position: number, { startedSeq }: Inspection): boolean {
    return this.#buffer.seq(position) < startedSeq;
  }

  #positionsOf(key: string): number[] {
    const positions = this.#byKey.get(key) ?? [];
    return (Array.isArray(positions) ? positions : [positions]).filter((position) => position >= this.dropped);
  }

  #settle(
    key: string,
    howMany: (positions: number[]) => number,
    outcome: HintOutcome,
    inspection: Inspection,
  ): number[] {
    const waiting = this.#positionsOf(key);
    const settled = waiting.splice(0, howMany(waiting));
    const answer = { outcome, inspection, rows: null };
    for (const position of settled) this.#buffer.answer(position, answer);
    if (waiting.length > 0) this.#byKey.set(key, waiting);
    else this.#byKey.delete(key);
    return settled;
  }

  #dropOldest(): void {
    const position = this.dropped++;
    if (this.#buffer.isNamed(position)) this.#dropKey(position);
    this.length--;
    this.#characters -= this.#buffer.clear(position);
  }

  #dropKey(position: number): void {
    if (position >= this.#indexed) {
      if (this.#buffer.isPending(position)) this.lastDroppedKeySeq = this.#buffer.seq(position);
      return;
    }
    const key = this.#buffer.key(position) as string;
    // While a newer hint carries the same key, nothing is lost; the list is tidied now and then.
    const sameKey = this.#byKey.get(key);
    if ((Array.isArray(sameKey) ? sameKey.at(-1) : sameKey) === position) {
      this.#byKey.delete(key);
      this.lastDroppedKeySeq = this.#buffer.seq(position);
    } else if (Array.isArray(sameKey) && sameKey.length > 2 * this.#capacity)
      this.#byKey.set(key, this.#positionsOf(key));
  }
}
