import type { HintEntry, RowEntry } from '../ledger/entries.ts';
import { OUTCOME } from './facts.ts';
import { countBefore, type Lists, type Sequence } from './lists.ts';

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
  #rows: { revision: number; rows: RowEntry[]; actions: RowEntry[] } | null = null;

  constructor(
    readonly lists: Lists,
    readonly text: string,
  ) {
    // The window writes `new-rows` as "new rows", so either spelling finds it.
    const source = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/[ -]/g, '[ -]');
    this.#pattern = new RegExp(source, 'iu');
    this.#matchesAnOutcome = Object.keys(OUTCOME).some((outcome) => this.#in(outcome));
  }

  matches(): Matches {
    const { list, revision } = this.lists.rows;
    if (this.#rows?.revision !== revision) {
      this.#rows = {
        revision,
        rows: list.filter((row) => this.#inRow(row)),
        actions: list.filter(
          ({ id, decision }) => this.#in(id) || this.#in(decision.next) || this.#in(decision.reason),
        ),
      };
    }
    return { hints: this.#hints(), rows: this.#rows.rows, actions: this.#rows.actions };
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
      if (this.#in(hint.channel) || this.#in(hint.payload) || this.#in(hint.outcome)) {
        (settling ? settled : unsettled).push(hint);
      }
    }
    return {
      length: settled.length + unsettled.length,
      at: (index) => settled[index] ?? unsettled[index - settled.length],
    };
  }

  #inRow({ id, fact, verdict }: RowEntry): boolean {
    return (
      this.#in(id) || this.#in(fact.state) || this.#in(fact.status) || this.#in(fact.preview) || this.#in(verdict?.wake)
    );
  }

  #in(text: string | null | undefined): boolean {
    return typeof text === 'string' && this.#pattern.test(text);
  }
}

function mayChange({ outcome, key }: HintEntry): boolean {
  return outcome === 'pending' || (outcome === 'not-inspected' && key !== null);
}
