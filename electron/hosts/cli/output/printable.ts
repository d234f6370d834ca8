import { escapeUnit } from '../../../../shared/quote.ts';

/** Characters that a terminal obeys or that reorder or break a line. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const BEYOND_PLAIN_ASCII = /[^ -~]/;
const NEEDS_ESCAPING = /[^ !#-[\]-~]/;

/** Spells them as \uXXXX. Applied to compact JSON, it leaves JSON of the same value. */
export function printable(text: string): string {
  // Most text is plain, and a burst asks for every payload.
  if (!BEYOND_PLAIN_ASCII.test(text)) return text;
  return text.replace(UNPRINTABLE, escapeUnit);
}

export function json(value: unknown): string {
  if (typeof value === 'string' && !NEEDS_ESCAPING.test(value)) return `"${value}"`;
  return printable(JSON.stringify(value));
}
