import type { Change, RowEntry } from '../ledger/entries.ts';
import type { Lists } from './lists.ts';

/** How many held rows have a decision other than `none`, kept up without a pass over the rows for each frame. */
export class ActionCount {
  readonly #rows: Lists['rows'];
  #counted: readonly RowEntry[] | null = null;
  #ids = new Set<string>();

  constructor(rows: Lists['rows']) {
    this.#rows = rows;
    this.note([]);
  }

  get value(): number {
    return this.#ids.size;
  }

  /** Must see the changes of every piece of evidence. */
  note(changes: readonly Change[]): void {
    const { list } = this.#rows;
    // The ledger replaces the list when it drops rows, and reports no change for them.
    if (list !== this.#counted) {
      this.#counted = list;
      this.#ids = new Set(list.filter((row) => row.decision.next !== 'none').map((row) => row.id));
      return;
    }
    for (const change of changes) {
      if (change.type !== 'decision') continue;
      if (change.next === 'none') this.#ids.delete(change.id);
      else this.#ids.add(change.id);
    }
  }
}
