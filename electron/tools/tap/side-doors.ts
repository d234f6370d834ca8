import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { QueryConnection } from '../../engine/postgres/query-connection.ts';
import { calledBy, LOCKS, type SideDoors } from './statements.ts';

// Only a volatile function can lock or change a row.
const FUNCTIONS = `SELECT proname AS name, pg_get_functiondef(oid) AS source FROM pg_proc
  WHERE provolatile = 'v' AND prokind IN ('f', 'p') AND prorettype <> 'trigger'::regtype
    AND pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`;

const PARTITIONS = 'SELECT relname AS name FROM pg_partition_tree($1::regclass) JOIN pg_class ON oid = relid';

export async function findSideDoors(query: QueryConnection, profile: Profile): Promise<SideDoors> {
  const partitions = await query.rows<{ name: string }>(PARTITIONS, [quoteTable(profile.table)]);
  return { partitions: partitions.map(({ name }) => name), claimFunctions: await findClaimFunctions(query, profile) };
}

/** The functions that lock rows of the table, or of a table that they name at run time, and their callers. */
async function findClaimFunctions(query: QueryConnection, { table }: Profile): Promise<Set<string>> {
  const functions = await query.rows<{ name: string; source: string }>(FUNCTIONS);
  const mayReachTable = (source: string) =>
    source.toLowerCase().includes(table.name.toLowerCase()) || /\bexecute\b/i.test(source);
  const found = new Set(
    functions.flatMap(({ name, source }) => (LOCKS.test(source) && mayReachTable(source) ? name : [])),
  );
  const callers = functions.map(({ name, source }) => ({ name, calls: calledBy(source) }));
  // A set's iterator also visits what is added on the way.
  for (const callee of found) for (const { name, calls } of callers) if (calls.includes(callee)) found.add(name);
  return found;
}
