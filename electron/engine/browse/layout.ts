import { asStored } from '../../../shared/profiles/columns.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { NEVER_NULL } from '../discovery/table-shape.ts';
import { ageLanes, columnSql, type FirstRows, firstByAge, listAgeLanes } from '../inspection/lanes.ts';
import { keyOf } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { Read } from './cancellable.ts';

/** What the catalog adds to a profile, for browsing. */
export interface Layout {
  profile: Profile;
  /** The table, as `j`. */
  from: string;
  /** Those that this role may read. */
  columns: { sql: string; kind: 'text' | 'bytes' | 'other' }[];
  /** Pages follow these expressions, descending. Together they are unique, and only the first may be null. */
  walk: string[];
  order: string;
  /** No index serves the walk, which is worth a sort only because the table is small. */
  sorts: boolean;
  /** A condition for each lane, once they have been listed. */
  lanes?: string[];
}

/** Each one named makes a statement costlier to plan. */
const MOST_NAMED_LANES = 200;

const COLUMNS = `
  SELECT attname AS name,
    CASE WHEN atttypid = 'bytea'::regtype THEN 'bytes' WHEN typcategory IN ('B', 'D', 'T') THEN 'other' ELSE 'text' END AS kind
  FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
  ORDER BY attnum`;

/** The narrowest whole, unique index on plain columns that are never null and run in one direction. */
const UNIQUE_INDEX = `
  SELECT json_agg(attname ORDER BY place) AS names
  FROM pg_index CROSS JOIN unnest(indkey::int2[], indoption::int2[]) WITH ORDINALITY AS part (number, flags, place)
  LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
  WHERE indrelid = $1::regclass AND indisunique AND NOT indisexclusion AND indisvalid AND indpred IS NULL AND place <= indnkeyatts
  GROUP BY indexrelid, indisprimary
  HAVING bool_and(${NEVER_NULL} IS TRUE AND flags = 0 AND has_column_privilege(attrelid, attnum, 'SELECT'))
  ORDER BY indisprimary DESC, count(*), indexrelid LIMIT 1`;

export async function readLayout(query: QueryConnection, profile: Profile): Promise<Layout> {
  const table = quoteTable(profile.table);
  const answers = await query.read([COLUMNS, UNIQUE_INDEX].map((text) => ({ text, values: [table] })));
  const [columns, [index]] = answers as [{ name: string; kind: 'text' | 'bytes' | 'other' }[], TextRow[]];
  return {
    profile,
    from: `${table} j`,
    columns: columns.map(({ name, kind }) => ({ sql: columnSql(name), kind })),
    sorts: false,
    ...walkOf(profile, index ? JSON.parse(index.names as string) : null),
  };
}

function walkOf(profile: Profile, uniqueColumns: string[] | null): Pick<Layout, 'walk' | 'order'> {
  const { key, newest, fields } = profile;
  if (newest === 'createdAt' && fields.createdAt) return byCreation(profile);
  if (newest === 'key') return { walk: [keyOf(profile)], order: 'newest first' };
  const keyLeads = key.indexed ?? key.within === undefined;
  const names = (!keyLeads && uniqueColumns) || (key.parts ?? [key]).map(({ column }) => column);
  return { walk: names.map(columnSql), order: `by ${names.join(', ')}, descending` };
}

function byCreation(profile: Profile): Pick<Layout, 'walk' | 'order'> {
  return { walk: [`(${asStored(profile.fields.createdAt as string).column})`, keyOf(profile)], order: 'newest first' };
}

/** Newest first, even where no index gives that order. */
export function sorted(layout: Layout): Layout {
  const { newest, fields } = layout.profile;
  return newest === null && fields.createdAt ? { ...layout, ...byCreation(layout.profile), sorts: true } : layout;
}

/** Worth its round trip before a long read. */
export async function withLanes(read: Read, layout: Layout): Promise<Layout> {
  if (ageLanes(layout.profile).length === 0) return layout;
  const [rows = []] = await read({ text: listAgeLanes(layout.profile, MOST_NAMED_LANES + 1) });
  if (rows.length === 0 || rows.length > MOST_NAMED_LANES) return layout;
  return { ...layout, lanes: rows.map(({ condition }) => condition as string) };
}

/** What the index behind the walk starts with. */
export function leadingColumn({ profile, walk }: Layout): string {
  const [lane] = ageLanes(profile);
  return lane ? columnSql(lane) : (walk[0] ?? '');
}

/** The first rows of the walk. */
export function walking({ profile, walk, lanes }: Layout, wanted: Omit<FirstRows, 'order'>): string {
  return firstByAge(profile, { ...wanted, order: walk.map((term) => `${term} DESC`).join(', ') }, lanes);
}
