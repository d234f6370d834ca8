// What to make of a column whose name gives it no role: a due time after all, a trait, a possible blocker, or nothing.
import {
  canBeFlag,
  canBeTime,
  isCalendar,
  isCount,
  isNamedAsMoment,
  isNamedAsTime,
  isNamedFor,
  isNumber,
  isText,
  isWord,
  mayBeTimeByName,
  type NamedColumns,
  type PossibleBlocker,
} from './column-roles.ts';
import { type Claim, defaultOf, mustBePast } from './sql-terms.ts';
import { waitingIndexes } from './status-meanings.ts';
import { type Sample, SampledRows, VALUE } from './table-sample.ts';
import type { Index, TableColumn, TableShape } from './table-shape.ts';
import { plainWord, snakeCase } from './words.ts';

const MOST_TRAITS = 4;
const FEW_VALUES = 50;

const BOOKKEEPING =
  /^last(?!run)|^latest|update|modif|changed|touched|heartbeat|retried|checked|occurred|^(timestamp|ts|date|day)$/;
const EXPIRY = /expir|deadline|validuntil|timeout/;
const RETENTION = /keep|retain|retention|purge|ttl|delete|repeat|expected|estimat/;
const STATUS_LIKE = /(^|_)(status|state|phase|stage|outcome|result)(_|$)/;
const FLAG_LIKE = /^(is|has|was)_|(ed|done|sent|flag|hold)$/;
const HOLDS = /pause|suspend|block|hold|held|disabled|frozen|skip|ignore|archiv|draft/;
const ENABLES = /^(is)?(enabled|active|approved|ready|confirmed|released|valid|runnable)$/;
const OPTION =
  /urgent|priority|unique|html|test|debug|force|encrypt|compress|recurr|periodic|^(should|send|use|allow|notify)/;
const DEPENDENCY = /^(depend|blockedby|waitfor|waiton|prereq|parents$|parentids$|after.*id$)/;
const ATTEMPTS_LEFT = /^(attempts|tries|retries)(left|remaining)$|^remaining(attempts|tries|retries)$/;
const CLAIM_MARK = /^(lock(?!version)|claim|lease|reserv|receipt)|^(job)?(owner|token|pid)$/;
const TRAIT =
  /priority|^(tenant|org|organi[sz]ation|account|workspace|shard|region|pool|lane|group|jobgroup|team|project|customer|concurrency|partition|strand)(id|key|name)?$/;

export function isEpoch(column: TableColumn, rows: SampledRows): boolean {
  // Under any other name, every value has to be near the present.
  const isNear = !/(id|key)$/i.test(column.name) && rows.having(column, VALUE.duration, VALUE.farOff).count === 0;
  return (
    canBeTime(column) &&
    (mayBeTimeByName(column) || (isNear && rows.setIn(column).count > 0)) &&
    rows.having(column, VALUE.set, VALUE.small).count === 0 &&
    (isNamedAsMoment(column) || rows.setIn(column).count > 0)
  );
}

export function holdsTimes(column: TableColumn, rows: SampledRows): boolean {
  return isCalendar(column) || (isEpoch(column, rows) && rows.having(column, VALUE.duration).count === 0);
}

export const mayCountDown = (column: TableColumn) =>
  isCount(column) && (ATTEMPTS_LEFT.test(plainWord(column.name)) || isNamedFor('attempts', column));

export interface ColumnContext {
  columns: NamedColumns;
  rows: SampledRows;
  waiting: SampledRows;
  /** The rows that a worker has taken. */
  ran: SampledRows;
  /** A column or a status value tells a job that a worker holds. */
  showsClaim: boolean;
  /** The claim or the index of waiting jobs names the column. */
  isTested: boolean;
  /** It does so with IS NULL. */
  mustBeNull: boolean;
  /** It does so with a limit, as in `strikes < 3`. */
  hasLimit: boolean;
  /** What asks for the flag to be true. An index may be one of waiting jobs, or of those that are held. */
  trueIn?: 'claim' | 'index';
  /** Jobs have finished before this time, or the user said that there is no due time. */
  ranBefore: boolean;
}

/** Why a time whose name says nothing is the due time, if it is. */
export function dueReason(
  column: TableColumn,
  shape: TableShape,
  claims: Claim[],
  { columns, waiting, ran, ranBefore }: ColumnContext,
): string | null {
  const name = plainWord(column.name);
  if ([BOOKKEEPING, EXPIRY, RETENTION].some((pattern) => pattern.test(name)) || isNamedFor('createdAt', column))
    return null;
  if (claims.some(({ conditions }) => mustBePast(conditions, column.name))) return "the workers' claim waits for it";
  if (ranBefore || waiting.having(column, VALUE.future).count === 0) return null;
  const holds = (index: Index, other?: TableColumn) => index.columns.some((each) => each.name === other?.name);
  if (waitingIndexes(shape).some((index) => holds(index, column))) {
    return 'the index of waiting jobs runs by it, and some are in the future';
  }
  const selectors = [columns.status, columns.doneFlag, columns.takenFlag];
  const selector = selectors.find((each) => shape.indexes.some((index) => holds(index, column) && holds(index, each)));
  if (selector) return `an index holds it with ${selector.name}, and it is in the future in waiting rows`;
  return ran.having(column, VALUE.past).count >= 5
    ? 'it is in the future in waiting rows, and no job ran before it'
    : null;
}

/**
 * The values at which a column without a role may hold a job back, or mark it as taken or finished.
 * A time, a flag or a word with a default is in doubt wherever it differs from a new row's, until the rows explain it.
 */
export function blockingValues(
  column: TableColumn,
  { columns, rows, waiting, ran, showsClaim, isTested, mustBeNull, hasLimit, trueIn, ranBefore }: ColumnContext,
): PossibleBlocker['when'][] {
  const { status, doneFlag, finishedAt } = columns;
  const name = plainWord(column.name);
  const initial = defaultOf(column);
  const isOn = canBeFlag(column) && /^(true|1)$/.test(initial ?? '');
  const changed = (some: SampledRows) => (isOn ? some.having(column, VALUE.blank) : some.setIn(column)).count;
  const isInAll = (some: SampledRows) => changed(some) === some.count;
  // Every job that ran has it, and new ones do not.
  const mayMarkClaim = !showsClaim && ran.count > 0 && isInAll(ran) && !isInAll(waiting);
  // With no status, all rows may have it because all are finished.
  const isGivenAtInsert = status && column.default === null && column.type !== 'bool' && isInAll(rows);
  const isExplained = changed(ran) > 0 ? !mayMarkClaim : isGivenAtInsert;
  if (DEPENDENCY.test(name) && (column.nullable || /^(_|json)/.test(column.type))) return ['set'];

  if (isCalendar(column) || isEpoch(column, rows)) {
    // A second cancellation time is read as such, and a second creation time blocks nothing.
    if (isNamedFor('cancelledAt', column) || isNamedFor('createdAt', column) || RETENTION.test(name)) return [];
    // An expiry that is set at insert, beside a due time, is a deadline and not a lease.
    const isDeadline = status || showsClaim || (columns.dueAt && isCalendar(column) && !column.nullable);
    if (EXPIRY.test(name)) return isDeadline ? ['past'] : ['set'];
    if (BOOKKEEPING.test(name))
      return !status && !showsClaim && /heartbeat/.test(name) && column.nullable ? ['set'] : [];
    const isEvent = (['pickedUpAt', 'finishedAt', 'failedAt'] as const).some((role) => isNamedFor(role, column));
    // A status outranks the times that an earlier run has left.
    const mayMark = status
      ? !isEvent && !isExplained
      : !isExplained || !showsClaim || (isEvent && !isNamedFor('pickedUpAt', column));
    const isHold = mustBeNull || (HOLDS.test(name) && !/until/.test(name));
    const isStamped = /now|timestamp\(\)|current_/i.test(column.default ?? '');
    const startsUnset = (column.nullable || isNumber(column)) && !isStamped && !isNamedFor('dueAt', column);
    if (startsUnset && (isHold || mayMark)) return ['set'];
    return ranBefore ? [] : ['future'];
  }
  // A time that is kept as text, or that counts from something else than 1970.
  if (
    isNamedFor('dueAt', column) &&
    (isText(column) ? isNamedAsTime(column) : isNumber(column) && /(at|until)$/.test(name))
  ) {
    return ['set'];
  }
  const isHarmless = !isTested && (isExplained || OPTION.test(name));
  if (column.type === 'bool' || (isCount(column) && (FLAG_LIKE.test(snakeCase(column.name)) || ENABLES.test(name)))) {
    if (isNamedFor('cancelledFlag', column)) return [];
    if (ENABLES.test(name) || trueIn === 'claim') return ['unset'];
    if (HOLDS.test(name) || isNamedFor('doneFlag', column) || isNamedFor('failedFlag', column)) return ['set'];
    if (isHarmless || (!isTested && rows.having(column, VALUE.small).count > 0)) return [];
    return trueIn && initial === undefined ? ['set', 'unset'] : [isOn ? 'unset' : 'set'];
  }
  if (mayCountDown(column) && (!columns.attempts || ATTEMPTS_LEFT.test(name))) return ['unset'];
  if (mustBeNull) return ['present'];
  if (TRAIT.test(name)) return [];
  if (hasLimit) return ['set'];
  const showsEnd = Boolean(status ?? doneFlag ?? finishedAt);
  const mayBeStatus = STATUS_LIKE.test(snakeCase(column.name)) || rows.having(column, VALUE.stateWord).count > 0;
  if (!showsEnd && mayBeStatus) return ['present'];
  // Where no other column shows a job's progress, a number may.
  const mayBeCode = isCount(column) && !showsEnd && !showsClaim && !/attempt|tr(y|ie)/.test(name);
  if (initial && (isWord(column) || mayBeCode)) return isHarmless ? [] : ['changed'];
  const isOptional = column.nullable || initial !== undefined;
  const isMark = CLAIM_MARK.test(name) ? !status || !isExplained : mayMarkClaim && !isOn;
  return isOptional && !showsClaim && isMark ? ['set'] : [];
}

/** Fixed at insert and with few values, so that workers may choose by it. */
function isTrait(column: TableColumn, { distinct }: Sample, rows: SampledRows, { queue, task }: NamedColumns): boolean {
  const values = distinct[column.name];
  if (values === undefined || values > FEW_VALUES || column === queue || column === task) return false;
  if (TRAIT.test(plainWord(column.name))) return true;
  // A column that workers fill in has to start as NULL or with a default.
  const isGiven = !column.nullable && column.default === null;
  return (
    isWord(column) &&
    (isGiven || column.labels !== null) &&
    !STATUS_LIKE.test(snakeCase(column.name)) &&
    values > 1 &&
    rows.count >= 10 * values
  );
}

/** Those that are named for it come first. */
export function traitsAmong(candidates: TableColumn[], sample: Sample, columns: NamedColumns): TableColumn[] {
  const isNamed = ({ name }: TableColumn) => Number(TRAIT.test(plainWord(name)));
  const traits = candidates.filter((column) => isTrait(column, sample, new SampledRows(sample), columns));
  return traits.sort((a, b) => isNamed(b) - isNamed(a)).slice(0, MOST_TRAITS);
}
