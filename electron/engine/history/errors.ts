import { type ErrorGroup, HISTORY_LIMITS, type TimeRange } from '../../../shared/contract/history.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { erredDuring, errorMessage, errorTime } from '../browse/error-message.ts';
import { errorLine, keyOf, toMs } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';

const GROUPS_PER_SLICE = 1_000;

export function errorsSql(profile: Profile, range: TimeRange, where: string): string {
  const { error, queue = 'NULL' } = profile.fields;
  if (!error) return 'SELECT WHERE false';
  return `SELECT queue, ${errorMessage('line')} AS message, min(line) AS example, count(*) AS count,
      date_part('epoch', min(at)) AS first, date_part('epoch', max(at)) AS last,
      to_json((array_agg(id ORDER BY at DESC))[:${HISTORY_LIMITS.sampleJobs}]) AS jobs
    FROM (SELECT (${queue})::text AS queue, ${errorLine(error)} AS line, ${errorTime(profile)} AS at, ${keyOf(profile)}::text AS id
      FROM ${quoteTable(profile.table)} j
      WHERE (${error}) IS NOT NULL AND ${where} AND ${erredDuring(profile, range)} OFFSET 0) errors
    WHERE line IS NOT NULL GROUP BY 1, 2 ORDER BY count(*) DESC LIMIT ${GROUPS_PER_SLICE}`;
}

export function toErrorGroup(row: TextRow): ErrorGroup {
  return {
    message: row.message as string,
    example: row.example as string,
    queues: [row.queue ?? null],
    count: Number(row.count),
    first: toMs(row.first) as number,
    last: toMs(row.last) as number,
    jobs: JSON.parse(row.jobs as string),
  };
}
