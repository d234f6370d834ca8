import type { Change, Totals } from '../../../../shared/ledger/entries.ts';
import type { Format } from './format.ts';
import { printable } from './printable.ts';

export class JsonLines implements Format {
  // Formatting a time costs more than the rest of a line, and a burst shares few of them.
  #last = { at: Number.NaN, text: '' };

  heading(): string[] {
    return [];
  }

  changes(changes: readonly Change[]): string[] {
    return changes.map((change) => printable(JSON.stringify(this.#fields(change))));
  }

  dropped(lines: number, at: number): string {
    return JSON.stringify({ type: 'dropped', at: this.#time(at), lines });
  }

  summary(totals: Totals, at: number): string {
    return JSON.stringify({ type: 'summary', at: this.#time(at), ...totals });
  }

  #fields(change: Change): object {
    const at = this.#time(change.at);
    switch (change.type) {
      case 'hint':
        return { type: 'hint', at, channel: change.channel, payload: change.payload, pid: change.pid };
      case 'gap':
        return { ...change, at, from: this.#time(change.from), to: change.to === null ? null : this.#time(change.to) };
      default:
        return { ...change, at };
    }
  }

  #time(at: number): string {
    const whole = Math.floor(at);
    if (whole !== this.#last.at) this.#last = { at: whole, text: new Date(whole).toISOString() };
    return this.#last.text;
  }
}
