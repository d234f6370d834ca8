// What errors of one kind have in common. History groups by it, and a list of jobs filters by it.
import type { TimeRange } from '../../../shared/contract/history.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteText } from '../../../shared/quote.ts';
import { timeLiteral } from '../waits/time-range.ts';

const CHARACTERS = 200;

const VARYING = [
  '"[^"]*("|$)',
  // An apostrophe within a word opens no quotation.
  "\\Y'[^']*('|$)",
  '`[^`]*`',
  '[\\w.+-]+@[\\w.-]*\\w',
  '[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}',
  // Any word with a digit, and the rest of an address, a date or a decimal.
  '\\w*\\d\\w*([.:,/-]\\w*\\d\\w*)*',
];

/** The first line of an error. Null where there is none, as in an empty JSON value. */
export function errorLine(error: string): string {
  const json = `to_jsonb(${error})`;
  const text = `CASE WHEN pg_typeof(${error}) = ANY ('{json,jsonb}'::regtype[])
    THEN coalesce(${json} ->> 'message', ${json} ->> 'error', nullif(nullif(${json} #>> '{}', '{}'), '[]'))
    ELSE (${error})::text END`;
  return `nullif(rtrim(split_part(ltrim(left(${text}, ${CHARACTERS}), E' \\r\\n'), E'\\n', 1), E' \\r'), '')`;
}

/** With `?` for each number, id and quoted value. */
export function errorMessage(line: string): string {
  return `regexp_replace(${line}, ${quoteText(VARYING.join('|'))}, '?', 'g')`;
}

/** An error is dated by the last that happened to its job. */
export function errorTime({ fields: { finishedAt, pickedUpAt, createdAt, dueAt } }: Profile): string {
  return `coalesce(${[finishedAt, pickedUpAt, createdAt, dueAt].map((time) => `(${time ?? 'NULL'})::timestamptz`)})`;
}

export function erredDuring(profile: Profile, { from, to }: TimeRange): string {
  const at = errorTime(profile);
  return `${at} >= ${timeLiteral(from)} AND ${at} < ${to === null ? "'infinity'" : timeLiteral(to)}`;
}
