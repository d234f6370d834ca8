// What errors of one kind have in common. History groups by it, and a list of jobs filters by it.
import type { TimeRange } from '../../../shared/contract/history.ts';
import { VARYING_TEXT } from '../../../shared/history/errors.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteText } from '../../../shared/quote.ts';
import { timeLiteral } from '../waits/time-range.ts';

/** As `errorPattern` does. PostgreSQL spells \B as \Y. */
export function errorMessage(line: string): string {
  return `regexp_replace(${line}, ${quoteText(VARYING_TEXT.replace('\\B', '\\Y'))}, '?', 'g')`;
}

/** An error is dated by the last that happened to its job. */
export function errorTime({ fields: { finishedAt, pickedUpAt, createdAt, dueAt } }: Profile): string {
  return `coalesce(${[finishedAt, pickedUpAt, createdAt, dueAt].map((time) => `(${time ?? 'NULL'})::timestamptz`)})`;
}

export function erredDuring(profile: Profile, { from, to }: TimeRange): string {
  const at = errorTime(profile);
  return `${at} >= ${timeLiteral(from)} AND ${at} < ${to === null ? "'infinity'" : timeLiteral(to)}`;
}
