// Checks what the names of a table's columns propose against its indexes, its rows and its workers' claim.
import { type Corrections, type Reason, TIME_ROLES } from '../../../shared/contract/discovery.ts';
import { mentions } from '../../../shared/profiles/columns.ts';
import {
  type ColumnRoles,
  canBeFlag,
  canBeTime,
  type Doubt,
  guessColumns,
  isCalendar,
  isCount,
  isNamedAsTime,
  isNamedFor,
  isNumber,
  isText,
  isWord,
  keyLabel,
  keysOf,
  type NamedColumns,
  profileKeyOf,
  type Role,
} from './column-roles.ts';
import { type Claim, mustBePast, tokensOf, valuesIn } from './sql-terms.ts';
import { defaultOf, type Move, readStatuses, waitingIndexes } from './status-meanings.ts';
import { type Sample, SampledRows, VALUE } from './table-sample.ts';
import type { Column, TableShape } from './table-shape.ts';
import { type Meaning, meaningOf, plainWord, type Status, snakeCase, stemsOf } from './words.ts';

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
  statuses: Status[];
  reasons: Reason[];
}

/** A column with more values than this is hardly a status. */
const MOST_STATUSES = 200;
const MOST_TRAITS = 4;
const FEW_VALUES = 50;
const BY_USER = 'you chose it';

const BOOKKEEPING =
  /^last(?!run)|update|modif|changed|touched|heartbeat|retried|checked|occurred|^(timestamp|ts|date|day)$/;
const EXPIRY = /expir|deadline|validuntil|timeout/;
const RETENTION = /keep|retain|retention|purge|ttl|delete|repeat|expected|estimat/;
const STATUS_LIKE = /(^|_)(status|state|phase|stage|outcome|result)(_|$)/;
const FLAG_LIKE = /^(is|has|was)_|(ed|done|sent|flag|hold)$/;
const HOLDS = /pause|suspend|block|hold|held|disabled|frozen|skip|ignore|archiv|draft/;
const ENABLES = /^(is)?(enabled|active|approved|ready|confirmed|released|valid|runnable)$/;
const OPTION =
  /urgent|priority|unique|html|test|debug|force|encrypt|compress|recurr|periodic|^(should|send|use|allow|notify)/;
const DEPENDENCY = /^(depend|blockedby|waitfor|waiton|prereq|parents$|parentids$|after.*id$)/;
const TRAIT =
  /priority|^(tenant|org|organi[sz]ation|account|workspace|shard|region|pool|lane|group|jobgroup)(id|key|name)?$/;

/** The columns by name alone, with the user's choices. They say which columns to sample, and by which key. */
export function namedColumns(shape: TableShape, corrections: Corrections, sample?: Sample) {
  const rows = sample && new SampledRows(sample);
  const byName = guessColumns(shape.columns);
  const holdsTime = (column: Column) => {
    const times = rows?.having(column, VALUE.past, VALUE.afterEnd, VALUE.future, VALUE.farOff).count ?? 0;
    const others = rows?.having(column, VALUE.set, VALUE.small).count ?? 0;
    if (times + others > 0) return times > others;
    const isTimeByName = TIME_ROLES.some((role) => byName[role] === column) || isNamedAsMoment(column);
    // Before the sample, any number may be a time.
    return !rows || isTimeByName || /epoch/i.test(column.default ?? '');
  };
  const columns = guessColumns(shape.columns, holdsTime);
  // Attempts that start above 0 are a limit or count down, unless nothing else counts them and they start at 1.
  const start = Number((columns.attempts && defaultOf(columns.attempts)) ?? 0);
  const { attempts } =
    start > 0 ? guessColumns(shape.columns.filter((column) => column !== columns.attempts)) : columns;
  if (attempts || start > 1) columns.attempts = attempts;
  columns.status ??= shape.columns.find((column) =>
    valuesOf(shape, column).some((value) => meaningOf(value) === 'waiting'),
  );
  for (const role of ['status', ...TIME_ROLES] as const) {
    const chosen = shape.columns.find(({ name }) => name === corrections[role]);
    // A correction outlives a migration that takes its column away.
    if (!chosen && corrections[role] !== null) continue;
    if (role === 'pickedUpAt' && columns.lockedAt === columns.pickedUpAt && chosen !== columns.lockedAt)
      columns.lockedAt = undefined;
    for (const other of TIME_ROLES) if (columns[other] === chosen) columns[other] = undefined;
    columns[role] = chosen;
  }
  const keys = keysOf(shape);
  const key = keys.find((each) => keyLabel(each) === corrections.key) ?? (keys[0] as Column[]);
  return { columns, key, profileKey: profileKeyOf(shape, key) };
}

const isNamedAsMoment = ({ name }: Column) => /(at|until|ts|timestamp|utc|date|expires)$/i.test(name);

/** The values that the schema names. */
function valuesOf({ indexes }: TableShape, column: Column): Status[] {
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
  const { shape, sample, corrections } = evidence;
  const { columns, key, profileKey } = namedColumns(shape, corrections, sample);
  const rows = new SampledRows(sample);
  const why = new Map<Role, string>();
  const isFree = (role: Role) => !(role in corrections);
  const spareOf = () => shape.columns.filter((column) => ![...Object.values(columns), ...key].includes(column));
  const claims = evidence.claims.filter((claim) => !isCleanUp(claim, columns));
  const conditions = [
    ...claims.map((claim) => claim.conditions),
    ...waitingIndexes(shape).map(({ predicate }) => tokensOf(predicate)),
  ];

  const placeholders = shape.columns.filter((column) => isCalendar(column) && hasPlaceholder(column, rows));
  for (const role of ['pickedUpAt', 'lockedAt', 'finishedAt', 'failedAt', 'cancelledAt'] as const) {
    const column = columns[role];
    if (!column || !isFree(role)) continue;
    const isAlwaysSet = isCalendar(column) && !column.nullable && !placeholders.includes(column);
    if (!isAlwaysSet && rows.having(column, VALUE.future).count === 0) continue;
    columns[role] = undefined;
    why.set(role, `${column.name} is ${isAlwaysSet ? 'set in every row' : 'in the future in some rows'}`);
    if (role === 'pickedUpAt' && !columns.dueAt && isFree('dueAt') && stemsOf(column.name).includes('start')) {
      columns.dueAt = column;
      why.set('dueAt', 'it is named as a start, and set before a job has run');
    }
  }

  const isRetried = (value: Status) =>
    claims.some((claim) => valuesIn(claim.conditions, columns.status?.name ?? '').includes(value)) ||
    evidence.moves.some(({ from, to, count }) => from === value && meaningOf(to) === 'running' && count >= 10) ||
    rows
      .withStatus((each) => each === value)
      .having(columns.dueAt, VALUE.future)
      .having(columns.attempts, VALUE.triesLeft).count > 0;
  let statuses = columns.status ? statusesOf(shape, columns.status, sample, claims, corrections) : [];
  const read = columns.status
    ? readStatuses({ ...evidence, claims, columns: { ...columns, status: columns.status }, values: statuses, rows })
    : new Map();
  const retried = statuses.filter(
    (value) =>
      read.get(value).meaning === 'failed' &&
      columns.attempts &&
      columns.maxAttempts &&
      !corrections.states?.some((said) => said.value === value) &&
      isRetried(value),
  );
  for (const value of retried)
    read.set(value, {
      meaning: 'waiting',
      reason: 'workers take such a job again, so it has failed only once its attempts are used up',
    });
  for (const { value, state } of columns.status ? (corrections.states ?? []) : []) {
    read.set(value, { meaning: state === 'ready' ? 'waiting' : state, reason: BY_USER });
  }
  const means =
    (...meanings: Meaning[]) =>
    (value: Status) =>
      meanings.includes(read.get(value)?.meaning);
  const blank = rows.withStatus((value) => value === null);
  const blankEnded = blank.setIn(columns.finishedAt).count;
  if (isFree('status') && !statuses.some(means('waiting')) && blankEnded > 0 && blankEnded < blank.count) {
    why.set('status', `${columns.status?.name} is NULL both in finished rows and in others`);
    columns.status = undefined;
    statuses = [];
  }

  if (!columns.status && !columns.doneFlag && !columns.finishedAt && isFree('finishedAt')) {
    const isEnd = (column: Column) =>
      conditions.some((tokens) => valuesIn(tokens, column.name).includes(null)) &&
      rows.count >= 20 &&
      rows.setIn(column).count > rows.count / 2;
    columns.finishedAt = spareOf().find((column) => isCalendar(column) && isEnd(column));
    if (columns.finishedAt) why.set('finishedAt', 'jobs are sought where it is NULL, and most rows have it set');
  }

  const ran = columns.status
    ? rows.withStatus(means('running', 'done'))
    : rows.setIn(columns.finishedAt, columns.doneFlag);
  const done = columns.status ? rows.withStatus(means('done')) : ran;
  const ranBefore = (column: Column) => done.having(column, VALUE.future, VALUE.afterEnd).count;
  // A column that the user took its part from has been looked at.
  const guessed = namedColumns(shape, {}, sample).columns;
  const harmless = new Set(TIME_ROLES.filter((role) => !isFree(role)).map((role) => guessed[role]));
  const { dueAt } = columns;
  // A claim may push a time of the next attempt forward, so that the job does end before it.
  const mayBeDeadline =
    dueAt && /due|schedul|eta/i.test(dueAt.name) && !claims.some((claim) => mustBePast(claim.conditions, dueAt.name));
  if (dueAt && mayBeDeadline && isFree('dueAt') && ranBefore(dueAt) >= Math.max(2, done.setIn(dueAt).count / 2)) {
    why.set('dueAt', `jobs ended before their ${dueAt.name}`);
    harmless.add(dueAt);
    columns.dueAt = undefined;
  }
  const times = () =>
    spareOf().filter((column) => !harmless.has(column) && (isCalendar(column) || isEpoch(column, rows)));
  for (const column of !columns.dueAt && !columns.delay && isFree('dueAt') ? times() : []) {
    const reason = dueReason(column, shape, claims, rows, ran, ranBefore(column));
    if (!reason || columns.dueAt) continue;
    columns.dueAt = column;
    why.set('dueAt', reason);
  }
  const due = columns.dueAt;
  // A far-off due time may as well mean "never", until a job has run in spite of it.
  const farIsNone = due && (ran.having(due, VALUE.farOff).count > 0 || /^(9999|infinity)/.test(defaultOf(due) ?? ''));

  // Workers that ask for jobs by task, or are woken by task, have a queue for each.
  const { task } = columns;
  const isRungByTask = task && shape.computedChannels.some(({ sql }) => mentions(sql, task.name));
  if (task && (isRungByTask || claims.some((claim) => claim.conditions.includes(task.name)))) columns.queue ??= task;

  const spare = spareOf().filter((column) => !harmless.has(column));
  const isTested = ({ name }: Column) => conditions.some((tokens) => tokens.includes(name));
  const doubts: Doubt[] = spare
    .filter((column) => claims.length === 0 || isTested(column))
    .flatMap((column) =>
      doubtsAbout(column, {
        columns,
        rows,
        ran,
        isTested: isTested(column),
        ranBefore: ranBefore(column) > 0 || corrections.dueAt === null,
      }).map((when) => ({ column, when })),
    );
  // Every job is given a due time, so a worker's plain comparison may be meant to leave out a row that has none.
  if (
    due?.nullable &&
    due.default &&
    !farIsNone &&
    !claims.some((claim) => valuesIn(claim.conditions, due.name).includes(null)) &&
    ran.having(due, VALUE.null).count === 0
  ) {
    doubts.push({ column: due, when: 'null' });
  }
  const meanings = new Map(
    statuses.flatMap((value) =>
      read.get(value).meaning === meaningOf(value) ? [] : [[value, read.get(value).meaning]],
    ),
  );
  const roles: ColumnRoles = {
    ...columns,
    key: key[0] as Column,
    profileKey,
    spare,
    meanings,
    retried,
    doubts,
    placeholders: [...placeholders.filter((column) => column !== due), ...(farIsNone ? [due] : [])],
    staleMarks:
      statuses.some(means('running')) &&
      ![columns.owner, columns.lockedAt, columns.takenFlag].some((mark) => mark && isTested(mark)),
    traits: [...spare, ...(key.length > 1 ? key : [])]
      .filter((column) => isTrait(column, sample, rows, columns))
      .sort((a, b) => Number(TRAIT.test(plainWord(b.name))) - Number(TRAIT.test(plainWord(a.name))))
      .slice(0, MOST_TRAITS),
  };

  const reasonFor = (role: Role) => {
    if (!isFree(role)) return BY_USER;
    const column = columns[role];
    if (!column) return why.get(role) ?? 'no column fits';
    if (role === 'status' && !isNamedFor(role, column) && !/status|state/i.test(column.name))
      return 'its values are words for states';
    return (
      why.get(role) ??
      (isNumber(column) && role !== 'status' && isEpoch(column, rows)
        ? 'its name, and its values count from 1970'
        : 'its name')
    );
  };
  const isPrimary =
    keyLabel(key) ===
    shape.indexes
      .find(({ primary }) => primary)
      ?.columns.map(({ name }) => name)
      .join(', ');
  const reasons: Reason[] = [
    {
      part: 'key',
      guess: keyLabel(key),
      reason: !isFree('key') ? BY_USER : isPrimary ? 'it is the primary key' : 'its name or a unique index',
    },
    { part: 'status', guess: columns.status?.name ?? null, reason: reasonFor('status') },
    ...statuses.map((value) => {
      const { meaning, reason } = read.get(value);
      return { part: 'value' as const, value, guess: meaning === 'waiting' ? 'ready' : meaning, reason };
    }),
    ...TIME_ROLES.map((role) => ({ part: role, guess: columns[role]?.name ?? null, reason: reasonFor(role) })),
    ...doubts.map(({ column, when }) => ({
      part: 'doubt' as const,
      guess: column.name,
      reason: `it may hold a job back, so a row is unknown where it is ${DOUBTED[when]}`,
    })),
  ];
  return { roles, statuses, reasons };
}

const DOUBTED = {
  future: 'in the future',
  past: 'past',
  set: 'set',
  unset: 'not set',
  present: 'not NULL',
  null: 'NULL',
};

function statusesOf(
  shape: TableShape,
  status: Column,
  sample: Sample,
  claims: Claim[],
  { states = [] }: Corrections,
): Status[] {
  const asked = claims.flatMap(({ conditions, assignments }) =>
    valuesIn([...conditions, 'and', ...assignments], status.name),
  );
  const fits = (value: Status) =>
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

/** A statement that seeks only stuck or old rows says nothing of the waiting ones. */
function isCleanUp(
  { conditions }: Claim,
  { leaseUntil, pickedUpAt, lockedAt, finishedAt, createdAt }: NamedColumns,
): boolean {
  const later = [
    ...[leaseUntil?.nullable === false ? undefined : leaseUntil, pickedUpAt, lockedAt, finishedAt, createdAt].flatMap(
      (column) => column?.name ?? [],
    ),
    ...conditions.filter((token) => /updated|heartbeat/i.test(token)),
  ];
  return !conditions.includes('or') && later.some((name) => mustBePast(conditions, name));
}

function hasPlaceholder(column: Column, rows: SampledRows): boolean {
  if (isNamedFor('leaseUntil', column)) return false;
  const byDefault =
    /^(0001|1900|1970|9999|-?infinity)/.test(defaultOf(column) ?? '') ||
    /to_timestamp\(\(?0/.test(column.default ?? '');
  return byDefault || rows.having(column, VALUE.blank, VALUE.farOff).count > 0;
}

function isEpoch(column: Column, rows: SampledRows): boolean {
  const isNamed =
    isNamedAsTime(column) ||
    TIME_ROLES.some((role) => isNamedFor(role, column)) ||
    /after|until|next|before|when|expir/i.test(column.name);
  return (
    canBeTime(column) &&
    isNamed &&
    rows.having(column, VALUE.set, VALUE.small).count === 0 &&
    (isNamedAsMoment(column) || rows.setIn(column).count > 0)
  );
}

/** Why a time whose name says nothing is the due time, if it is. */
function dueReason(
  column: Column,
  shape: TableShape,
  claims: Claim[],
  rows: SampledRows,
  ran: SampledRows,
  ranBefore: number,
): string | null {
  const name = plainWord(column.name);
  if ([BOOKKEEPING, EXPIRY, RETENTION].some((pattern) => pattern.test(name)) || isNamedFor('createdAt', column))
    return null;
  if (claims.some(({ conditions }) => mustBePast(conditions, column.name))) return "the workers' claim waits for it";
  if (ranBefore > 0 || rows.having(column, VALUE.future).count === 0) return null;
  if (waitingIndexes(shape).some((index) => index.columns.some((each) => each.name === column.name))) {
    return 'the index of waiting jobs runs by it, and some are in the future';
  }
  return ran.having(column, VALUE.past).count >= 5
    ? 'it is in the future in waiting rows, and no job ran before it'
    : null;
}

interface DoubtContext {
  columns: NamedColumns;
  rows: SampledRows;
  /** The rows that a worker has taken. */
  ran: SampledRows;
  /** The claim or the index of waiting jobs names the column. */
  isTested: boolean;
  ranBefore: boolean;
}

/** The values at which a column without a part may hold a job back, or mark it as taken or finished. */
function doubtsAbout(column: Column, { columns, rows, ran, isTested, ranBefore }: DoubtContext): Doubt['when'][] {
  const { status, doneFlag, finishedAt, owner, worker, lockedAt, pickedUpAt, leaseUntil, takenFlag } = columns;
  const name = plainWord(column.name);
  const showsClaim = Boolean(status ?? owner ?? worker ?? lockedAt ?? pickedUpAt ?? leaseUntil ?? takenFlag);
  const showsEnd = Boolean(status ?? doneFlag ?? finishedAt);
  if (DEPENDENCY.test(name) && (column.nullable || /^(_|json)/.test(column.type))) return ['set'];

  if (isCalendar(column) || isEpoch(column, rows)) {
    // These two are read as a second due time, and as a second way to cancel.
    if (
      (columns.dueAt && isNamedFor('dueAt', column)) ||
      isNamedFor('cancelledAt', column) ||
      isNamedFor('createdAt', column)
    )
      return [];
    if (EXPIRY.test(name)) return showsClaim ? ['past'] : ['set'];
    if (RETENTION.test(name)) return [];
    if (BOOKKEEPING.test(name)) return !showsClaim && /heartbeat/.test(name) && column.nullable ? ['set'] : [];
    const endsJob = isNamedFor('finishedAt', column) || isNamedFor('failedAt', column);
    const mayMark =
      (column.nullable || isNumber(column)) && !isNamedFor('dueAt', column) && !isNamedFor('pickedUpAt', column);
    const isHold = HOLDS.test(name) && !/until/.test(name);
    if (mayMark && (isHold || (!status && (endsJob || isTested || !showsEnd || !showsClaim)))) return ['set'];
    return ranBefore ? [] : ['future'];
  }
  // A time that is kept as text, or that counts from something else than 1970.
  if (
    isNamedFor('dueAt', column) &&
    (isText(column) ? isNamedAsTime(column) : isNumber(column) && /(at|until)$/.test(name))
  ) {
    return ['set'];
  }
  if (column.type === 'bool' || (isCount(column) && (FLAG_LIKE.test(snakeCase(column.name)) || ENABLES.test(name)))) {
    if (isNamedFor('cancelledFlag', column)) return [];
    if (ENABLES.test(name)) return ['unset'];
    if (HOLDS.test(name) || isNamedFor('doneFlag', column) || isNamedFor('failedFlag', column)) return ['set'];
    const isOn = /^(true|1)$/.test(defaultOf(column) ?? '');
    const unusual = isOn ? VALUE.blank : VALUE.set;
    if (
      !isTested &&
      (OPTION.test(name) || ran.having(column, unusual).count > 0 || rows.having(column, VALUE.small).count > 0)
    )
      return [];
    return [isOn ? 'unset' : 'set'];
  }
  if (!showsClaim && column.nullable && /^(lock|claim|lease|reserv)/.test(name)) return ['set'];
  return !showsEnd && STATUS_LIKE.test(snakeCase(column.name)) ? ['present'] : [];
}

/** Fixed at insert and with few values, so that workers may choose by it. */
function isTrait(column: Column, { distinct }: Sample, rows: SampledRows, { queue, task }: NamedColumns): boolean {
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
