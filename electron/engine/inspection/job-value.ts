import type { JobValue } from '../../../shared/contract/requests.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { keyIs } from './row-columns.ts';

/** The server writes the JSON and it stays text, so that big numbers and microseconds arrive intact. */
export async function readJobValue(query: QueryConnection, profile: Profile, id: string): Promise<JobValue> {
  const key = parseKey(id, profile.key.type);
  if (key === null) return null;
  const [job] = await query.rows<{ json: string; bytes: string }>(
    `SELECT left(json, ${LIMITS.jobValueBytes}) AS json, octet_length(json) AS bytes
     FROM (SELECT row_to_json(j.*)::text AS json FROM ${quoteTable(profile.table)} j
           WHERE ${keyIs(profile, '$1')} LIMIT 1) job`,
    [key],
  );
  if (!job) return null;
  const bytes = Number(job.bytes);
  const json = Buffer.from(job.json).toString('utf8', 0, LIMITS.jobValueBytes);
  return { json, bytes, truncated: bytes > LIMITS.jobValueBytes };
}
