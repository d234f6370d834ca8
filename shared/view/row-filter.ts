import { FLAGGED } from '../contract/diagnosis.ts';
import type { FindingsLog } from '../findings/findings-log.ts';
import type { RowEntry } from '../ledger/entries.ts';
import { flaggedIds } from './findings.ts';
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
  readonly #findings: FindingsLog;
  readonly #contains: Contains;
  /** By position in the list. */
  readonly #searched: Searched[] = [];
  #revision: string | null = null;
  #matches = { rows: [] as RowEntry[], actions: [] as RowEntry[] };

  constructor(rows: Lists['rows'], findings: FindingsLog, contains: Contains) {
    this.#findings = findings;
    this.#rows = rows;
    this.#contains = contains;
  }

  matches(): { rows: RowEntry[]; actions: RowEntry[] } {
    const { list } = this.#rows;
    const findings = this.#findings.list;
    const byCode = findings.filter(({ code }) => this.#contains(code));
    const byFlag = this.#contains(FLAGGED);
    // Findings change every second, which must not cost a pass over the rows when the text is not about them.
    const revision = `${this.#rows.revision} ${byFlag || byCode.length > 0 ? this.#findings.revision : ''}`;
    if (revision === this.#revision) return this.#matches;
    this.#revision = revision;
    this.#matches = { rows: [], actions: [] };
    const named = new Set([...byCode.flatMap(({ jobs }) => jobs), ...flaggedIds(byFlag ? findings : [], this.#rows)]);
    list.forEach((row, index) => {
      let last = this.#searched[index];
      if (last?.fact !== row.fact || last.verdict !== row.verdict || last.decision !== row.decision) {
        last = this.#search(row);
        this.#searched[index] = last;
      }
      if (last.inRow || named.has(row.id)) this.#matches.rows.push(row);
      if (last.inAction || named.has(row.id)) this.#matches.actions.push(row);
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
      inRow:
        inId ||
        has(fact.state) ||
        has(fact.status) ||
        has(fact.preview) ||
        has(verdict?.wake) ||
        has(fact.gate && 'gated'),
      inAction: inId || has(decision.next) || has(decision.reason),
    };
  }
}
