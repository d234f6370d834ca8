import type { Trigger } from '../../../shared/evidence/table-survey.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { FoundTable } from './find-table.ts';
import { toTrigger, triggersStatement } from './triggers.ts';

export interface Column {
  name: string;
  /** The base type's name, such as int8 or timestamptz. */
  type: string;
  nullable: boolean;
  identity: boolean;
  default: string | null;
  labels: string[] | null;
  /** Its check constraints, as the server prints them. */
  checks: string | null;
}

export interface Index {
  primary: boolean;
  unique: boolean;
  /** Null stands for an expression. */
  columns: { name: string | null; descending: boolean; nullsFirst: boolean }[];
  predicate: string | null;
}

/** What the catalog says of a table. Its SQL text is searched for words, and never run. */
export interface TableShape extends FoundTable {
  columns: Column[];
  indexes: Index[];
  triggers: Trigger[];
}

/** Of a row of pg_attribute. From PostgreSQL 18, NOT NULL may be added NOT VALID, over rows that break it. */
export const NEVER_NULL = `(attnotnull AND NOT EXISTS (
  SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'n' AND NOT convalidated AND attnum = ANY (conkey)))`;

// Printing an expression waits for a lock on its table, so `$2` says whether to print or to give an empty text.
const COLUMNS = `
  SELECT json_build_object('name', a.attname, 'type', base.typname, 'nullable', NOT ${NEVER_NULL}, 'identity', a.attidentity <> '',
    'default', (SELECT CASE WHEN $2 THEN pg_get_expr(adbin, adrelid) ELSE '' END
                FROM pg_attrdef WHERE adrelid = a.attrelid AND adnum = a.attnum),
    'labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = base.oid),
    'checks', (SELECT string_agg(pg_get_constraintdef(oid), ' ') FROM pg_constraint
               WHERE $2 AND conrelid = a.attrelid AND contype = 'c' AND a.attnum = ANY (conkey))) AS json
  FROM pg_attribute a JOIN pg_type own ON own.oid = a.atttypid
  JOIN pg_type base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
  WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`;

const INDEXES = `
  SELECT json_build_object('primary', i.indisprimary, 'unique', i.indisunique,
    'predicate', CASE WHEN $2 THEN pg_get_expr(i.indpred, i.indrelid) WHEN i.indpred IS NOT NULL THEN '' END,
    'columns', (SELECT json_agg(json_build_object('name', a.attname, 'descending', i.indoption[n] & 1 > 0,
                                                  'nullsFirst', i.indoption[n] & 2 > 0) ORDER BY n)
                FROM generate_series(0, i.indnkeyatts - 1) n
                LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n])) AS json
  FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am am ON am.oid = c.relam
  WHERE i.indrelid = $1 AND i.indisvalid AND am.amname = 'btree' ORDER BY i.indisprimary DESC, i.indexrelid`;

export async function readShape(query: QueryConnection, table: FoundTable, printed = true): Promise<TableShape> {
  const values = [table.oid, String(printed)];
  const [columns = [], indexes = [], triggers = []] = await query.read([
    { text: COLUMNS, values },
    { text: INDEXES, values },
    triggersStatement(table.oid),
  ]);
  return {
    ...table,
    columns: columns.map(({ json }) => JSON.parse(json as string)),
    indexes: indexes.map(({ json }) => JSON.parse(json as string)),
    triggers: triggers.map(toTrigger),
  };
}
