import type { Trigger } from '../../../shared/evidence/survey.ts';
import type { TextRow } from '../postgres/connection.ts';
import type { TableColumn } from './table-shape.ts';
import { firesOnDelete, TRIGGERS, toTrigger } from './triggers.ts';

export interface SurveyedTable {
  schema: string;
  name: string;
  readable: boolean;
  ofExtension: boolean;
  /** It has a partial index that is not unique, as a queue has for its waiting rows. */
  hasPartialIndex: boolean;
  /** Of an enum, only that it is one: `labels` is empty. */
  columns: Pick<TableColumn, 'name' | 'type' | 'labels' | 'nullable'>[];
  /** Those that NOTIFY on insert, its partitions' too. A change feed reports deletes as well, which wake no worker. */
  bells: (Trigger & { changeFeed: boolean })[];
}

// Before PostgreSQL 14 the catalogs have no primary keys, so grouping by an oid does not cover its name.
const TABLES = `
  SELECT c.oid, n.nspname AS schema, c.relname AS name,
    has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
    c.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e') AS extension,
    c.oid IN (SELECT indrelid FROM pg_index WHERE indpred IS NOT NULL AND NOT indisunique) AS partial,
    json_agg(json_build_array(a.attname, base.typname, base.typtype = 'e', a.attnotnull) ORDER BY a.attnum) AS columns
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type own ON own.oid = a.atttypid JOIN pg_type base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
  WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
    AND n.nspname !~ '^(pg_|information_schema$)'
  GROUP BY c.oid, c.relname, n.oid, n.nspname`;

const BELLS = `${TRIGGERS} AND p.prosrc ILIKE '%notify%' ORDER BY c.relispartition, t.tgrelid, t.tgname`;

/** Every table that is no partition. They read the catalog alone, so they wait for no lock. */
export const TABLE_SURVEY = [{ text: TABLES }, { text: BELLS }];

export function surveyedTables(tableRows: TextRow[] = [], triggerRows: TextRow[] = []): SurveyedTable[] {
  const tables = new Map<unknown, SurveyedTable>();
  for (const { oid, schema, name, readable, extension, partial, columns } of tableRows) {
    tables.set(oid, {
      schema: schema as string,
      name: name as string,
      readable: readable === 't',
      ofExtension: extension === 't',
      hasPartialIndex: partial === 't',
      columns: (JSON.parse(columns as string) as [string, string, boolean, boolean][]).map(
        ([column, type, isEnum, required]) => ({ name: column, type, labels: isEnum ? [] : null, nullable: !required }),
      ),
      bells: [],
    });
  }
  for (const row of triggerRows) {
    const trigger = toTrigger(row);
    if (trigger.onInsert && trigger.rings.length > 0) {
      tables.get(row.root)?.bells.push({ ...trigger, changeFeed: firesOnDelete(row) });
    }
  }
  return [...tables.values()];
}
