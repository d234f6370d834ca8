import type { RowEntry } from '../ledger/entries.ts';
import type { Lists } from './lists.ts';

type Contains = (text: string | null | undefined) => boolean;

/** The ledger replaces these fields and never edits them, so the same object means the same text. */
interface Searched extends Pick<RowEntry, 'fact' | 'verdict' | 'decision'> {
  inRow: boolean;
  inAction: boolean;
}

/** Filters the rows and actions columns, and searches a row's text again only when it has changed. */
export class RowFilter {
  readonly #rows: Lists['rows'];
  readonly #contains: Contains;
  /** By position in the list. */
  readonly #searched: Searched[] = [];
  #revision: number | null = null;
  #matches = { rows: [] as RowEntry[], actions: [] as RowEntry[] };

  constructor(rows: Lists['rows'], contains: Contains) {
    this.#rows = rows;
    this.#contains = contains;
  }

  matches(): { rows: RowEntry[]; actions: RowEntry[] } {
    const { list, revision } = this.#rows;
    if (revision === this.#revision) return this.#matches;
    this.#revision = revision;
    this.#matches = { rows: [], actions: [] };
    list.forEach((row, index) => {
      let last = this.#searched[index];
      if (last?.fact !== row.fact || last.verdict !== row.verdict || last.decision !== row.decision) {
        last = this.#search(row);
        this.#searched[index] = last;
      }
      if (last.inRow) this.#matches.rows.push(row);
      if (last.inAction) this.#matches.actions.push(row);
    });
    return this.#matches;
  }

  #search({ id, fact, verdict, decision }: RowEntry): Searched {
    const has = this.#contains;
    const inId = has(id);
    return {
      fact,
      verdict,
      decision,
      inRow: inId || has(fact.state) || has(fact.status) || has(fact.preview) || has(verdict?.wake),
      inAction: inId || has(decision.next) || has(decision.reason),
    };
  }
}
