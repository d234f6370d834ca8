import type { KeyType } from './profile.ts';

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
