import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { InsertColumn } from '../../../shared/steps/state.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

const COLUMNS = `
  SELECT attname AS name, format_type(atttypid, atttypmod) AS type, attnotnull AND NOT atthasdef AND attidentity = '' AS bare
  FROM pg_attribute
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity <> 'a'
  ORDER BY attnum`;

/** None where a statement of the profile's own does the inserting. */
export async function insertColumns(query: QueryConnection, { table, actions }: Profile): Promise<InsertColumn[]> {
  if (!actions.insert || !('defaults' in actions.insert)) return [];
  const { defaults } = actions.insert;
  const columns = await query.rows<{ name: string; type: string; bare: string }>(COLUMNS, [quoteTable(table)]);
  return columns.map(({ name, type, bare }) => ({
    name,
    type,
    required: bare === 't' && !Object.hasOwn(defaults, name),
  }));
}
