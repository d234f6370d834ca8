import type { HintEntry } from './entries.ts';

/** What became of a hint. Hints that one inspection answered share it. */
export type Answer = Pick<HintEntry, 'outcome' | 'inspection' | 'rows'>;

type Source = Pick<HintEntry, 'channel' | 'phase' | 'class'>;

const NUMBERS = 4;

/**
 * Hints by position, counted from the first ever. They are kept in columns and become objects only when looked at:
 * in a flood, the garbage collector's copying of whole entries would cost more than reading the socket.
 */
export class HintRing {
  readonly #capacity: number;
  readonly #numbers: Float64Array;
  readonly #payloads: string[] = [];
  readonly #withheld: HintEntry['withheld'][] = [];
  readonly #keys: (string | null)[] = [];
  readonly #sources: Source[] = [];
  readonly #answers: Answer[] = [];
  readonly #entries: (HintEntry | undefined)[] = [];
  #lastSource: Source = { channel: '', phase: 'connecting' };

  constructor(capacity: number) {
    this.#capacity = capacity;
    this.#numbers = new Float64Array(capacity * NUMBERS);
  }

  put(position: number, hint: HintEntry, answer: Answer): void {
    const slot = position % this.#capacity;
    const { channel, phase } = hint;
    const last = this.#lastSource;
    if (channel !== last.channel || phase !== last.phase || hint.class !== last.class)
      this.#lastSource = { channel, phase, class: hint.class };
    this.#numbers[slot * NUMBERS] = hint.seq;
    this.#numbers[slot * NUMBERS + 1] = hint.order;
    this.#numbers[slot * NUMBERS + 2] = hint.at;
    this.#numbers[slot * NUMBERS + 3] = hint.pid;
    this.#payloads[slot] = hint.payload;
    this.#withheld[slot] = hint.withheld;
    this.#keys[slot] = hint.key;
    this.#sources[slot] = this.#lastSource;
    this.#answers[slot] = answer;
    this.#entries[slot] = undefined;
  }

  /** Returns the length of the payload that is let go. */
  clear(position: number): number {
    const slot = position % this.#capacity;
    const length = (this.#withheld[slot] ?? this.#payloads[slot])?.length ?? 0;
    this.#payloads[slot] = '';
    this.#keys[slot] = null;
    this.#entries[slot] = undefined;
    return length;
  }

  seq(position: number): number {
    return this.#numbers[(position % this.#capacity) * NUMBERS] as number;
  }

  key(position: number): string | null {
    return this.#keys[position % this.#capacity] ?? null;
  }

  rename(position: number, key: string): void {
    const slot = position % this.#capacity;
    this.#keys[slot] = key;
    const entry = this.#entries[slot];
    if (entry) Object.assign(entry, { key });
  }

  isPending(position: number): boolean {
    return this.#answers[position % this.#capacity]?.outcome === 'pending';
  }

  answer(position: number, answer: Answer): void {
    const slot = position % this.#capacity;
    this.#answers[slot] = answer;
    const entry = this.#entries[slot];
    if (entry) Object.assign(entry, answer);
  }

  /** The same object each time, and it changes in place. */
  entry(position: number): HintEntry {
    const slot = position % this.#capacity;
    const number = (field: number) => this.#numbers[slot * NUMBERS + field] as number;
    const { channel, phase, class: kind } = this.#sources[slot] as Source;
    const { outcome, inspection, rows } = this.#answers[slot] as Answer;
    this.#entries[slot] ??= {
      type: 'hint',
      order: number(1),
      seq: number(0),
      at: number(2),
      channel,
      payload: this.#payloads[slot] as string,
      withheld: this.#withheld[slot],
      pid: number(3),
      key: this.key(position),
      class: kind,
      phase,
      outcome,
      inspection,
      rows,
    };
    return this.#entries[slot];
  }
}
