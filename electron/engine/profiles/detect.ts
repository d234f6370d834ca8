import type { Definition } from '../../../shared/profiles/definition.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

export interface Installation {
  definition: Definition;
  schema: string;
  table: string;
  /** What the * in the definition's table name stood for. */
  match: string;
}

const FIND = `
  WITH wanted AS (SELECT * FROM json_to_recordset($1) AS w (place int, prefix text, suffix text, wild bool, schema text, columns text[], siblings text[])),
  named AS MATERIALIZED (
    SELECT w.*, c.oid, c.relnamespace, c.relname::text AS name,
      substr(c.relname::text, length(prefix) + 1, length(c.relname::text) - length(prefix) - length(suffix)) AS match
    FROM wanted w JOIN pg_class c ON CASE WHEN wild
      THEN starts_with(c.relname::text, prefix) AND right(substr(c.relname::text, length(prefix) + 1), length(suffix)) = suffix
      ELSE c.relname = prefix END
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't')
  SELECT place, nspname AS schema, name AS table, match FROM named JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = coalesce(named.schema, nspname)
    AND columns <@ ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = named.oid AND NOT attisdropped)
    AND NOT EXISTS (
      SELECT FROM unnest(siblings) AS sibling
      WHERE NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = replace(sibling, '{{match}}', match)::name))
  ORDER BY place, 2, 3`;

/** Every table that one of these definitions describes, from the catalog alone. */
export async function detectInstallations(
  query: QueryConnection,
  definitions: readonly Definition[],
): Promise<Installation[]> {
  const wanted = definitions.map(({ detect, table, key }, place) => {
    if (!detect)
      return { place, prefix: table?.name, suffix: '', wild: false, schema: table?.schema, columns: [key.column] };
    const [prefix, suffix] = detect.table.split('*');
    return { ...detect, place, prefix, suffix: suffix ?? '', wild: suffix !== undefined };
  });
  const found = await query.rows<Omit<Installation, 'definition'> & { place: string }>(FIND, [JSON.stringify(wanted)]);
  return found.map(({ place, ...where }) => ({ ...where, definition: definitions[Number(place)] as Definition }));
}
