// A cursor is a row's place in the walk: a JSON array of texts, written by the server.
import { z } from 'zod';
import { UserError } from '../../../shared/user-error.ts';
import type { Layout } from './layout.ts';

/** The place before the first row. */
export const START = '[]';
/** Begins a cursor of a sorted list, so that the list keeps its order when the table grows. */
export const SORTED = 'sorted';

/** Through JSON, because a time as plain text depends on DateStyle. */
export function cursorOf({ sorts }: Layout, terms: readonly string[]): string {
  return `'${sorts ? SORTED : ''}' || json_build_array(${terms.map((term) => `to_json(${term}) #>> '{}'`).join(', ')})::text`;
}

/** Selects the rows that follow the cursor. Its parameters are added to `values`. */
export function following({ walk, sorts }: Layout, cursor: string, values: string[]): string {
  const place = parseCursor(cursor.slice(sorts ? SORTED.length : 0), walk.length);
  const compare = (from: number) => {
    const parameters = place.slice(from).map((text) => `$${values.push(text as string)}`);
    return `(${walk.slice(from).join(', ')}) < (${parameters.join(', ')})`;
  };
  // In descending order, nulls come first.
  return place[0] === null ? `(${walk[0]} IS NOT NULL OR ${compare(1)})` : compare(0);
}

function parseCursor(cursor: string, length: number): (string | null)[] {
  try {
    return z.array(z.string().nullable()).length(length).parse(JSON.parse(cursor));
  } catch {
    throw new UserError('That page does not belong to this list; start again from the first page.');
  }
}
