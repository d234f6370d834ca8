// What to make of a column that has no role: a trait, a possible blocker, or nothing.
import { branchesIn, isUpperBound, requires, wantsUnset } from './claims.ts';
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
import type { Reading } from './reading.ts';
import { HISTORY_ROWS, type SampledRows } from './sampled-rows.ts';
import { defaultOf } from './sql-terms.ts';
import type { Sample } from './table-sample.ts';
import type { TableColumn } from './table-shape.ts';
import { plainWord, snakeCase } from './words.ts';

const MOST_TRAITS = 4;
const FEW_VALUES = 50;

export const BOOKKEEPING =
  /^last(?!run)|^latest|update|modif|changed|touched|heartbeat|retried|checked|occurred|^(timestamp|ts|date|day)$/;
export const EXPIRY = /expir|deadline|validuntil|timeout/;
export const RETENTION = /keep|retain|retention|purge|ttl|delete|repeat|expected|estimat/;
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
  const isNear = !/(id|key)$/i.test(column.name) && rows.having(column, 'duration', 'farOff').count === 0;
  return (
    canBeTime(column) &&
    (mayBeTimeByName(column) || (isNear && rows.setIn(column).count > 0)) &&
    rows.having(column, 'set', 'small').count === 0 &&
    (isNamedAsMoment(column) || rows.setIn(column).count > 0)
  );
}

export function holdsTimes(column: TableColumn, rows: SampledRows): boolean {
  return isCalendar(column) || (isEpoch(column, rows) && rows.having(column, 'duration').count === 0);
}

export const mayCountDown = (column: TableColumn) =>
  isCount(column) && (ATTEMPTS_LEFT.test(plainWord(column.name)) || isNamedFor('attempts', column));

/**
 * The values at which a column without a role may hold a job back, or mark it as taken or finished.
 * A time, a flag or a word with a default is in doubt wherever it differs from a new row's, until the rows explain it.
 */
export function blockingValues(reading: Reading, column: TableColumn, ranBefore: boolean): PossibleBlocker['when'][] {
  const { columns, rows, ran, open } = reading;
  const { status, doneFlag, finishedAt, owner, worker, lockedAt, pickedUpAt, leaseUntil, takenFlag } = columns;
  const marks = [owner, worker, lockedAt, pickedUpAt, leaseUntil, takenFlag];
  const showsClaim = marks.some(Boolean) || reading.valuesMeaning('running').length > 0;
  const waiting = open.unsetIn(...(status ? [] : marks));
  const tests = reading.testsOn(column);
  const isTested = tests.length > 0;
  const mustBeNull = tests.some(({ operator, values }) => operator === '=' && values?.includes(null));
  const isTrue = (test: (typeof tests)[number]) => column.type === 'bool' && test.values && !wantsUnset(test);
  // An index may be one of waiting jobs, or of those that are held.
  const trueIn = requires(reading.claimed, column, isTrue)
    ? 'claim'
    : reading.shape.indexes.some(({ predicate }) => branchesIn(predicate, [column.name]).flat().some(isTrue)) &&
      'index';
  if (requires(reading.claimed, column, ({ operator, values }) => operator === '<>' && values?.includes(null)))
    return ['null'];
  const name = plainWord(column.name);
  const initial = defaultOf(column);
  const isOn = canBeFlag(column) && /^(true|1)$/.test(initial ?? '');
  const changed = (some: SampledRows) => (isOn ? some.having(column, 'blank') : some.setIn(column)).count;
  const isInAll = (some: SampledRows) => changed(some) === some.count;
  // Every job that ran has it, and new ones do not.
  const mayMarkClaim = !showsClaim && ran.count > 0 && isInAll(ran) && !isInAll(waiting);
  // With no status, all rows may have it because all are finished.
  const isGivenAtInsert = status && column.default === null && column.type !== 'bool' && isInAll(rows);
  const isExplained = changed(ran) > 0 ? !mayMarkClaim : isGivenAtInsert;
  if (DEPENDENCY.test(name) && (column.nullable || /^(_|json)/.test(column.type))) return ['set'];

  if (isCalendar(column) || isEpoch(column, rows)) {
    // "Enqueued" may as well say that a message has been passed on.
    const isCreation = isNamedFor('createdAt', column) && (status || !column.nullable || column.default !== null);
    if (isCreation || (RETENTION.test(name) && !isNamedFor('cancelledAt', column))) return [];
    // An expiry that is set at insert, beside a due time, is a deadline and not a lease.
    const isDeadline = status || showsClaim || (columns.dueAt && isCalendar(column) && !column.nullable);
    if (EXPIRY.test(name)) return isDeadline ? ['past'] : ['set'];
    if (BOOKKEEPING.test(name))
      return !status && !showsClaim && /heartbeat/.test(name) && column.nullable ? ['set'] : [];
    const isEvent = (['pickedUpAt', 'finishedAt', 'failedAt'] as const).some((role) => isNamedFor(role, column));
    // A status outranks the times that an earlier run has left.
    const isGiven = reading.hasHistory && open.count > 0 && isInAll(rows) && reading.isGivenAtInsert(column);
    const mayMark = isGiven
      ? false
      : status
        ? !isEvent && !isExplained
        : !isExplained || !showsClaim || (isEvent && !isNamedFor('pickedUpAt', column));
    const isHold = mustBeNull || isNamedFor('cancelledAt', column) || (HOLDS.test(name) && !/until/.test(name));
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
    if (ENABLES.test(name) || trueIn === 'claim') return ['unset'];
    if (
      HOLDS.test(name) ||
      (['doneFlag', 'failedFlag', 'cancelledFlag'] as const).some((role) => isNamedFor(role, column))
    )
      return ['set'];
    if (isHarmless || (!isTested && rows.having(column, 'small').count > 0)) return [];
    return trueIn && initial === undefined ? ['set', 'unset'] : [isOn ? 'unset' : 'set'];
  }
  if (mayCountDown(column) && (!columns.attempts || ATTEMPTS_LEFT.test(name))) return ['unset'];
  if (mustBeNull) return ['present'];
  if (TRAIT.test(name)) return [];
  // Such as the error of a job that has been given up.
  const isOnlyInOld = ran.count >= HISTORY_ROWS && changed(ran) === 0 && changed(reading.leftBehind(open)) > 0;
  if ((isOnlyInOld && !initial) || (isText(column) && tests.some(isUpperBound))) return ['set'];
  if (tests.some(isUpperBound) && isCount(column) && !requires(reading.claimed, column, ({ values }) => !values))
    return ['set'];
  const showsEnd = Boolean(status ?? doneFlag ?? finishedAt);
  const mayBeStatus = STATUS_LIKE.test(snakeCase(column.name)) || rows.having(column, 'stateWord').count > 0;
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
export function traitsAmong(candidates: TableColumn[], sample: Sample, { rows, columns }: Reading): TableColumn[] {
  const isNamed = ({ name }: TableColumn) => Number(TRAIT.test(plainWord(name)));
  const traits = candidates.filter((column) => isTrait(column, sample, rows, columns));
  return traits.sort((a, b) => isNamed(b) - isNamed(a)).slice(0, MOST_TRAITS);
}
