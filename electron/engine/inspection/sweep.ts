import type { TextRow } from '../postgres/connection.ts';
import type { Statement } from '../postgres/query-connection.ts';
import { type Mark, type Statements, SWEEP_ROWS } from './statements.ts';

/** Walks the table by key, a page for each reconciliation, for rows that moved where no other read looks. */
export class Sweep {
  #after: string | null = null;
  #lapBegan: Mark | null = null;
  #lastLapBegan: Mark | null = null;

  next(statements: Statements): { bounds: Statement; rows: Statement } {
    const since = this.#after === null ? this.#lapBegan : (this.#lastLapBegan ?? this.#lapBegan);
    return { bounds: statements.pageBounds(this.#after), rows: statements.pageRows(this.#after, since) };
  }

  /** Returns the ids of the finished rows, if this one page was the whole table. */
  advance(bounds: TextRow, now: Mark, pageable: boolean): string[] | null {
    const isFirst = this.#after === null;
    const isLast = Number(bounds.size) < SWEEP_ROWS;
    if (isFirst) [this.#lastLapBegan, this.#lapBegan] = [this.#lapBegan, now];
    this.#after = isLast || !pageable ? null : (bounds.last as string);
    return isFirst && isLast ? JSON.parse(bounds.finished ?? '[]') : null;
  }
}
