// Checks what the names of a table's columns propose against its indexes, its rows and its workers' claim.
import { type Corrections, type Reason, TIME_ROLES, type TimeRole } from '../../../shared/contract/discovery.ts';
import { mentions } from '../../../shared/profiles/columns.ts';
import {
  type AttemptEvidence,
  attemptLimit,
  countsDown,
  doubtsAboutRetries,
  findRetries,
  mustBePositive,
} from './attempts.ts';
import {
  type ColumnRoles,
  canBeFlag,
  guessColumns,
  isCalendar,
  isCount,
  isNamedAsMoment,
  isNamedFor,
  isNumber,
  isWord,
  keyLabel,
  keysOf,
  type NamedColumns,
  type PossibleBlocker,
  profileKeyOf,
} from './column-roles.ts';
import {
  blockingValues,
  type ColumnContext,
  dueReason,
  holdsTimes,
  isEpoch,
  mayCountDown,
  traitsAmong,
} from './spare-columns.ts';
import { type Claim, defaultOf, mustBePast, mustBeTrue, requiredBound, tokensOf, valuesIn } from './sql-terms.ts';
import { type Move, readStatuses, type StatusMeaning, waitingIndexes } from './status-meanings.ts';
import { type Sample, SampledRows, VALUE } from './table-sample.ts';
import type { TableColumn, TableShape } from './table-shape.ts';
import { type Meaning, meaningOf, type Role, type StatusValue, stemsOf } from './words.ts';

export interface TableEvidence {
  shape: TableShape;
  sample: Sample;
  claims: Claim[];
  moves: Move[];
  corrections: Corrections;
}

export interface Interpretation {
  roles: ColumnRoles;
  /** The values known to be in use. */
  statuses: StatusValue[];
  reasons: Reason[];
}

/** A column with more values than this is hardly a status. */
const MOST_STATUSES = 200;
const BY_USER = 'you chose it';
/** `start_time` may be a planned time. A `started_at` in the future only shows that a worker's clock is fast. */
const PLANNED = /^(start|begin|end|finish|lock|published)$/;
const DOUBTS: Record<PossibleBlocker['when'], string> = {
  recent: 'in the last 24 hours',
  future: 'in the future',
  past: 'past',
  set: 'set',
  unset: 'not set',
  present: 'not NULL',
  null: 'NULL',
  changed: 'not its default',
  mostAttempts: 'as high as in any row, since workers may have given up',
  attemptsLeft: 'low in a failed job, since workers may try again',
};

/** The columns by name alone, with the user's choices. They say which columns to sample, and by which key. */
export function namedColumns(shape: TableShape, corrections: Corrections, sample?: Sample) {
  const rows = sample && new SampledRows(sample);
  const byName = guessColumns(shape.columns);
  const holdsTime = (column: TableColumn) => {
    const times = rows?.having(column, VALUE.past, VALUE.afterEnd, VALUE.future, VALUE.farOff).count ?? 0;
    const others = rows?.having(column, VALUE.set, VALUE.small, VALUE.duration).count ?? 0;
    if (times + others > 0) return times > others;
    const isTimeByName = TIME_ROLES.some((role) => byName[role] === column) || isNamedAsMoment(column);
    // Until there is a sample, any number may be a time.
    return !rows || isTimeByName || /epoch/i.test(column.default ?? '');
  };
  const columns = guessColumns(shape.columns, holdsTime);
  // A count whose default is above 0 is a limit or counts down. A default of 1 is accepted if no other column fits.
  const start = Number((columns.attempts && defaultOf(columns.attempts)) ?? 0);
  const { attempts } =
    start > 0 ? guessColumns(shape.columns.filter((column) => column !== columns.attempts)) : columns;
  if (attempts || start > 1) columns.attempts = attempts;
  columns.status ??= shape.columns.find((column) =>
    valuesOf(shape, column).some((value) => meaningOf(value) === 'waiting'),
  );
  // Beside a status, `processed` or `failed` may count a job's items.
  const counts: TableColumn[] = [];
  for (const role of ['doneFlag', 'failedFlag'] as const) {
    const column = columns[role];
    if (!columns.status || !column || !rows?.having(column, VALUE.small).count) continue;
    counts.push(column);
    columns[role] = undefined;
  }
  for (const role of ['status', ...TIME_ROLES] as const) {
    const chosen = shape.columns.find(({ name }) => name === corrections[role]);
    // A migration may have dropped the column that the user chose.
    if (!chosen && corrections[role] !== null) continue;
    if (role === 'pickedUpAt' && columns.lockedAt === columns.pickedUpAt && chosen !== columns.lockedAt)
      columns.lockedAt = undefined;
    for (const other of TIME_ROLES) if (columns[other] === chosen) columns[other] = undefined;
    columns[role] = chosen;
  }
  const keys = keysOf(shape);
  const key = keys.find((each) => keyLabel(each) === corrections.key) ?? (keys[0] as TableColumn[]);
  return { columns, counts, key, profileKey: profileKeyOf(shape, key) };
}

/** The values that the schema names. */
function valuesOf({ indexes }: TableShape, column: TableColumn): StatusValue[] {
  if (!isWord(column) && !canBeFlag(column)) return [];
  const texts = [column.checks, ...indexes.map(({ predicate }) => predicate)];
  const initial = defaultOf(column);
  return [
    ...(column.labels ?? []),
    ...(initial === undefined ? [] : [initial]),
    ...texts.flatMap((text) => valuesIn(tokensOf(text), column.name)),
  ];
}

export function interpret(evidence: TableEvidence): Interpretation {
  return new Interpreter(evidence).run();
}

/** Each step may give a column a role or remove it, and notes why. */
class Interpreter {
  readonly #evidence: TableEvidence;
  readonly #named: ReturnType<typeof namedColumns>;
  readonly #columns: NamedColumns;
  readonly #rows: SampledRows;
  readonly #claims: Claim[];
  /** Of the claims, and of the indexes of waiting jobs. */
  readonly #conditions: string[][];
  readonly #placeholders: TableColumn[];
  /** Columns that are known to hold no job back. */
  readonly #nonBlocking: Set<TableColumn | undefined>;
  readonly #why = new Map<Role, string>();
  #statuses = new Map<StatusValue, StatusMeaning>();

  constructor(evidence: TableEvidence) {
    const { shape, sample, corrections } = evidence;
    this.#evidence = evidence;
    this.#named = namedColumns(shape, corrections, sample);
    this.#columns = this.#named.columns;
    this.#rows = new SampledRows(sample);
    this.#claims = evidence.claims.filter((claim) => seeksWaitingJobs(claim, this.#columns, this.#named.key));
    const indexed = waitingIndexes(shape).map(({ predicate }) => tokensOf(predicate));
    this.#conditions = [...this.#claims.map((claim) => claim.conditions), ...indexed];
    this.#placeholders = shape.columns.filter((column) => isCalendar(column) && hasPlaceholder(column, this.#rows));
    // The user has checked a column whose role they removed, so it blocks nothing.
    const guessed = namedColumns(shape, {}, sample).columns;
    this.#nonBlocking = new Set(TIME_ROLES.filter((role) => !this.#isGuessed(role)).map((role) => guessed[role]));
  }

  run(): Interpretation {
    const [columns, { key, profileKey }] = [this.#columns, this.#named];
    this.#checkEventTimes();
    if (countsDown(this.#attemptEvidence)) columns.attempts = undefined;
    const attemptsLeft = this.#spare.find((column) => mayCountDown(column) && mustBePositive(column, this.#claims));
    this.#nonBlocking.add(attemptsLeft);
    this.#readStatuses();
    const { isOpen, ...retries } = this.#findRetries();
    this.#findEnd();
    this.#checkDueTime();
    this.#findQueue();
    const { dueAt, owner, lockedAt, takenFlag } = columns;
    // A far-off due time may as well mean "never", until a job has run in spite of it.
    const farIsNone =
      dueAt && (this.#ran.having(dueAt, VALUE.farOff).count > 0 || /^(9999|infinity)/.test(defaultOf(dueAt) ?? ''));
    const doubts = this.#possibleBlockers(isOpen);
    const { harmless = [] } = this.#evidence.corrections;
    const statuses = [...this.#statuses.keys()];
    const unusual = [...this.#statuses].filter(([value, { meaning }]) => meaning !== meaningOf(value));
    const roles: ColumnRoles = {
      ...columns,
      ...retries,
      key: key[0] as TableColumn,
      profileKey,
      spare: this.#spare,
      meanings: new Map(unusual.map(([value, { meaning }]) => [value, meaning])),
      scheduledInDoubt: this.#isScheduledInDoubt(),
      otherDueTimes: this.#otherDueTimes,
      attemptLimit: attemptLimit(this.#attemptEvidence),
      mostAttempts: this.#evidence.sample.mostAttempts,
      attemptsLeft,
      possibleBlockers: doubts.filter(({ column }) => !harmless.includes(column.name)),
      placeholders: [...this.#placeholders.filter((column) => column !== dueAt), ...(farIsNone ? [dueAt] : [])],
      locksMayBeStale:
        statuses.some(this.#means('running')) &&
        ![owner, lockedAt, takenFlag].some((mark) => mark && this.#isTested(mark)),
      traits: traitsAmong([...this.#spare, ...(key.length > 1 ? key : [])], this.#evidence.sample, columns),
    };
    return { roles, statuses, reasons: this.#reasons(doubts) };
  }

  #isGuessed(role: Role): boolean {
    return !(role in this.#evidence.corrections);
  }

  #assign(role: Role, column: TableColumn | undefined, reason: string): void {
    this.#columns[role] = column;
    this.#why.set(role, reason);
  }

  #isTested({ name }: TableColumn): boolean {
    return this.#conditions.some((tokens) => tokens.includes(name));
  }

  #means(...meanings: Meaning[]): (value: StatusValue) => boolean {
    return (value) => meanings.includes(this.#statuses.get(value)?.meaning ?? 'unknown');
  }

  get #spare(): TableColumn[] {
    const taken = new Set([...Object.values(this.#columns), ...this.#named.key, ...this.#nonBlocking]);
    return this.#evidence.shape.columns.filter((column) => !taken.has(column));
  }

  get #done(): SampledRows {
    const { status, finishedAt, doneFlag } = this.#columns;
    return status ? this.#rows.withStatus(this.#means('done')) : this.#rows.setIn(finishedAt, doneFlag);
  }

  get #ran(): SampledRows {
    return this.#columns.status ? this.#rows.withStatus(this.#means('running', 'done')) : this.#done;
  }

  /** The rows that no worker has taken or finished. */
  get #waiting(): SampledRows {
    const { status, pickedUpAt, owner, worker, takenFlag, finishedAt, doneFlag } = this.#columns;
    if (status) return this.#rows.withStatus(this.#means('waiting', 'scheduled'));
    return this.#rows.unsetIn(pickedUpAt, owner, worker, takenFlag, finishedAt, doneFlag);
  }

  get #otherDueTimes(): TableColumn[] {
    if (!this.#columns.dueAt) return [];
    return this.#spare.filter((column) => isNamedFor('dueAt', column) && holdsTimes(column, this.#rows));
  }

  /** How many jobs ended before this time. */
  #endedBefore(column: TableColumn): number {
    return this.#done.having(column, VALUE.future, VALUE.afterEnd).count;
  }

  /** A time that marks an event is unset until then, and never in the future. */
  #checkEventTimes(): void {
    for (const role of ['pickedUpAt', 'lockedAt', 'finishedAt', 'failedAt', 'cancelledAt'] as const) {
      const column = this.#columns[role];
      if (!column || !this.#isGuessed(role)) continue;
      const stems = stemsOf(column.name);
      const isAlwaysSet =
        !column.nullable && !this.#placeholders.includes(column) && (isCalendar(column) || this.#isSetAtInsert(column));
      if (isAlwaysSet && isNumber(column) && this.#columns.dueAt) this.#nonBlocking.add(column);
      const isPlan = stems.some((stem) => PLANNED.test(stem)) && this.#rows.having(column, VALUE.future).count > 0;
      if (!isAlwaysSet && !isPlan) continue;
      this.#assign(
        role,
        undefined,
        `${column.name} is ${isAlwaysSet ? 'set in every row' : 'in the future in some rows'}`,
      );
      if (stems.includes('start') && !this.#columns.dueAt && this.#isGuessed('dueAt')) {
        this.#assign('dueAt', column, 'it is named as a start, and set before a job has run');
      }
    }
  }

  /** A number has 0 for "not yet". This one is set in every row, even in a job that is not due. */
  #isSetAtInsert(column: TableColumn): boolean {
    const isNeverBlank = column.default === null && this.#rows.unsetIn(column).count === 0;
    return isNeverBlank && this.#rows.having(this.#columns.dueAt, VALUE.future).count > 0;
  }

  /** A claim or index that lists the waiting values without the scheduled ones shows that workers do not take those. */
  #isScheduledInDoubt(): boolean {
    const { status } = this.#columns;
    if (!status || this.#evidence.corrections.states?.some(({ state }) => state === 'scheduled')) return false;
    return !this.#conditions.some((tokens) => {
      const values = valuesIn(tokens, status.name);
      return values.some(this.#means('waiting')) && !values.some(this.#means('scheduled'));
    });
  }

  #readStatuses(): void {
    const { shape, sample, corrections, moves } = this.#evidence;
    const [{ status, finishedAt }, rows, claims] = [this.#columns, this.#rows, this.#claims];
    if (!status) return;
    const values = statusesOf(shape, status, sample, claims, corrections);
    const read = readStatuses({ shape, columns: { ...this.#columns, status }, values, rows, claims, moves });
    for (const { value, state } of corrections.states ?? []) {
      read.set(value, { meaning: state === 'ready' ? 'waiting' : state, reason: BY_USER });
    }
    this.#statuses = new Map(values.map((value) => [value, read.get(value) as StatusMeaning]));
    const blank = rows.withStatus((value) => value === null);
    const ended = blank.setIn(finishedAt).count;
    if (this.#isGuessed('status') && !values.some(this.#means('waiting')) && ended > 0 && ended < blank.count) {
      this.#assign('status', undefined, `${status.name} is NULL both in finished rows and in others`);
      this.#statuses.clear();
    }
  }

  #findRetries(): Pick<ColumnRoles, 'retried' | 'retriesInDoubt'> & { isOpen: boolean } {
    const valuesMeaning = (...meanings: Meaning[]) => [...this.#statuses.keys()].filter(this.#means(...meanings));
    const failed = valuesMeaning('failed').filter((value) => this.#statuses.get(value)?.reason !== BY_USER);
    const { values, certain, isOpen, ...meaning } = findRetries(this.#attemptEvidence, failed, valuesMeaning);
    for (const value of values) this.#statuses.set(value, meaning);
    return { retried: meaning.meaning === 'waiting' ? values : [], retriesInDoubt: !certain, isOpen };
  }

  get #attemptEvidence(): AttemptEvidence {
    return { columns: this.#columns, rows: this.#rows, claims: this.#claims, conditions: this.#conditions };
  }

  #findEnd(): void {
    const [{ status, doneFlag, finishedAt }, rows] = [this.#columns, this.#rows];
    if (status || doneFlag || finishedAt || !this.#isGuessed('finishedAt') || rows.count < 20) return;
    const isSought = ({ name }: TableColumn) =>
      this.#conditions.some((tokens) => valuesIn(tokens, name).includes(null));
    const end = this.#spare.find(
      (column) => isCalendar(column) && isSought(column) && rows.setIn(column).count > rows.count / 2,
    );
    if (end) this.#assign('finishedAt', end, 'jobs are sought where it is NULL, and most rows have it set');
  }

  #checkDueTime(): void {
    if (!this.#isGuessed('dueAt')) return;
    const { dueAt } = this.#columns;
    // A claim may push a time of the next attempt forward, so that the job does end before it.
    const mayBeDeadline =
      dueAt &&
      /due|schedul|eta/i.test(dueAt.name) &&
      !this.#claims.some((claim) => mustBePast(claim.conditions, dueAt.name));
    if (mayBeDeadline && this.#endedBefore(dueAt) >= Math.max(2, this.#done.setIn(dueAt).count / 2)) {
      this.#assign('dueAt', undefined, `jobs ended before their ${dueAt.name}`);
      this.#nonBlocking.add(dueAt);
    }
    for (const column of this.#spare) {
      if (this.#columns.dueAt || this.#columns.delay || !holdsTimes(column, this.#rows)) continue;
      const reason = dueReason(column, this.#evidence.shape, this.#claims, this.#contextOf(column));
      if (reason) this.#assign('dueAt', column, reason);
    }
  }

  /** Workers that ask for jobs by task, or are woken by task, have a queue for each. */
  #findQueue(): void {
    const { task } = this.#columns;
    if (!task) return;
    const isRung = this.#evidence.shape.computedChannels.some(({ sql }) => mentions(sql, task.name));
    if (isRung || this.#claims.some((claim) => claim.conditions.includes(task.name))) this.#columns.queue ??= task;
  }

  #contextOf(column: TableColumn): ColumnContext {
    const { owner, worker, lockedAt, pickedUpAt, leaseUntil, takenFlag } = this.#columns;
    const mark = owner ?? worker ?? lockedAt ?? pickedUpAt ?? leaseUntil ?? takenFlag;
    const isTrueInClaim = this.#claims.some(({ conditions }) => mustBeTrue(conditions, column.name));
    const isTrueInIndex = this.#evidence.shape.indexes.some(({ predicate }) =>
      mustBeTrue(tokensOf(predicate), column.name),
    );
    return {
      trueIn: isTrueInClaim ? 'claim' : isTrueInIndex ? 'index' : undefined,
      showsClaim: mark !== undefined || [...this.#statuses.keys()].some(this.#means('running')),
      columns: this.#columns,
      rows: this.#rows,
      waiting: this.#waiting,
      ran: this.#ran,
      isTested: this.#isTested(column),
      mustBeNull: this.#conditions.some((tokens) => valuesIn(tokens, column.name).includes(null)),
      hasLimit: this.#conditions.some((tokens) => requiredBound(tokens, column.name, '<')),
      ranBefore: this.#endedBefore(column) > 0 || this.#evidence.corrections.dueAt === null,
    };
  }

  #possibleBlockers(mayRetryFailed: boolean): PossibleBlocker[] {
    const [columns, ran] = [this.#columns, this.#ran];
    // What the workers' claim does not name holds nothing back.
    const mayHold = (column: TableColumn) => this.#claims.length === 0 && !this.#named.counts.includes(column);
    const suspects = this.#spare.filter((column) => mayHold(column) || this.#isTested(column));
    const possibleBlockers: PossibleBlocker[] = suspects
      .filter((column) => !this.#otherDueTimes.includes(column))
      .flatMap((column) => blockingValues(column, this.#contextOf(column)).map((when) => ({ column, when })));
    possibleBlockers.push(...doubtsAboutRetries(this.#attemptEvidence, this.#evidence.shape.columns, mayRetryFailed));
    const { dueAt } = columns;
    if (!dueAt?.nullable || !dueAt.default || ran.having(dueAt, VALUE.null).count > 0) return possibleBlockers;
    // Every job is given a due time, so a worker's plain comparison may be meant to leave out a row that has none.
    const allowsNull = this.#claims.some((claim) => valuesIn(claim.conditions, dueAt.name).includes(null));
    return allowsNull ? possibleBlockers : [...possibleBlockers, { column: dueAt, when: 'null' }];
  }

  #reasonFor(role: 'status' | TimeRole): Reason {
    const column = this.#columns[role];
    let reason = column ? 'its name' : 'no column fits';
    if (column && role === 'status' && !/status|state/i.test(column.name)) reason = 'its values are words for states';
    if (column && role !== 'status' && isEpoch(column, this.#rows) && isNumber(column))
      reason = 'its name, and its values count from 1970';
    return {
      part: role,
      guess: column?.name ?? null,
      reason: this.#isGuessed(role) ? (this.#why.get(role) ?? reason) : BY_USER,
    };
  }

  #reasons(possibleBlockers: PossibleBlocker[]): Reason[] {
    const key = keyLabel(this.#named.key);
    const primary = this.#evidence.shape.indexes.find((index) => index.primary)?.columns.map(({ name }) => name);
    const keyReason = key === primary?.join(', ') ? 'it is the primary key' : 'its name or a unique index';
    return [
      { part: 'key', guess: key, reason: this.#isGuessed('key') ? keyReason : BY_USER },
      this.#reasonFor('status'),
      ...[...this.#statuses].map(
        ([value, { meaning, reason }]): Reason => ({
          part: 'value',
          value,
          guess: meaning === 'waiting' ? 'ready' : meaning,
          reason,
        }),
      ),
      ...TIME_ROLES.map((role) => this.#reasonFor(role)),
      ...possibleBlockers.map(
        ({ column, when }): Reason => ({
          part: 'doubt',
          guess: column.name,
          reason: this.#evidence.corrections.harmless?.includes(column.name)
            ? 'you ruled that out'
            : `a row is unknown where it is ${DOUBTS[when]}`,
        }),
      ),
    ];
  }
}

function statusesOf(
  shape: TableShape,
  status: TableColumn,
  sample: Sample,
  claims: Claim[],
  { states = [] }: Corrections,
): StatusValue[] {
  const asked = claims.flatMap(({ conditions, assignments }) =>
    valuesIn([...conditions, 'and', ...assignments], status.name),
  );
  const fits = (value: StatusValue) =>
    value === null ? status.nullable : (status.labels?.includes(value) ?? (!isCount(status) || /^-?\d+$/.test(value)));
  const found = [
    ...valuesOf(shape, status),
    ...asked,
    ...sample.patterns.map((pattern) => pattern.status),
    ...sample.otherStatuses,
  ];
  const spelled = found.map((value) => {
    if (status.type === 'bool') return value && String(value.startsWith('t'));
    return status.type === 'bpchar' ? (value?.trimEnd() ?? null) : value;
  });
  const all = [...[...new Set(spelled)].slice(0, MOST_STATUSES), ...states.map(({ value }) => value)].filter(fits);
  return [...new Set(all)].sort((a, b) =>
    status.labels ? 0 : (a ?? '').localeCompare(b ?? '', 'en', { numeric: true }),
  );
}

/** A statement that locks a job by its key, puts jobs back, or seeks only stuck or old rows is no claim. */
function seeksWaitingJobs(
  { conditions, assignments, deletes }: Claim,
  columns: NamedColumns,
  key: TableColumn[],
): boolean {
  const { status, leaseUntil, pickedUpAt, lockedAt, finishedAt, createdAt } = columns;
  const byKey = conditions.some(
    (token, at) => token === key[0]?.name && /^= \$/.test(conditions.slice(at + 1, at + 3).join(' ')),
  );
  const putsBack =
    status &&
    valuesIn(assignments, status.name).some((value) => value === defaultOf(status) || meaningOf(value) === 'waiting');
  const later = [
    ...[leaseUntil?.nullable ? leaseUntil : undefined, pickedUpAt, lockedAt, finishedAt, createdAt].flatMap(
      (column) => column?.name ?? [],
    ),
    ...conditions.filter((token) => /updated|heartbeat/i.test(token)),
  ];
  const seeksOld = !conditions.includes('or') && later.some((name) => mustBePast(conditions, name));
  return !(byKey && key.length === 1) && !putsBack && !seeksOld && !(deletes && status);
}

function hasPlaceholder(column: TableColumn, rows: SampledRows): boolean {
  if (isNamedFor('leaseUntil', column)) return false;
  const byDefault =
    /^(0001|1900|1970|9999|-?infinity)/.test(defaultOf(column) ?? '') ||
    /to_timestamp\(\(?0/.test(column.default ?? '');
  return byDefault || rows.having(column, VALUE.blank, VALUE.farOff).count > 0;
}
