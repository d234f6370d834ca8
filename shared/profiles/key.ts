import { quoteName } from '../quote.ts';
import type { KeyType, Profile } from './profile.ts';

type Key = Profile['key'];

const SHORT_INTEGER = /^[1-9]\d{0,17}$/;
const INTEGER = /^[+-]?\d{1,30}$/;
const UUID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/i;

/** The key as the server prints it, or null when the text cannot be a key of this type. */
export function parseKey(text: string, type: KeyType): string | null {
  if (type === 'text') return text === '' || text.includes('\0') ? null : text;
  if (type === 'integer' && SHORT_INTEGER.test(text)) return text;
  // to_json(NEW.id) wraps a uuid in quotes.
  const bare = text.trim().replace(/^"(.*)"$/, '$1');
  if (type === 'uuid') return UUID.exec(bare)?.slice(1).join('-').toLowerCase() ?? null;
  if (!INTEGER.test(bare)) return null;
  const value = BigInt(bare);
  return BigInt.asIntN(64, value) === value ? String(value) : null;
}

/** The columns that the key's index runs by. */
export function keyColumns({ column, parts }: Key, qualifier = 'j.'): string[] {
  return (parts ?? [{ column }]).map((part) => qualifier + quoteName(part.column));
}

/** A job's id. The cast drops the padding of char(n), as a trigger's payload does. Several columns give `a/1`. */
export function keyText(key: Key, qualifier = 'j.'): string {
  const columns = keyColumns(key, qualifier);
  if (!key.parts) return `${columns[0]}${key.type === 'text' ? '::text' : ''}`;
  return `(${columns.map((column) => `replace(replace(${column}::text, '%', '%25'), '/', '%2F')`).join(" || '/' || ")})`;
}

/** How a parameter is read as an id. An integer payload may be wider than the column. */
export function keyCast({ type, parts }: Key, brackets = ''): string {
  if (type === 'text' && !parts) return '';
  return `::${type === 'integer' ? 'bigint' : type}${brackets}`;
}

/** The row with this id, in a form that the key's index serves. */
export function keyEquals(key: Key, id: string, qualifier = 'j.'): string {
  if (!key.parts) return `${keyColumns(key, qualifier)[0]} = ${id}${keyCast(key)}`;
  return `(${partColumns(key, qualifier)}) = (${partsOf(key, `${id}::text`)})`;
}

/** The rows with these ids; `ids` is an array expression. */
export function keyAmong(key: Key, ids: string, qualifier = 'j.'): string {
  if (!key.parts) return `${keyColumns(key, qualifier)[0]} = ANY (${ids})`;
  return `(${partColumns(key, qualifier)}) IN (SELECT ${partsOf(key, 'wanted.id')} FROM unnest(${ids}) wanted (id))`;
}

/** The rows that follow this id in the key's index. */
export function keyAfter(key: Key, id: string): string {
  return key.parts ? `(${partColumns(key, 'j.')}) > (${partsOf(key, `${id}::text`)})` : `${keyColumns(key)[0]} > ${id}`;
}

/** A part of any other type, such as a time or an enum, is compared as its text. */
function partColumns({ parts = [] }: Key, qualifier: string): string {
  return parts.map(({ column, type }) => qualifier + quoteName(column) + (type === 'text' ? '::text' : '')).join(', ');
}

/** A part that does not fit its type is NULL, and so finds no row. */
function partsOf({ parts = [] }: Key, id: string): string {
  const values = parts.map(({ type }, index) => {
    const part = `split_part(${id}, '/', ${index + 1})`;
    if (type === 'text') return `replace(replace(${part}, '%2F', '/'), '%25', '%')`;
    if (type === 'uuid') return `substring(${part} FROM '^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}$')::uuid`;
    const digits = `substring(${part} FROM '^-?[0-9]+$')::numeric`;
    return `CASE WHEN abs(${digits}) <= 9223372036854775807 THEN ${digits}::bigint END`;
  });
  return values.join(', ');
}
