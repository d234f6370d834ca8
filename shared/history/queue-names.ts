import { distance } from 'fastest-levenshtein';
import { UserError } from '../user-error.ts';

const SUGGESTED = 3;

/** The refusal of a queue name that no job has, with the nearest that some have. */
export function unknownQueue(typed: string, known: Iterable<string | null>): UserError {
  const away = (name: string) => distance(name.toLowerCase(), typed.trim().toLowerCase());
  const names = [...new Set(known)].filter((name) => name !== null).sort((a, b) => away(a) - away(b));
  const nearest = new Intl.ListFormat('en', { type: 'disjunction' }).format(
    names.slice(0, SUGGESTED).map((name) => `"${name}"`),
  );
  return new UserError(
    `No job is in a queue called "${typed}"; ${nearest ? `did you mean ${nearest}?` : 'leave --queue out.'}`,
  );
}
