import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteName, quoteTable } from '../../../shared/quote.ts';
import { codeOf, SQLSTATE } from '../postgres/errors.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { QueueRequest } from '../session/options.ts';
import { assignRoles } from './column-roles.ts';
import { type FoundTable, findTable } from './find-table.ts';
import { literalsIn, tableProfile } from './table-profile.ts';
import { type Column, readShape, type TableShape } from './table-shape.ts';
import { isStatusWord } from './words.ts';

export interface TableQueue {
  profile: Profile;
  /** Given a row's status, returns a new profile if that spelling changes what is selected or written. */
  learn(status: string): Profile | null;
}

export const SAMPLED_ROWS = 5_000;

export async function describeTable(query: QueryConnection, table: string, request: QueueRequest): Promise<TableQueue> {
  const found = await findTable(query, table);
  // A locked table is when Doorbell is needed most. The catalog alone gives a profile that is right, if slower.
  let provisional = false;
  let { shape, roles, spellings } = await studyTable(query, found).catch(async (error) => {
    if (codeOf(error) !== SQLSTATE.lockNotAvailable) throw error;
    provisional = true;
    const bare = await readShape(query, found, false);
    return { shape: bare, roles: assignRoles(bare), spellings: [] as string[] };
  });
  let studying = false;
  let outdated = false;
  const studyAgain = async () => {
    studying = true;
    const study = await studyTable(query, found).catch(() => null);
    studying = false;
    if (!study) return;
    ({ shape, roles, spellings } = study);
    provisional = false;
    outdated = true;
  };
  const queue: TableQueue = {
    profile: tableProfile(shape, roles, spellings, request),
    learn(status) {
      if (provisional) {
        // A row has been read, so the lock is gone.
        if (!studying) void studyAgain();
        return null;
      }
      const isNew = !spellings.includes(status) && isStatusWord(status);
      if (!isNew && !outdated) return null;
      if (isNew) spellings.push(status);
      const profile = tableProfile(shape, roles, spellings, request);
      if (!outdated && JSON.stringify(profile) === JSON.stringify(queue.profile)) return null;
      outdated = false;
      queue.profile = profile;
      return profile;
    },
  };
  return queue;
}

export async function studyTable(query: QueryConnection, table: FoundTable) {
  const shape = await readShape(query, table);
  const roles = assignRoles(shape);
  const spellings = [...new Set(roles.status ? await statusesInUse(query, shape, roles.status) : [])];
  return { shape, roles, spellings };
}

/** From the schema, the planner's statistics and a sample, never from a scan. */
export async function statusesInUse(query: QueryConnection, shape: TableShape, status: Column): Promise<string[]> {
  const seen = await query.rows<{ status: string | null }>(
    `SELECT status FROM (SELECT ${quoteName(status.name)}::text AS status FROM ${quoteTable(shape)} LIMIT ${SAMPLED_ROWS}) sample
     UNION SELECT unnest(most_common_vals::text::text[] || histogram_bounds::text::text[])
     FROM pg_stats WHERE schemaname = $1 AND tablename = $2 AND attname = $3`,
    [shape.schema, shape.name, status.name],
  );
  const indexed = shape.indexes.flatMap(({ predicate }) => literalsIn(predicate)).filter(isStatusWord);
  return [
    ...[status.default, status.checks].flatMap(literalsIn),
    ...indexed,
    ...seen.flatMap((row) => row.status ?? []),
  ].sort();
}
