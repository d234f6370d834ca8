// What follows a failed attempt is often only in the workers' code. The claim, and the rows that failed before, show some of it.
import { mustBePositive } from './attempts.ts';
import { accepts, type Branch, limitIn, requires, testsOn, wantsUnset } from './claims.ts';
import {
  type Failures,
  isCalendar,
  isCount,
  isNamedFor,
  isWord,
  type PossibleBlocker,
  type TakenMarks,
} from './column-roles.ts';
import type { Reading } from './reading.ts';
import { isSetIn, type Row, type SampledRows, valueIn } from './sampled-rows.ts';
import { CLAIM_MARK, holdsTimes } from './spare-columns.ts';
import type { TableColumn } from './table-shape.ts';
import { plainWord, type StatusValue } from './words.ts';

const LAST_ATTEMPT = /^(last|latest)(attempt|try|tried|retry|retried|fail|error)|^(attempted|retried)(at)?$/;
const FINAL = /dead|abandon|discard|perman|final|fatal|exhaust|poison|buried|killed|dlq/i;
/** "Processed" may be set on a failure too, and "sent" is not. */
const SUCCESS = /sent|published|delivered|succe/i;

/** A text that failed jobs have, and that new ones and most finished ones lack. */
export function findError(reading: Reading): void {
  const { columns, rows, done } = reading;
  if (columns.error || !reading.hasHistory) return;
  const ended = reading.leftBehind(rows.without(done));
  const failed = [reading.failedBefore(ended), reading.failedBefore(rows), ended.without(reading.open)].find(
    ({ count }) => count >= 2,
  );
  const error = reading.spare.find(
    (column) =>
      /^(text|varchar|jsonb?|_text|_jsonb?)$/.test(column.type) &&
      (failed?.shareSet(column) ?? 0) >= 0.75 &&
      !(done.shareSet(column) > 0.4) &&
      reading.open.newest(3).shareSet(column) === 0 &&
      !reading.isSetByClaim(column) &&
      !CLAIM_MARK.test(plainWord(column.name)),
  );
  if (error) reading.assign('error', error, 'failed jobs have it');
}

/** The failed values that a job also has between its attempts. They are given the meaning `waiting` or `unknown`. */
function findRetried(reading: Reading, hasLimit: boolean) {
  const { columns, claimed, statuses } = reading;
  const { status, attempts, maxAttempts, dueAt, finishedAt } = columns;
  const failed = reading
    .valuesMeaning('failed')
    .filter((value) => !reading.corrections.states?.some((each) => each.value === value));
  const lets = (branches: Branch[], values: StatusValue[]) =>
    branches.some((branch) => values.some((value) => accepts(branch, status, value)));
  const waiting = reading.valuesMeaning('waiting');
  const indexed = reading.indexes
    .filter(({ branches }) => lets(branches, waiting) && !lets(branches, reading.valuesMeaning('running', 'done')))
    .flatMap(({ branches }) => branches);
  const byClaim = lets(claimed, waiting);
  const listing = byClaim ? claimed : indexed;
  const testsAttempts = testsOn(claimed.flat(), attempts).length > 0;
  const waitsElsewhere =
    waiting.some((value) => /retr/i.test(value ?? '')) ||
    (status ? reading.tried(reading.open) : reading.open.setIn(columns.error)).count > 0;
  const hasFinalWord = failed.some((value) => FINAL.test(value ?? ''));
  const rowsOf = (value: StatusValue) => reading.rows.withStatus(value);

  /** Jobs move on from it: its young rows have fewer attempts than any that stayed. */
  const isPassed = (value: StatusValue) => {
    const stayed = reading.leftBehind(rowsOf(value));
    const [fewest = Infinity] = stayed.sorted(attempts);
    const young = rowsOf(value)
      .without(stayed)
      .where((row) => stayed.count === 0 || valueIn(row, attempts) < fewest);
    // A burst of failures that are not tried again looks the same, unless those rows were given a time to retry.
    const isPlanned = reading.dueTimes.some((due) => young.having(due, 'future').count > 0);
    const others = reading.leftBehind(reading.rowsMeaning('failed')).count > 0;
    const isSure = isPlanned
      ? others ||
        reading.failedBefore(reading.done).count > 0 ||
        young.sorted(attempts).at(-1) === reading.firstCount + 1
      : others &&
        !waitsElsewhere &&
        (stayed.count >= 3 || young.where((row) => valueIn(row, dueAt) <= row.createdAt + 1).count === 0);
    return reading.hasHistory && young.count >= 2 && isSure && !FINAL.test(value ?? '');
  };
  const mayBeRetried = (value: StatusValue) => {
    if (!attempts || FINAL.test(value ?? '') || waitsElsewhere || reading.leftBehind(rowsOf(value)).count > 1)
      return false;
    const left = rowsOf(value).where((row) => !(valueIn(row, attempts) >= valueIn(row, maxAttempts)));
    // Parameters hide which values it asks for.
    const asksForSeveral = testsAttempts && claimed.length > 1;
    return (
      asksForSeveral || left.having(dueAt, 'future').count > 0 || (hasFinalWord && left.unsetIn(finishedAt).count > 0)
    );
  };

  const values = failed.filter(
    (value) => lets(listing, [value]) || isPassed(value) || (listing.length === 0 && mayBeRetried(value)),
  );
  const isListed = lets(listing, values) && (hasLimit || (byClaim && !testsAttempts));
  const certain = isListed || (values.every(isPassed) && (!byClaim || lets(claimed, values)));
  const source = !isListed
    ? 'no row stays there with so few attempts'
    : byClaim
      ? "the workers' claim asks for it"
      : 'the index of waiting jobs holds it';
  const reason = certain
    ? `${source}, so such a job is tried again`
    : `such a job may be tried again, so it is unknown${hasLimit ? ' until its attempts are used up' : ''}`;
  for (const value of values) statuses.set(value, { meaning: certain || hasLimit ? 'waiting' : 'unknown', reason });
  const mark = columns.failedAt ?? columns.failedFlag;
  const isFinal = status
    ? listing.length > 0 || values.length > 0 || hasFinalWord
    : reading.testsOn(mark).length > 0 || FINAL.test(mark?.name ?? '');
  return {
    retried: certain || hasLimit ? values : [],
    retriesInDoubt: !certain,
    // Nothing shows where a job waits between attempts, so any failure may be followed by another.
    mayRetryFailed: !isFinal && !waitsElsewhere && (claimed.length === 0 || testsAttempts),
  };
}

/** Whether retried jobs took so much longer than others that they waited for something else than their due time. */
export function waitsUnseen(reading: Reading): boolean | undefined {
  const { done, rows, columns, dueTimes } = reading;
  const ended = reading.leftBehind(rows.without(done).without(rows.upTo(columns.attempts, reading.firstCount + 1)));
  const took = (row: Row) => {
    const due = Math.max(
      row.createdAt,
      ...dueTimes.flatMap((column) => (isSetIn(row, column) ? valueIn(row, column) : [])),
    );
    return row.changedAt - due;
  };
  const isStamped = (some: SampledRows) => some.count >= 2 && some.median((row) => row.changedAt - row.createdAt) > 0;
  const retried = [reading.failedBefore(done), ended].find(isStamped);
  const usual = done.without(reading.failedBefore(done)).median(took) || 0;
  return retried && retried.median(took) > 2 * usual + (retried === ended ? 30 : 8);
}

/** How an error on a finished job reads. */
function endsWithError(reading: Reading, hasOtherFailure: boolean): Failures['endsWithError'] {
  const { done, columns } = reading;
  const { error, attempts, doneFlag, finishedAt, status } = columns;
  const ends = status ? reading.valuesMeaning('done') : [(doneFlag ?? finishedAt)?.name];
  if (hasOtherFailure || ends.some((end) => SUCCESS.test(end ?? ''))) return undefined;
  const retried = done.without(done.upTo(attempts, reading.usualCount));
  const counts = retried.sorted(attempts);
  const most = counts.at(-1) ?? 0;
  const having = (count: number) => counts.filter((each) => each === count).length;
  const isPiledUp = having(most) >= 2 && most > reading.usualCount + 1;
  // Without a limit, fewer jobs would need each further attempt.
  if (!error)
    return isPiledUp && (having(most) > having(most - 1) || most >= done.median(columns.maxAttempts))
      ? { unknownFrom: most }
      : undefined;
  // Some jobs ended without an error after a retry, so a success clears it.
  if (retried.unsetIn(error).count > 0) return { failedFrom: 0 };
  if (!attempts)
    return reading.open.setIn(error).count > 0 || /^last/i.test(error.name) ? { unknownFrom: 0 } : { failedFrom: 0 };
  if (!reading.hasHistory) return /^last/i.test(error.name) ? undefined : { unknownFrom: 0, failedUpTo: 0 };
  if (counts.length === 0) return reading.open.setIn(error).count > 0 ? { unknownFrom: 0 } : { failedFrom: 0 };
  // Where failures are counted, only a job that has failed for good can have had them all.
  const countsFailures = reading.usualCount === reading.firstCount;
  const last = isPiledUp ? most : done.median(columns.maxAttempts) || most + 1;
  return {
    failedUpTo: reading.usualCount,
    ...(countsFailures && isPiledUp ? { failedFrom: last } : { unknownFrom: last }),
  };
}

function outcomesOf({ spare, done, columns: { status, doneFlag } }: Reading): TableColumn[] {
  const isOutcome = (column: TableColumn) =>
    isWord(column)
      ? /outcome|result|conclusion|resolution|status|state/i.test(column.name) &&
        done.having(column, 'stateWord').count > done.count / 2
      : column.type === 'bool'
        ? /succe/i.test(column.name) && done.shareSet(column) > 0.5
        : isCount(column) && /^(exit|return)(code|status)$/.test(plainWord(column.name));
  return [
    ...spare.filter(isOutcome),
    ...(status && doneFlag?.type === 'bool' && /succe/i.test(doneFlag.name) ? [doneFlag] : []),
  ];
}

/** Marks that only the jobs have which ran, were left behind, and are not done. */
function failureMarks(reading: Reading, givenUp: SampledRows): TableColumn[] {
  const { columns, open, done, rows } = reading;
  const { error, attempts, finishedAt, doneFlag } = columns;
  const ended = reading.leftBehind(open).setIn(doneFlag && finishedAt);
  if (ended.count >= 2 && ended.count === open.setIn(finishedAt).count) return [finishedAt as TableColumn];
  const isOnlyTheirs = (column: TableColumn) =>
    givenUp.count >= 2 &&
    givenUp.shareSet(column) === 1 &&
    done.setIn(column).count === 0 &&
    open
      .without(givenUp)
      .setIn(column)
      .where((row) => !(valueIn(row, attempts) >= (givenUp.sorted(attempts)[0] ?? 0))).count === 0;
  const marks = reading.spare.filter(
    (column) =>
      (column.type === 'bool' || holdsTimes(column, rows)) &&
      isOnlyTheirs(column) &&
      (attempts || !LAST_ATTEMPT.test(plainWord(column.name))),
  );
  // A job that is tried for ever keeps its error too, but then the time of its last change moves.
  const isStamped = givenUp.where((row) => row.changedAt > row.createdAt).count >= 2;
  const isFinalError =
    requires(reading.claimed, error, wantsUnset) ||
    (!attempts && isStamped && done.setIn(error).count === 0 && open.setIn(error).without(givenUp).count < 2);
  return [...marks, ...(error && isFinalError ? [error] : [])];
}

export function readFailures(reading: Reading): { failures: Failures; doubts: PossibleBlocker[] } {
  const { columns, rows, claimed } = reading;
  const { status, attempts, maxAttempts, failedAt, failedFlag } = columns;
  const { countsDownFrom } = reading;
  const stated = mustBePositive(reading, attempts) ? countsDownFrom : limitIn(reading.conditions, attempts);
  const mostAttempts = rows.sorted(attempts).at(-1) ?? 0;

  const marked = status ? reading.rowsMeaning('failed') : rows.without(reading.done).setIn(failedAt, failedFlag);
  const [finalFrom] = reading.leftBehind(marked).sorted(attempts);
  const givenUp = reading.failedBefore(reading.leftBehind(reading.open));
  const atTop = givenUp.without(givenUp.upTo(attempts, Math.max(mostAttempts - 1, reading.firstCount + 1)));
  const isPiledUp = atTop.count >= 2;
  const marks = failureMarks(reading, attempts ? atTop : givenUp);
  for (const mark of marks) reading.explained.add(mark);

  const { mayRetryFailed, ...retries } = findRetried(
    reading,
    Boolean(attempts && (maxAttempts ?? stated ?? finalFrom)),
  );
  const hasMark =
    Boolean(status ? reading.valuesMeaning('failed').length + retries.retried.length : (failedAt ?? failedFlag)) ||
    marks.length > 0;
  const limited = [atTop, reading.leftBehind(marked)].find(({ count }) => count >= 2);
  const extra = limited?.sorted((row) => valueIn(row, attempts) - valueIn(row, maxAttempts)).at(-1);
  const outcomes = outcomesOf(reading);
  const failures: Failures = {
    ...retries,
    outcomes,
    marks,
    finalFrom,
    mostAttempts,
    attemptLimit: stated ?? (isPiledUp ? mostAttempts : undefined),
    extraAttempts: extra === 0 || extra === 1 ? extra : undefined,
    isUnmarked: isPiledUp || !(status ?? failedAt ?? failedFlag),
    endsWithError: endsWithError(
      reading,
      (status ? reading.rowsMeaning('failed').count > 0 || !reading.hasHistory : hasMark) ||
        isPiledUp ||
        outcomes.length > 0,
    ),
    firstCount: reading.firstCount,
    usualCount: reading.usualCount,
    countsDownFrom,
    // Any table that counts attempts allows two.
    retriedUpTo: countsDownFrom
      ? countsDownFrom - 1
      : reading.hasHistory
        ? Math.max(reading.firstCount + 1, mostAttempts - 1)
        : Math.max(reading.firstCount, mostAttempts - 1),
  };

  const doubts: PossibleBlocker[] = [];
  if (attempts && hasMark && mayRetryFailed && marks.length === 0)
    doubts.push({ column: attempts, when: 'attemptsLeft' });
  const mayCount = claimed.length === 0 || reading.testsOn(attempts).length > 0;
  if (attempts && failures.isUnmarked && !hasMark && !maxAttempts && !failures.attemptLimit && mayCount)
    doubts.push({ column: attempts, when: 'mostAttempts' });
  return { failures, doubts };
}

/** A wait that workers work out from the last attempt, and that no due time shows. */
export function doubtsAboutBackoff(reading: Reading, taken: TakenMarks): PossibleBlocker[] {
  const { shape, columns, claimed, dueTimes } = reading;
  const { attempts, error, dueAt, leaseUntil } = columns;
  const counter = attempts ?? error;
  const showsClaim =
    taken.columns.length > 0 || taken.movesDue || leaseUntil || reading.valuesMeaning('running').length > 0;
  const tried = reading.tried(reading.open);
  // A claim that only counts the attempt leaves a running job like one that has failed, but for the error.
  const countsOnly =
    reading.isSetByClaim(attempts) ||
    (tried.setIn(error).count > 0 && tried.unsetIn(error).count > 0 && reading.hasHistory);
  if (attempts && !showsClaim && countsOnly) return [{ column: attempts, when: 'tried' }];
  const roled = [...dueTimes, leaseUntil, columns.lockedAt];
  const isTime = (column: TableColumn) => isCalendar(column) || (isCount(column) && holdsTimes(column, reading.rows));
  const timed = shape.columns.filter((column) => isTime(column) && !roled.includes(column));
  if (claimed.length > 0) {
    const waiting = claimed.filter(
      (branch) => !reading.valuesMeaning('running').some((value) => accepts(branch, columns.status, value)),
    );
    const tested = timed.find(
      (column) =>
        !isNamedFor('createdAt', column) &&
        !/expir|deadline/i.test(column.name) &&
        testsOn(waiting.flat(), column).some(({ values }) => !values),
    );
    return tested ? [{ column: tested, when: counter ? 'tried' : 'recent' }] : [];
  }
  const waits = waitsUnseen(reading);
  if (waits !== undefined) return waits && counter && !leaseUntil ? [{ column: counter, when: 'tried' }] : [];
  const lastAttempt = timed.find((column) => LAST_ATTEMPT.test(plainWord(column.name)));
  return attempts && lastAttempt && !dueAt && !leaseUntil ? [{ column: lastAttempt, when: 'recent' }] : [];
}
