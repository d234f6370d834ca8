// Questions to a sample's rows. A table holds its own history: old rows show how jobs end, and the newest how they begin.
import { isCalendar, isNumber, isSetByFalse, isWord, mayBeDuration, mayBeTimeByName } from './column-roles.ts';
import { INFINITE, type Sample, type SampledRow, STATE_WORD } from './table-sample.ts';
import type { TableColumn } from './table-shape.ts';
import type { StatusValue } from './words.ts';

export type Kind =
  | 'null'
  /** False, 0, a text that is empty or its column's default, or a date at the start of time. */
  | 'blank'
  /** True, 1, or any text. */
  | 'set'
  | 'stateWord'
  /** Any other number that is too small to be a time. */
  | 'small'
  /** Large enough for a time, but too far from the present or too round, in a column that may hold no times. */
  | 'duration'
  | 'past'
  | 'future'
  | 'farOff'
  | 'infinite';

type Column = TableColumn | undefined;

interface Cell {
  kind: Kind;
  /** Of a time: seconds from the moment when the row was read. */
  value: number;
}

export interface Row {
  status: StatusValue;
  cells: Map<string, Cell>;
  isGone: boolean;
  /** Higher for a row that was added later. */
  order: number;
  /** Its creation, and the latest of its past times. NaN in a table that keeps no times. */
  createdAt: number;
  changedAt: number;
}

/** In seconds since 1970. As a duration, the second is over 31 years. */
const [YEAR_1971, YEAR_2001] = [31_536_000, 1e9];
export const YEAR_9000 = 221_845_392_000;
const YEAR = 3.2e7;
/** By how many seconds an application's clock may be ahead of the server's. */
const CLOCK_SKEW = 10;
const UNSET: (Kind | undefined)[] = [undefined, 'null', 'blank', 'farOff', 'infinite'];
/** Fewer rows than this are no history. */
export const HISTORY_ROWS = 15;
/** A row is left behind once workers have taken jobs that were added this much later. */
const BEHIND = { seconds: 300, keys: 15 };

/** `zoneOffset` is how far a timestamp without a zone may be ahead of UTC, in seconds. */
function cellOf(column: TableColumn, raw: number | null, now: number, zoneOffset: number): Cell {
  if (raw === null) return { kind: 'null', value: Number.NaN };
  if (isSetByFalse(column)) return { kind: raw ? 'blank' : 'set', value: 1 - raw };
  if (raw === 0 || (isCalendar(column) && raw < YEAR_1971)) return { kind: 'blank', value: 0 };
  if (isWord(column) && raw === STATE_WORD) return { kind: 'stateWord', value: 1 };
  if (!isCalendar(column) && raw < YEAR_2001) return { kind: raw === 1 ? 'set' : 'small', value: raw };
  const seconds = isNumber(column) ? raw / (raw > 5e17 ? 1e9 : raw > 5e14 ? 1e6 : raw > 5e11 ? 1e3 : 1) : raw;
  const value = seconds - now - (column.type === 'timestamp' ? zoneOffset : 0);
  if (seconds >= YEAR_9000) return { kind: raw === INFINITE ? 'infinite' : 'farOff', value };
  const mayBeNoTime = mayBeDuration(column) || (isNumber(column) && !mayBeTimeByName(column));
  if (mayBeNoTime && (value < -5 * YEAR || value > YEAR || seconds % 1e7 === 0)) return { kind: 'duration', value };
  return { kind: value > CLOCK_SKEW ? 'future' : 'past', value };
}

export const valueIn = (row: Row, column: Column) => row.cells.get(column?.name ?? '')?.value ?? Number.NaN;
export const kindIn = (row: Row, column: Column) => row.cells.get(column?.name ?? '')?.kind;
export const isSetIn = (row: Row, ...columns: Column[]) =>
  columns.some((column) => !UNSET.includes(kindIn(row, column)));

/** Some of a sample's rows, the oldest first. */
export class SampledRows {
  readonly list: readonly Row[];

  static of(sample: Sample, all: TableColumn[], createdAt: Column, zoneOffset: number): SampledRows {
    const columns = sample.columns.map((name) => all.find((column) => column.name === name) as TableColumn);
    const serial = columns.findIndex((column) => column.identity || /^nextval/.test(column.default ?? ''));
    const toRow = ({ status, values, readAt, isGone = false }: SampledRow): Row => {
      const cells = new Map(
        columns.map((column, at) => [column.name, cellOf(column, values[at] ?? null, readAt, zoneOffset)]),
      );
      const times = [...cells.values()].flatMap(({ kind, value }) => (kind === 'past' ? value : []));
      const stated = cells.get(createdAt?.name ?? '');
      const [first, last] = times.length > 0 ? [Math.min(...times), Math.max(...times)] : [Number.NaN, Number.NaN];
      const created = stated?.kind === 'past' ? stated.value : first;
      // A row that has moved on was in an early stage, so it counts among the newest.
      const order = isGone ? INFINITE : (values[serial] ?? created);
      return { status, cells, isGone, order, createdAt: created, changedAt: last };
    };
    const rows = sample.rows.map(toRow);
    const place = ({ order }: Row) => (Number.isNaN(order) ? INFINITE : order);
    return new SampledRows(rows.sort((a, b) => place(a) - place(b)));
  }

  private constructor(list: readonly Row[]) {
    this.list = list;
  }

  get count(): number {
    return this.list.length;
  }

  where(test: (row: Row) => unknown): SampledRows {
    return new SampledRows(this.list.filter(test));
  }

  /** The same rows, with a count that runs down from `start` turned into one that runs up from 0. */
  countingUp({ name }: TableColumn, start: number): SampledRows {
    const turn = (value: number): Cell => ({
      value,
      kind: value === 0 ? 'blank' : Number.isNaN(value) ? 'null' : 'small',
    });
    return new SampledRows(
      this.list.map((row) => ({
        ...row,
        cells: new Map(row.cells).set(name, turn(start - (row.cells.get(name)?.value ?? Number.NaN))),
      })),
    );
  }

  without({ list }: SampledRows): SampledRows {
    const left = new Set(list);
    return this.where((row) => !left.has(row));
  }

  withStatus(test: (status: StatusValue) => unknown): SampledRows {
    return this.where(({ status }) => test(status));
  }

  /** Those in which the column has one of these kinds of value. */
  having(column: Column, ...kinds: Kind[]): SampledRows {
    return this.where((row) => kinds.includes(kindIn(row, column) as Kind));
  }

  /** Those in which any of the columns is set. A far-off date stands for none. */
  setIn(...columns: Column[]): SampledRows {
    return this.where((row) => isSetIn(row, ...columns));
  }

  /** Those in which none of them is. */
  unsetIn(...columns: Column[]): SampledRows {
    return this.where((row) => !isSetIn(row, ...columns));
  }

  /** The share of them in which any of the columns is set; NaN if there are none. */
  shareSet(...columns: Column[]): number {
    return this.setIn(...columns).count / this.count;
  }

  /** What they have in a column, or what `measure` gives, the lowest first. */
  sorted(measure: Column | ((row: Row) => number)): number[] {
    const numbers = this.list.map((row) => (typeof measure === 'function' ? measure(row) : valueIn(row, measure)));
    return numbers.filter((number) => !Number.isNaN(number)).sort((a, b) => a - b);
  }

  median(measure: Column | ((row: Row) => number)): number {
    const numbers = this.sorted(measure);
    return numbers[numbers.length >> 1] ?? Number.NaN;
  }

  newest(count: number): SampledRows {
    return new SampledRows(this.list.slice(-count));
  }

  /** The rows that were added after all of `some`. */
  after(some: SampledRows): SampledRows {
    const last = some.list.findLast(({ isGone }) => !isGone);
    return new SampledRows(this.list.slice(last ? this.list.indexOf(last) + 1 : 0)).without(some);
  }

  /** Whether `some` are most of the rows, apart from the newer ones. */
  isMostly(some: SampledRows): boolean {
    return some.count >= HISTORY_ROWS && some.count > 0.6 * (this.count - this.after(some).count);
  }

  /** Those that have not changed since long before the last of the `taken` jobs was added. */
  leftBehind(taken: SampledRows): SampledRows {
    const last = taken.list.findLast(({ isGone, order }) => !isGone && !Number.isNaN(order));
    return this.where(({ isGone, order, changedAt }) => {
      if (isGone || !last) return false;
      return Number.isNaN(changedAt) ? order + BEHIND.keys <= last.order : changedAt + BEHIND.seconds < last.createdAt;
    });
  }
}
