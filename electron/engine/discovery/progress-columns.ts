// Which columns mark a job's start, its end and its due time: names propose them, and the claim and the rows decide.
import { isUpperBound, testsOn, wantsUnset } from './claims.ts';
import { canBeFlag, isCalendar, isNamedFor, isNumber, isText } from './column-roles.ts';
import type { Reading } from './reading.ts';
import { HISTORY_ROWS, type SampledRows, valueIn } from './sampled-rows.ts';
import { BOOKKEEPING, CLAIM_MARK, EXPIRY, holdsTimes, RETENTION } from './spare-columns.ts';
import type { Index, TableColumn } from './table-shape.ts';
import { plainWord, type Role, stemsOf } from './words.ts';

/** `start_time` may be a planned time. A `started_at` in the future only shows that a worker's clock is fast. */
const PLANNED = /^(start|begin|end|finish|lock|published)$/;
/** However many rows have such a mark, they may all be stuck. */
const HOLDING = /claim|lock|reserv|leas|start|run|progress|processing|busy|flight/i;
/** By how many seconds two times that were written together may differ. */
const TOGETHER = 2;

const isFlag = (column: TableColumn, rows: SampledRows) =>
  canBeFlag(column) && rows.setIn(column).count === rows.having(column, 'set').count;

/** The columns that most rows have and new ones lack, those that are set last first. */
export function stampsIn(reading: Reading): TableColumn[] {
  const { rows, shape, columns } = reading;
  const isStamp = (column: TableColumn) => {
    const set = rows.setIn(column);
    const newer = rows.after(set).count;
    // An optional value may be missing from a few new rows by chance.
    const isSure =
      newer >= 3 || (newer > 0 && newer + set.count === rows.count) || reading.testsOn(column).some(wantsUnset);
    return column !== columns.status && rows.isMostly(set) && isSure;
  };
  const timeOf = (column: TableColumn) => rows.having(column, 'past').median(column) || 0;
  return shape.columns
    .filter(isStamp)
    .sort((a, b) => rows.after(rows.setIn(b)).count - rows.after(rows.setIn(a)).count || timeOf(b) - timeOf(a));
}

/** A time that marks an event is unset until then, and never in the future. */
export function checkEventTimes(reading: Reading, placeholders: TableColumn[]): void {
  const { rows, columns } = reading;
  const stamps = stampsIn(reading);
  // A number has 0 for "not yet", so it has to be set even in a job that has not run.
  const hasUnrun =
    stamps.some((stamp) => rows.unsetIn(stamp).count > 0) || rows.having(columns.dueAt, 'future').count > 0;
  for (const role of ['pickedUpAt', 'lockedAt', 'finishedAt', 'failedAt', 'cancelledAt'] as const) {
    const column = columns[role];
    if (!column || !reading.isGuessed(role)) continue;
    const stems = stemsOf(column.name);
    const isRequired = !column.nullable && !placeholders.includes(column);
    const isEarly =
      /^(finished|failed|cancelled)At/.test(role) ||
      (stems.some((stem) => PLANNED.test(stem)) && reading.isGivenAtInsert(column));
    const isInAll =
      hasUnrun && rows.unsetIn(column).count === 0 && (isRequired || (rows.count >= HISTORY_ROWS && isEarly));
    const isAlwaysSet = (isRequired && isCalendar(column)) || isInAll;
    const isPlan = stems.some((stem) => PLANNED.test(stem)) && rows.having(column, 'future').count > 0;
    if (!isAlwaysSet && !isPlan) continue;
    reading.assign(
      role,
      undefined,
      `${column.name} is ${isAlwaysSet ? 'set in every row' : 'in the future in some rows'}`,
    );
    if (isInAll && (isNumber(column) || !isPlan)) reading.explained.add(column);
    if (stems.includes('start') && !columns.dueAt && (isPlan || !isInAll))
      reading.assign('dueAt', column, 'it is named as a start, and set before a job has run');
  }
  const { createdAt } = columns;
  if (
    createdAt &&
    !columns.dueAt &&
    reading.hasHistory &&
    rows.having(createdAt, 'future').where((row) => valueIn(row, createdAt) > 900).count > 0 &&
    rows.newest(1).having(createdAt, 'past').count > 0
  ) {
    reading.assign('createdAt', undefined, `${createdAt.name} is in the future in some rows`);
    reading.assign('dueAt', createdAt, 'it is in the future in some rows');
  }
  if (columns.createdAt && stamps.includes(columns.createdAt))
    reading.assign('createdAt', undefined, `new rows have no ${columns.createdAt.name}`);
  const isEarliest = (column: TableColumn) =>
    rows.having(column, 'past').where((row) => valueIn(row, column) === row.createdAt).count === rows.count;
  const earliest =
    rows.count >= HISTORY_ROWS &&
    !columns.createdAt &&
    reading.spare.find(
      (column) => isEarliest(column) && stamps.length > 0 && !BOOKKEEPING.test(plainWord(column.name)),
    );
  if (earliest) reading.assign('createdAt', earliest, 'it is the earliest time in every row');
}

/** In a table that keeps its jobs, the stamp that is set last marks their end. */
export function findEnd(reading: Reading): void {
  const { rows, columns } = reading;
  if (columns.status ?? columns.doneFlag ?? columns.finishedAt) return;
  if (reading.deletesJobs || !reading.isGuessed('finishedAt')) return;
  const stamps = stampsIn(reading);
  const newerThan = (column: TableColumn) => rows.after(rows.setIn(column)).count;
  const end = stamps.find((column) => {
    const role = (Object.keys(columns) as Role[]).find((each) => columns[each] === column);
    const isFree = role ? /^(pickedUp|taken|cancelled)/.test(role) : !BOOKKEEPING.test(plainWord(column.name));
    return (
      isFree &&
      !HOLDING.test(column.name.replace(/.*(stop|end|finish|done|complet)/i, '')) &&
      (holdsTimes(column, rows) || isFlag(column, rows))
    );
  });
  if (!end || newerThan(end) < newerThan(stamps[0] as TableColumn)) return;
  for (const role of Object.keys(columns) as Role[])
    if (columns[role] === end) reading.assign(role, undefined, `${end.name} marks the end`);
  reading.assign(isFlag(end, rows) ? 'doneFlag' : 'finishedAt', end, 'old rows have it set, and new ones do not');
}

/** What the claim sets, and needs unset, marks a job as taken. So does a stamp on jobs that have neither ended nor failed. */
export function findStart(reading: Reading): void {
  const { rows, columns } = reading;
  const [stamps, untried] = [stampsIn(reading), reading.open.without(reading.tried(reading.open))];
  for (const column of reading.spare) {
    const isClaims = reading.isSetByClaim(column) && testsOn(reading.claimed.flat(), column).some(wantsUnset);
    const isNamed =
      CLAIM_MARK.test(plainWord(column.name)) &&
      reading.hasHistory &&
      rows.newest(3).shareSet(column) === 0 &&
      reading.open.setIn(column).count > 0;
    const isLock = isClaims || (isNamed && reading.valuesMeaning('running').length === 0);
    const isStart =
      reading.done.count > 0 &&
      stamps.includes(column) &&
      (untried.setIn(column).count > 0 ||
        reading.isSetByClaim(column) ||
        reading.ran.without(reading.done).shareSet(column) === 1) &&
      !BOOKKEEPING.test(plainWord(column.name));
    const give = (role: Role, reason: string) => columns[role] ?? reading.assign(role, column, reason);
    const reason = isClaims ? "the workers' claim sets it" : 'it is set before a job ends';
    if (!isLock && !isStart) continue;
    if (!holdsTimes(column, rows)) {
      if (column.type === 'bool') give('takenFlag', reason);
      else if (isLock) give(isText(column) || column.type === 'uuid' ? 'owner' : 'worker', reason);
      else if (/owner|node|host|worker|runner|agent|instance|consumer/i.test(column.name)) give('worker', reason);
    } else if (
      rows.having(column, 'future').count > 0 ||
      testsOn(reading.sets, column).some(({ hasOffset }) => hasOffset)
    ) {
      if (isLock) give('leaseUntil', reason);
    } else {
      give('pickedUpAt', reason);
      if (isLock) give('lockedAt', reason);
    }
  }
}

/** How many jobs ended before this time, or are running though every job has it ahead. */
export function endedBefore(reading: Reading, column: TableColumn): number {
  const {
    done,
    rows,
    columns: { finishedAt },
  } = reading;
  const isAhead = reading.hasHistory && rows.having(column, 'future').count === rows.count;
  const future = (isAhead ? reading.ran : done).having(column, 'future');
  const slack = finishedAt?.type === column.type ? TOGETHER : 15 * 3600;
  const ended = done.having(column, 'past').having(finishedAt, 'past');
  return future.count + ended.where((row) => valueIn(row, column) > valueIn(row, finishedAt) + slack).count;
}

/** The waiting rows in which the time is that of their creation. */
function dueAtOnce({ open }: Reading, column: TableColumn): SampledRows {
  return open.having(column, 'past').where((row) => Math.abs(valueIn(row, column) - row.createdAt) < TOGETHER);
}

export function findDueTimes(reading: Reading): void {
  const { columns, rows, claimed } = reading;
  const { dueAt } = columns;
  const isDeadline =
    dueAt &&
    reading.isGuessed('dueAt') &&
    !testsOn(claimed.flat(), dueAt).some(isUpperBound) &&
    /due|schedul|eta/i.test(dueAt.name) &&
    dueAtOnce(reading, dueAt).count < 2 &&
    endedBefore(reading, dueAt) >= Math.max(2, reading.done.setIn(dueAt).count / 2);
  if (isDeadline) {
    reading.assign('dueAt', undefined, `jobs ended before their ${dueAt.name}`);
    reading.explained.add(dueAt);
  }
  if (columns.delay || (!columns.dueAt && !reading.isGuessed('dueAt'))) return;
  for (const column of reading.spare.filter((each) => holdsTimes(each, rows))) {
    const reason = dueReason(reading, column);
    if (reason && !columns.dueAt) reading.assign('dueAt', column, reason);
    else if (columns.dueAt && (isNamedFor('dueAt', column) || (reason && !reading.isSetByClaim(column))))
      reading.otherDueTimes.push(column);
  }
}

/** Why a time whose name says nothing is a due time, if it is. */
function dueReason(reading: Reading, column: TableColumn): string | null {
  const { shape, columns, open, ran, claimed } = reading;
  const name = plainWord(column.name);
  const isEvent = (['createdAt', 'pickedUpAt', 'finishedAt', 'failedAt'] as const).some((role) =>
    isNamedFor(role, column),
  );
  if (isEvent || BOOKKEEPING.test(name)) return null;
  const untaken = open.unsetIn(columns.owner, columns.worker, columns.takenFlag, columns.lockedAt);
  const future = untaken.having(column, 'future');
  // A parameter may as well be the present less a timeout.
  const isPlain = future.count > 0 || !reading.isSetByClaim(column);
  if (isPlain && testsOn(claimed.flat(), column).some((test) => isUpperBound(test) && !test.hasOffset))
    return "the workers' claim waits for it";
  if (claimed.length > 0 || future.count === 0 || RETENTION.test(name)) return null;
  if (columns.createdAt && dueAtOnce(reading, column).count >= 2)
    return "it is a new job's creation time, and in the future in others that wait";
  if (EXPIRY.test(name) || endedBefore(reading, column) > 0) return null;
  const holds = (index: Index, other?: TableColumn) => index.columns.some((each) => each.name === other?.name);
  if (reading.indexes.some((index) => holds(index, column)))
    return 'the index of waiting jobs runs by it, and some are in the future';
  const selectors = [columns.status, columns.doneFlag, columns.takenFlag];
  const selector = selectors.find((each) => shape.indexes.some((index) => holds(index, column) && holds(index, each)));
  if (selector) return `an index holds it with ${selector.name}, and it is in the future in waiting rows`;
  const tried = reading.tried(open);
  if (
    tried.count >= 2 &&
    tried.shareSet(column) === 1 &&
    tried.having(column, 'past').count > 0 &&
    open.unsetIn(column).count > 0
  )
    return 'jobs that wait for a retry have it, and new ones do not';
  return ran.having(column, 'past').count >= 5 ? 'it is in the future in waiting rows, and no job ran before it' : null;
}

/** Whether a claim moves the due time forward, so that it serves as a lease too. */
export function claimMovesDue(reading: Reading): boolean {
  const { columns, open, done, claimed } = reading;
  const { dueAt, attempts, error } = columns;
  if (!dueAt || reading.sets.length > 0) return reading.isSetByClaim(dueAt);
  const once = done.without(reading.failedBefore(done));
  if (once.count >= HISTORY_ROWS) {
    const moved = once.setIn(dueAt).where((row) => valueIn(row, dueAt) > row.createdAt + 10);
    return moved.count > 0.8 * once.count;
  }
  const hidden = reading.tried(open.having(dueAt, 'future'));
  if (open.setIn(error).count > 0) return hidden.unsetIn(error).count > 0;
  return (
    claimed.length === 0 &&
    (/visib|timeout|^vt$/i.test(dueAt.name) || /read|receiv|deliver|dequeue|consum/i.test(attempts?.name ?? ''))
  );
}
