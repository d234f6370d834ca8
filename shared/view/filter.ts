import type { FindingsLog } from '../findings/findings-log.ts';
import type { HintEntry, RowEntry } from '../ledger/entries.ts';
import { OUTCOME } from './facts.ts';
import { countBefore, type Lists, type Sequence } from './lists.ts';
import { RowFilter } from './row-filter.ts';

export interface Matches {
  hints: Sequence<HintEntry>;
  rows: Sequence<RowEntry>;
  actions: Sequence<RowEntry>;
}

/** The entries of one set of lists that contain some text. It remembers what it has already looked at. */
export class Filter {
  readonly #pattern: RegExp;
  readonly #matchesAnOutcome: boolean;
  /** Matches among the hints before `#unsettledFrom`, which no later outcome can alter. */
  #settled: HintEntry[] = [];
  #unsettledFrom = -Infinity;
  readonly #rows: RowFilter;

  constructor(
    readonly lists: Lists,
    readonly text: string,
    findings: FindingsLog,
  ) {
    // "new rows" also finds `new-rows`.
    const source = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/[ -]/g, '[ -]');
    this.#pattern = new RegExp(source, 'iu');
    this.#matchesAnOutcome = Object.keys(OUTCOME).some((outcome) => this.#in(outcome));
    this.#rows = new RowFilter(lists.rows, findings, (candidate) => this.#in(candidate));
  }

  matches(): Matches {
    return { hints: this.#hints(), ...this.#rows.matches() };
  }

  #hints(): Sequence<HintEntry> {
    const { hints } = this.lists;
    const settled = this.#settled;
    settled.splice(0, countBefore(settled, hints.at(0)?.order ?? Infinity));
    const unsettled: HintEntry[] = [];
    let settling = true;
    for (let index = countBefore(hints, this.#unsettledFrom); index < hints.length; index++) {
      const hint = hints.at(index) as HintEntry;
      settling &&= !(this.#matchesAnOutcome && mayChange(hint));
      if (settling) this.#unsettledFrom = hint.order + 1;
      if (this.#in(hint.channel) || this.#in(hint.payload) || this.#in(hint.class ?? hint.outcome)) {
        (settling ? settled : unsettled).push(hint);
      }
    }
    return {
      length: settled.length + unsettled.length,
      at: (index) => settled[index] ?? unsettled[index - settled.length],
    };
  }

  #in(text: string | null | undefined): boolean {
    return typeof text === 'string' && this.#pattern.test(text);
  }
}

function mayChange({ outcome, key }: HintEntry): boolean {
  return outcome === 'pending' || (outcome === 'not-inspected' && key !== null);
}
