import { type KeyType, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Column, TableShape } from './table-shape.ts';
import { COLUMN_WORDS, plainWord } from './words.ts';

export type ColumnRoles = Partial<Record<keyof typeof COLUMN_WORDS, Column>> & { key: Column; keyType: KeyType };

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
const isTime = ({ type }: Column) => ['timestamptz', 'timestamp', 'int4', 'int8'].includes(type);
const isWord = ({ type, labels }: Column) => labels !== null || KEY_TYPES[type] === 'text';

/** Guesses from names and types which column plays which part. */
export function assignRoles(shape: TableShape): ColumnRoles {
  const named = (role: keyof typeof COLUMN_WORDS, fits: (column: Column) => boolean = () => true) =>
    COLUMN_WORDS[role]
      .map((word) => shape.columns.find((column) => plainWord(column.name) === word && fits(column)))
      .find(Boolean);

  const soleUnique = shape.indexes
    .filter(({ unique, predicate, columns }) => unique && predicate === null && columns.length === 1)
    .map(({ columns }) => shape.columns.find(({ name }) => name === columns[0]?.name));
  const hasPrimary = shape.indexes.some(({ primary, columns }) => primary && columns.length === 1);
  const key = [hasPrimary ? soleUnique[0] : undefined, named('key'), ...soleUnique].find(
    (column) => column && KEY_TYPES[column.type],
  );
  if (!key) {
    throw new UserError(
      `${tableLabel({ table: shape })} has no integer, uuid or text key; give it a primary key, or name another table.`,
    );
  }
  const generated = key.identity || key.default !== null || key.type === 'uuid';
  const shared = shape.indexes.some(({ primary, columns }) => primary && columns.length > 1);
  if (shared && !soleUnique.includes(key) && !generated && !shape.partitioned) {
    throw new UserError(
      `${tableLabel({ table: shape })} has a key of several columns, and "${key.name}" alone may repeat; add a unique index on it.`,
    );
  }
  const doneFlag = named('doneFlag', ({ type }) => type === 'bool');
  const finishedAt = named('finishedAt', isTime);
  const statusLike = shape.columns.find((column) => isWord(column) && /(status|state)$/.test(plainWord(column.name)));
  return {
    key,
    keyType: KEY_TYPES[key.type] as KeyType,
    status: named('status') ?? statusLike,
    doneFlag,
    value: named('value') ?? shape.columns.find(({ type }) => type === 'jsonb' || type === 'json'),
    createdAt: named('createdAt', isTime),
    dueAt: named('dueAt', isTime),
    pickedUpAt: named('pickedUpAt', isTime),
    lockedAt: named('lockedAt', isTime),
    owner: named('owner'),
    cancelledAt: named('cancelledAt', isTime),
    failedAt: named('failedAt', isTime),
    finishedAt,
    leaseUntil: named('leaseUntil', isTime),
  };
}
