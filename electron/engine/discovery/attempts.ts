// How a hand-made table counts attempts, and which of its "failed" jobs will be tried again.
import { isCalendar, type NamedColumns, type PossibleBlocker } from './column-roles.ts';
import { type Claim, defaultOf, requiredBound, valuesIn } from './sql-terms.ts';
import type { StatusMeaning } from './status-meanings.ts';
import { type SampledRows, VALUE } from './table-sample.ts';
import type { TableColumn } from './table-shape.ts';
import { type Meaning, plainWord, type StatusValue } from './words.ts';

export interface AttemptEvidence {
  columns: NamedColumns;
  rows: SampledRows;
  claims: Claim[];
  /** Of the claims, and of the indexes of waiting jobs. */
  conditions: string[][];
}

const LAST_ATTEMPT = /^(last|latest)(attempt|try|tried|retry|retried|fail|error)|^(attempted|retried)(at)?$/;
const FINAL = /dead|abandon|discard|perman|final|fatal|exhaust|poison|buried|killed|dlq/i;

export function mustBePositive({ name }: TableColumn, claims: Claim[]): boolean {
  return claims.some(({ conditions }) => requiredBound(conditions, name, '>') === 0);
}

/** Some tables count the attempts that are left: a job starts with several, and has an error when it has none. */
export function countsDown({ columns: { attempts, maxAttempts, error }, rows, claims }: AttemptEvidence): boolean {
  if (!attempts || maxAttempts) return false;
  const atZero = rows.having(attempts, VALUE.blank);
  const startsAbove = rows.having(attempts, VALUE.small).unsetIn(error).count > 0;
  return (startsAbove && atZero.count > 0 && atZero.unsetIn(error).count === 0) || mustBePositive(attempts, claims);
}

/** The number of attempts at which the claim, or its index, leaves a job out. */
export function attemptLimit({ columns: { attempts }, conditions }: AttemptEvidence): number | undefined {
  return attempts && conditions.map((tokens) => requiredBound(tokens, attempts.name, '<')).find(Boolean);
}

export interface Retries extends StatusMeaning {
  values: StatusValue[];
  /** A claim or an index confirms it. */
  certain: boolean;
  /** Nothing shows where a job waits between attempts, so any failure may be followed by another attempt. */
  isOpen: boolean;
}

/** Those of the `failed` values that a job also has between its attempts, and what they mean instead. */
export function findRetries(
  evidence: AttemptEvidence,
  failed: StatusValue[],
  valuesMeaning: (...meanings: Meaning[]) => StatusValue[],
): Retries {
  const { columns, rows, claims, conditions } = evidence;
  const { status, attempts, maxAttempts, dueAt, error, finishedAt, failedAt, failedFlag, doneFlag } = columns;
  const [waiting, later] = [valuesMeaning('waiting'), valuesMeaning('running', 'done')];
  const waitingLists = (all: string[][]) =>
    all
      .map((tokens) => valuesIn(tokens, status?.name ?? ''))
      .filter((values) => values.some((value) => waiting.includes(value)));
  const byClaim = waitingLists(claims.map((claim) => claim.conditions));
  const byIndex = waitingLists(conditions).filter((values) => !values.some((value) => later.includes(value)));
  const listed = (byClaim.length > 0 ? byClaim : byIndex).flat();
  const testsAttempts = claims.some((claim) => attempts && claim.conditions.includes(attempts.name));

  const unfinished = status
    ? rows.withStatus((value) => waiting.includes(value))
    : rows.unsetIn(failedAt, failedFlag, finishedAt, doneFlag);
  const retriesWaitElsewhere =
    valuesMeaning('waiting', 'scheduled').some((value) => /retr/i.test(value ?? '')) ||
    unfinished.setIn(error, status && attempts && defaultOf(attempts) === '0' ? attempts : undefined).count > 0;
  // Parameters hide which values it asks for.
  const asksForSeveral = claims.some(
    (claim) => claim.conditions.filter((token) => token === status?.name).length > 1 && testsAttempts,
  );
  const hasFinalWord = failed.some((value) => FINAL.test(value ?? ''));
  const mayBeRetried = (value: StatusValue) => {
    if (!attempts || FINAL.test(value ?? '') || retriesWaitElsewhere) return false;
    const own = rows.withStatus((each) => each === value);
    const left = maxAttempts ? own.having(attempts, VALUE.triesLeft) : own;
    const hasRetryTime = left.having(dueAt, VALUE.future).count > 0;
    return asksForSeveral || hasRetryTime || (hasFinalWord && left.unsetIn(finishedAt).count > 0);
  };

  const values = failed.filter((value) => (listed.length > 0 ? listed.includes(value) : mayBeRetried(value)));
  const hasLimit = Boolean(attempts && (maxAttempts ?? attemptLimit(evidence)));
  // With no limit to read, only a claim that leaves the attempts alone is sure to take the job.
  const certain = hasLimit ? listed.length > 0 : byClaim.length > 0 && !testsAttempts;
  const source = byClaim.length > 0 ? "the workers' claim asks for it" : 'the index of waiting jobs holds it';
  const reason = certain
    ? `${source}, so such a job is tried again`
    : `such a job may be tried again, so it is unknown${hasLimit ? ' until its attempts are used up' : ''}`;
  const isExcluded = status
    ? listed.length > 0 || values.length > 0 || hasFinalWord
    : conditions.some((tokens) => [failedAt, failedFlag].some((mark) => mark && tokens.includes(mark.name))) ||
      FINAL.test((failedAt ?? failedFlag)?.name ?? '');
  const isOpen = !isExcluded && !retriesWaitElsewhere && (claims.length === 0 || testsAttempts);
  return { values, certain, isOpen, reason, meaning: certain || hasLimit ? 'waiting' : 'unknown' };
}

/** What follows a failed attempt is often only in the workers' code: when they try again, and when they give up. */
export function doubtsAboutRetries(evidence: AttemptEvidence, all: TableColumn[], isOpen: boolean): PossibleBlocker[] {
  const { columns, claims, conditions } = evidence;
  const { status, attempts, maxAttempts, dueAt, leaseUntil, failedAt, failedFlag } = columns;
  if (!attempts) return [];
  const mayCount = ({ name }: TableColumn) => claims.length === 0 || conditions.some((tokens) => tokens.includes(name));
  const doubts: PossibleBlocker[] = [];
  const lastAttempt = all.find((column) => isCalendar(column) && LAST_ATTEMPT.test(plainWord(column.name)));
  if (lastAttempt && !dueAt && !leaseUntil && mayCount(lastAttempt))
    doubts.push({ column: lastAttempt, when: 'recent' });
  if (status ?? failedAt ?? failedFlag) {
    if (isOpen) doubts.push({ column: attempts, when: 'attemptsLeft' });
  } else if (!maxAttempts && !attemptLimit(evidence) && mayCount(attempts)) {
    doubts.push({ column: attempts, when: 'mostAttempts' });
  }
  return doubts;
}
