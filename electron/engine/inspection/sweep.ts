import type { TextRow } from '../postgres/connection.ts';
import type { Statement } from '../postgres/query-connection.ts';
import { type ServerMoment, type Statements, SWEEP_ROWS } from './statements.ts';

/** Walks the table by key, a page for each reconciliation, for rows that moved where no other read looks. */
export class Sweep {
  #after: string | null = null;
  #lapBegan: ServerMoment | null = null;
  #lastLapBegan: ServerMoment | null = null;

  next(statements: Statements): { bounds: Statement; rows: Statement } {
    const since = this.#after === null ? this.#lapBegan : (this.#lastLapBegan ?? this.#lapBegan);
    return { bounds: statements.pageBounds(this.#after), rows: statements.pageRows(this.#after, since) };
  }

  /** The ids of the finished rows, if the page just read was the whole table. */
  finishedIn(bounds: TextRow): string[] | null {
    return this.#after === null && Number(bounds.size) < SWEEP_ROWS ? JSON.parse(bounds.finished ?? '[]') : null;
  }

  advance(bounds: TextRow, now: ServerMoment, pageable: boolean): void {
    const isFirst = this.#after === null;
    const isLast = Number(bounds.size) < SWEEP_ROWS;
    if (isFirst) [this.#lastLapBegan, this.#lapBegan] = [this.#lapBegan, now];
    this.#after = isLast || !pageable ? null : (bounds.last as string);
  }
}
