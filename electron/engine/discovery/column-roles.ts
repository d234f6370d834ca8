import { type KeyType, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Column, TableShape } from './table-shape.ts';
import { COLUMN_WORDS, type Meaning, plainWord, snakeCase } from './words.ts';

type Role = keyof typeof COLUMN_WORDS;
type Typed = Pick<Column, 'name' | 'type' | 'labels'>;

export type ColumnRoles = Partial<Record<Role, Column>> & {
  key: Column;
  keyType: KeyType;
  /** The columns for which no part was guessed. */
  spare: Column[];
  /** Status values that the user reads otherwise than their word suggests. */
  corrected?: ReadonlyMap<string, Meaning>;
};

const KEY_TYPES: Record<string, KeyType> = {
  int2: 'integer',
  int4: 'integer',
  int8: 'integer',
  uuid: 'uuid',
  text: 'text',
  varchar: 'text',
  bpchar: 'text',
  citext: 'text',
};
export const isCalendar = ({ type }: Typed) => ['timestamptz', 'timestamp', 'date'].includes(type);
/** As a time, a number counts from 1970. */
export const isNumber = ({ type }: Typed) => /^(int[248]|float[48]|numeric)$/.test(type);
export const isTime = (column: Typed) => isCalendar(column) || (isNumber(column) && column.type !== 'int2');
export const isNamedAsTime = ({ name }: Typed) => /_(at|on|date|time|utc|until|ts|timestamp)$/.test(snakeCase(name));
export const isNamedFor = (role: Role, { name }: Typed) => COLUMN_WORDS[role].includes(plainWord(name));
export const isFlag = (column: Typed) => column.type === 'bool' || isCount(column);
/** A `success` that starts as NULL says by false that the job has run. */
export const isOutcome = (flag: Column) => /succe/i.test(flag.name) && flag.nullable && flag.default === null;
const isWord = ({ type, labels }: Typed) => labels !== null || KEY_TYPES[type] === 'text';
const isCount = ({ type }: Typed) => KEY_TYPES[type] === 'integer';
export const canBeStatus = (column: Typed) => isWord(column) || isCount(column) || column.type === 'bool';

/** Guesses from names and types which column plays which part. */
export function assignRoles(shape: TableShape, key = guessKey(shape)): ColumnRoles {
  const guessed = { ...guessColumns(shape.columns), key };
  const spare = shape.columns.filter((column) => !Object.values(guessed).includes(column));
  return { ...guessed, spare, keyType: KEY_TYPES[key.type] as KeyType };
}

export function guessColumns<Each extends Typed>(columns: Each[]): Partial<Record<Role, Each>> {
  const byWord = new Map([...columns].reverse().map((column) => [plainWord(column.name), column]));
  const named = (role: Role, fits: (column: Each) => boolean = () => true) =>
    COLUMN_WORDS[role].map((word) => byWord.get(word)).find((column) => column && fits(column));
  // Symfony Messenger stamps delivered_at when it hands a message to a worker, and deletes the row when done.
  const handedOut = byWord.has('availableat') && byWord.has('queuename') ? byWord.get('deliveredat') : undefined;
  return {
    key: named('key'),
    status:
      named('status') ?? columns.find((column) => isWord(column) && /(status|state)$/.test(plainWord(column.name))),
    doneFlag: named('doneFlag', isFlag),
    failedFlag: named('failedFlag', isFlag),
    cancelledFlag: named('cancelledFlag', isFlag),
    takenFlag: named('takenFlag', isFlag),
    delay: named('createdAt', isTime) && !named('dueAt', isTime) ? named('delay', isNumber) : undefined,
    value: named('value') ?? columns.find(({ type }) => type === 'jsonb' || type === 'json'),
    createdAt: named('createdAt', isTime),
    dueAt: named('dueAt', isTime),
    pickedUpAt: named('pickedUpAt', isTime) ?? handedOut,
    lockedAt: named('lockedAt', isTime) ?? handedOut,
    owner: named('owner'),
    cancelledAt: named('cancelledAt', isTime),
    failedAt: named('failedAt', isTime),
    finishedAt: named('finishedAt', (column) => isTime(column) && column !== handedOut),
    leaseUntil: named('leaseUntil', isTime),
    queue: named('queue', isWord),
    task: named('task', isWord),
    attempts: named('attempts', isCount),
    maxAttempts: named('maxAttempts', isCount),
    error: named('error', ({ type }) => type !== 'bool'),
    worker: named('worker'),
  };
}

/** The columns that are a key by themselves, the primary one first. */
export function uniqueColumns({ indexes, columns: all }: TableShape): Column[] {
  return indexes
    .filter(({ unique, predicate, columns }) => unique && predicate === null && columns.length === 1)
    .flatMap(({ columns }) => all.find(({ name, type }) => name === columns[0]?.name && KEY_TYPES[type]) ?? []);
}

function guessKey(shape: TableShape): Column {
  const unique = uniqueColumns(shape);
  const primary = shape.indexes.find((index) => index.primary)?.columns ?? [];
  const solePrimary = primary.length === 1 ? unique.find(({ name }) => name === primary[0]?.name) : undefined;
  const key = [solePrimary, guessColumns(shape.columns).key, ...unique].find(
    (column) => column && KEY_TYPES[column.type],
  );
  if (!key) {
    throw new UserError(
      `${tableLabel({ table: shape })} has no integer, uuid or text key; give it a primary key, or name another table.`,
    );
  }
  // A constant default generates nothing; an empty one could not be printed under a lock.
  const generated = key.identity || /\w\(/.test(key.default ?? '') || key.default === '' || key.type === 'uuid';
  // A partitioned table's key has to include the time that it is split by.
  const splitByTime =
    shape.partitioned &&
    shape.columns
      .filter((column) => column !== key && primary.some(({ name }) => name === column.name))
      .every((column) => isCalendar(column) || (isTime(column) && isNamedAsTime(column)));
  if (primary.length > 1 && !unique.includes(key) && !generated && !splitByTime) {
    throw new UserError(
      `${tableLabel({ table: shape })} has a key of several columns, and "${key.name}" alone may repeat; add a unique index on it.`,
    );
  }
  return key;
}
