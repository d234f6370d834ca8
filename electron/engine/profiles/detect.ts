import type { Definition } from '../../../shared/profiles/definition.ts';
import type { TextRow } from '../postgres/connection.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { tableSearch } from './find-table.ts';

export interface Installation {
  definition: Definition;
  schema: string;
  table: string;
  /** What the * in the definition's table name stood for. */
  match: string;
  /** Its columns of type timestamptz. */
  zoned?: string[];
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
  SELECT place, nspname AS schema, name AS table, match, to_json(ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = named.oid AND atttypid = 'timestamptz'::regtype)) AS zoned
  FROM named JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = coalesce(named.schema, nspname)
    AND columns <@ ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = named.oid AND NOT attisdropped)
    AND NOT EXISTS (
      SELECT FROM unnest(siblings) AS sibling
      WHERE NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = replace(sibling, '{{match}}', match)::name))
  ORDER BY place, 2, 3`;

/** Every table that one of these definitions describes, from the catalog alone. */
export function installationSearch(definitions: readonly Definition[]) {
  const wanted = definitions.map(({ detect, table, key }, place) => {
    if (!detect)
      return { place, prefix: table?.name, suffix: '', wild: false, schema: table?.schema, columns: [key.column] };
    const [prefix, suffix] = detect.table.split('*');
    return { ...detect, place, prefix, suffix: suffix ?? '', wild: suffix !== undefined };
  });
  return {
    statement: { text: FIND, values: [JSON.stringify(wanted)] },
    pick: (rows: TextRow[] = []) =>
      rows.map(
        ({ place, zoned, ...where }) =>
          ({ ...where, zoned: JSON.parse(zoned as string), definition: definitions[Number(place)] }) as Installation,
      ),
  };
}

/** The table that was typed, and the first of the definitions that describes it. */
export async function findQueueTable(query: QueryConnection, typed: string, definitions: readonly Definition[]) {
  const [tables, installations] = [tableSearch(typed), installationSearch(definitions)];
  const [tableRows, installationRows] = await query.read([tables.statement, installations.statement]);
  const table = tables.pick(tableRows);
  const installation = installations
    .pick(installationRows)
    .find((each) => each.schema === table.schema && each.table === table.name);
  return { table, installation };
}
