// What keeps a waiting row of a hand-made table from being ready.
import { quoteName } from '../../../shared/quote.ts';
import type { RowState } from '../../../shared/vocabulary.ts';
import {
  type ColumnRoles,
  isCalendar,
  isFlag,
  isNamedAsTime,
  isNamedFor,
  isNumber,
  isOutcome,
  isTime,
} from './column-roles.ts';
import type { Column } from './table-shape.ts';
import { plainWord, snakeCase } from './words.ts';

// now() is older than the snapshot, and would call a row that was just inserted "not due".
export const NOW = 'statement_timestamp()';
const STATUS_LIKE = /(^|_)(status|state|phase|stage|outcome|result)(_|$)/;
const FLAG_LIKE = /^(is|has|was)_|(ed|done|sent|flag)$/;
const SENT = /sent|published|delivered|succe/i;

/** `lifted` is the opposite of `holds`, spelled so that an index can serve it. A later bar may cover it. */
interface Bar {
  state: RowState;
  holds: string;
  lifted?: string;
}

export const sql = (column: Column) => `j.${quoteName(column.name)}`;

/** A count that would be past the year 5000 is in the next finer unit, down to nanoseconds. */
export function time(column: Column): string {
  const value = sql(column);
  if (!isNumber(column)) return column.type === 'date' ? `${value}::timestamptz` : value;
  const unit = `CASE WHEN ${value} > 1e17 THEN 1e9 WHEN ${value} > 1e14 THEN 1e6 WHEN ${value} > 1e11 THEN 1e3 ELSE 1 END`;
  return `to_timestamp(CASE WHEN ${value} > 1e20 THEN 'infinity'::float8 WHEN ${value} < 0 THEN 0 ELSE ${value} / ${unit} END)`;
}

export function dueTime({ dueAt, createdAt, delay }: ColumnRoles): string | undefined {
  if (dueAt) return time(dueAt);
  return createdAt && delay && `(${time(createdAt)} + least(coalesce(${sql(delay)}, 0), 1e11) * interval '1 second')`;
}

const when = (state: RowState, holds: string): Bar => ({ state, holds, lifted: `(${holds}) IS NOT TRUE` });
const present = (state: RowState, column: Column): Bar => ({
  state,
  holds: `${sql(column)} IS NOT NULL`,
  lifted: `${sql(column)} IS NULL`,
});

/** NULL, false, 0 and an empty text are unset. */
function set(state: RowState, column?: Column): Bar[] {
  if (!column) return [];
  const value = sql(column);
  if (column.type === 'bool')
    return [{ state, holds: value, lifted: column.nullable ? `${value} IS NOT TRUE` : `NOT ${value}` }];
  const blank = isNumber(column) ? '0' : /char|text/.test(column.type) ? "''" : null;
  if (!blank) return [present(state, column)];
  const lifted = column.nullable ? `(${value} IS NULL OR ${value} = ${blank})` : `${value} = ${blank}`;
  return [{ state, holds: `${value} <> ${blank}`, lifted }];
}

/** Of an integer flag, only 0 and 1 are understood. */
function flagged(state: RowState, flag?: Column): Bar[] {
  if (!flag) return [];
  if (isNumber(flag)) return [{ state, holds: `${sql(flag)} = 1` }, ...set('unknown', flag)];
  return set(state, flag);
}

function future(state: RowState, column?: Column): Bar[] {
  if (!column) return [];
  const past = `${time(column)} <= ${NOW}`;
  return [
    {
      state,
      holds: `${time(column)} > ${NOW}`,
      lifted: column.nullable ? `(${sql(column)} IS NULL OR ${past})` : past,
    },
  ];
}

/** The first bar that holds gives the state. */
export function barsOf(all: ColumnRoles): Bar[] {
  // The user may have given a part to a column that had none.
  const roles = { ...all, spare: all.spare.filter((column) => !Object.values(all).includes(column)) };
  return [...ended(roles), ...taken(roles), ...doubts(roles), ...notDue(roles)];
}

function ended({
  status,
  doneFlag,
  failedFlag,
  cancelledFlag,
  finishedAt,
  failedAt,
  cancelledAt,
  spare,
}: ColumnRoles): Bar[] {
  const cancelled = [
    ...[cancelledAt, ...spare.filter((column) => isNamedFor('cancelledAt', column))].flatMap((column) =>
      set('cancelled', column),
    ),
    ...[cancelledFlag, ...spare.filter((column) => isFlag(column) && isNamedFor('cancelledFlag', column))].flatMap(
      (column) => flagged('cancelled', column),
    ),
  ];
  if (status) return [...cancelled, ...set('unknown', doneFlag), ...set('unknown', failedFlag)];
  const done = doneFlag ? flagged('done', doneFlag) : set('done', finishedAt);
  const failed = [...set('failed', failedAt), ...flagged('failed', failedFlag)];
  const recovered: Bar[] =
    failedAt && finishedAt && done[0]
      ? [{ state: 'done', holds: `${done[0].holds} AND ${time(finishedAt)} > ${time(failedAt)}` }]
      : [];
  // "Processed" may be set on a failure too, and "sent" is not.
  const bySending = doneFlag && !finishedAt && SENT.test(doneFlag.name);
  return [
    ...cancelled,
    ...recovered,
    ...(bySending ? [...done, ...failed] : [...failed, ...done]),
    ...(doneFlag ? set('unknown', finishedAt) : []),
    ...(doneFlag && isOutcome(doneFlag) ? [present('unknown', doneFlag)] : []),
  ];
}

function taken({ status, owner, worker, takenFlag, pickedUpAt, lockedAt, leaseUntil }: ColumnRoles): Bar[] {
  const unsettable = (column?: Column) => (column && (column.nullable || column.default !== null) ? column : undefined);
  const marks = [...set('running', lockedAt), ...set('running', unsettable(owner)), ...flagged('running', takenFlag)];
  if (!status) {
    if (marks.length === 0 && !leaseUntil) marks.push(...set('running', pickedUpAt));
    // A bare "worker" may as well name the code that is to run the job.
    marks.push(...set(worker && plainWord(worker.name) === 'worker' ? 'unknown' : 'running', unsettable(worker)));
  }
  const [leased] = set('running', leaseUntil);
  if (!leased) return marks;
  // A lease that has run out overrides the marks of its holder.
  return [
    ...future('running', leaseUntil),
    ...(leaseUntil && (leaseUntil.nullable || isNumber(leaseUntil)) ? marks : []).map(({ state, holds }) =>
      when(state, `${holds} AND ${leased.lifted}`),
    ),
  ];
}

/** Whether a column without a part might be what marks a job as finished. */
export function mayMarkEnd(column: Column): boolean {
  const name = snakeCase(column.name);
  if (
    /^(last_?)?(updated?|modified|changed)/.test(name) ||
    isNamedFor('createdAt', column) ||
    isNamedFor('dueAt', column)
  )
    return false;
  if (column.type === 'bool' || STATUS_LIKE.test(name) || (isFlag(column) && FLAG_LIKE.test(name))) return true;
  return (
    (isCalendar(column) || isNamedAsTime(column)) && (column.nullable || (isNumber(column) && column.default !== null))
  );
}

function doubts({ status, doneFlag, finishedAt, spare }: ColumnRoles): Bar[] {
  const endings = ['doneFlag', 'failedFlag', 'finishedAt', 'failedAt'] as const;
  return spare.flatMap((column) => {
    if (isNamedFor('dueAt', column)) return isTime(column) ? [] : set('unknown', column);
    if (status || !mayMarkEnd(column)) return [];
    if (doneFlag ?? finishedAt) return endings.some((role) => isNamedFor(role, column)) ? set('unknown', column) : [];
    // As a status, 0 is a value like any other.
    return column.type !== 'bool' && STATUS_LIKE.test(snakeCase(column.name))
      ? [present('unknown', column)]
      : set('unknown', column);
  });
}

function notDue(roles: ColumnRoles): Bar[] {
  if (!roles.dueAt) {
    const due = dueTime(roles);
    return due ? [when('scheduled', `${due} > ${NOW}`)] : [];
  }
  const others = roles.spare.filter((column) => isNamedFor('dueAt', column) && isTime(column));
  return [roles.dueAt, ...others].flatMap((column) => future('scheduled', column));
}
