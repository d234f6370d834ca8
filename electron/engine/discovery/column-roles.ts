import { type KeyType, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Column, TableShape } from './table-shape.ts';
import { COLUMN_WORDS, type Meaning, plainWord } from './words.ts';

type Role = keyof typeof COLUMN_WORDS;
type Typed = Pick<Column, 'name' | 'type' | 'labels'>;

export type ColumnRoles = Partial<Record<Role, Column>> & {
  key: Column;
  keyType: KeyType;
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
/** An integer counts from 1970. */
export const isTime = ({ type }: Typed) => ['timestamptz', 'timestamp', 'int4', 'int8'].includes(type);
const isWord = ({ type, labels }: Typed) => labels !== null || KEY_TYPES[type] === 'text';
const isCount = ({ type }: Typed) => KEY_TYPES[type] === 'integer';
export const canBeStatus = (column: Typed) => isWord(column) || isCount(column) || column.type === 'bool';

/** Guesses from names and types which column plays which part. */
export function assignRoles(shape: TableShape, key = guessKey(shape)): ColumnRoles {
  return { ...guessColumns(shape.columns), key, keyType: KEY_TYPES[key.type] as KeyType };
}

export function guessColumns<Each extends Typed>(columns: Each[]): Partial<Record<Role, Each>> {
  const byWord = new Map([...columns].reverse().map((column) => [plainWord(column.name), column]));
  const named = (role: Role, fits: (column: Each) => boolean = () => true) =>
    COLUMN_WORDS[role].map((word) => byWord.get(word)).find((column) => column && fits(column));
  return {
    key: named('key'),
    status:
      named('status') ?? columns.find((column) => isWord(column) && /(status|state)$/.test(plainWord(column.name))),
    doneFlag: named('doneFlag', ({ type }) => type === 'bool'),
    value: named('value') ?? columns.find(({ type }) => type === 'jsonb' || type === 'json'),
    createdAt: named('createdAt', isTime),
    dueAt: named('dueAt', isTime),
    pickedUpAt: named('pickedUpAt', isTime),
    lockedAt: named('lockedAt', isTime),
    owner: named('owner'),
    cancelledAt: named('cancelledAt', isTime),
    failedAt: named('failedAt', isTime),
    finishedAt: named('finishedAt', isTime),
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
  const generated = key.identity || key.default !== null || key.type === 'uuid';
  if (primary.length > 1 && !unique.includes(key) && !generated && !shape.partitioned) {
    throw new UserError(
      `${tableLabel({ table: shape })} has a key of several columns, and "${key.name}" alone may repeat; add a unique index on it.`,
    );
  }
  return key;
}
