// Fetches the late jobs and the jobs around them, one by one, for the causes to judge.
import { HISTORY_LIMITS } from '../../../shared/contract/history.ts';
import type { Steps } from '../../../shared/history/figures.ts';
import type { Period } from '../../../shared/history/late-periods.ts';
import { quoteTable } from '../../../shared/quote.ts';
import type { JobTimes } from '../../../shared/waits/job-times.ts';
import { POLICY } from '../../../shared/waits/policy.ts';
import type { Read } from '../browse/cancellable.ts';
import { jobTimesColumns, toJobTimes } from '../waits/job-times.ts';
import type { Slice } from './slices.ts';

/** Estimates can be far off, as in a burst, so each statement has limits of its own. */
const MOST_PER_PERIOD = HISTORY_LIMITS.examinedJobs;
const MOST_WAITING = HISTORY_LIMITS.examinedJobs / 5;
const MOST_IN_ALL = HISTORY_LIMITS.examinedJobs * 2;

/** `complete` has the periods of which every pickup and finish was fetched. */
export async function readNeighbours(read: Read, steps: Steps, slices: readonly Slice[], periods: readonly Period[]) {
  const jobs = new Map<string, JobTimes>();
  const cut = new Set<Period | undefined>();
  for (const slice of slices) {
    const own = periods.filter(touching(steps, slice));
    if (own.length === 0) continue;
    if (jobs.size > MOST_IN_ALL) {
      for (const period of own) cut.add(period);
      continue;
    }
    const [rows = []] = await read({ text: neighboursSql(slice, own) });
    for (const row of rows) {
      const job = toJobTimes(row);
      jobs.set(job.id, job);
      if (row.is_last === 't') cut.add(own[(Number(row.period) - 1) / 2]);
    }
  }
  return { jobs: [...jobs.values()], complete: periods.filter((period) => !cut.has(period)), isCut: cut.size > 0 };
}

function touching({ from, to, stepMs }: Steps, { groups }: Slice): (period: Period) => boolean {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const { firstReadyAt, endedAt, state } of groups) {
    if (state === 'scheduled') continue;
    first = Math.min(first, firstReadyAt);
    last = Math.max(last, endedAt === null ? Number.POSITIVE_INFINITY : endedAt + stepMs);
  }
  // Nothing is known of the slice's jobs outside the range.
  const leavesRange = (period: Period) =>
    period.from < from - POLICY.recentMs || (to !== null && period.to > to + POLICY.recentMs);
  return (period) => leavesRange(period) || (period.from <= last && period.to >= first);
}

/** Among the periods' ends, a time has an odd place exactly if it is within one of them. */
function neighboursSql({ profile, condition }: Slice, periods: readonly Period[]): string {
  const [createdAt, dueAt, pickedUpAt, finishedAt] = (['createdAt', 'dueAt', 'pickedUpAt', 'finishedAt'] as const).map(
    (field) => `(${profile.fields[field] ?? 'NULL'})::timestamptz`,
  );
  const ends = periods.flatMap(({ from, to }) => [from, to].map((at) => new Date(Math.max(0, at)).toISOString()));
  const place = (time?: string) => `width_bucket(${time}, '{${ends}}'::timestamptz[])`;
  const first = `least(greatest(${createdAt}, ${dueAt}), ${pickedUpAt}, ${finishedAt})`;
  const last = `CASE WHEN ${finishedAt} IS NULL AND (${profile.state})::text IN ('ready', 'running') THEN 'infinity'
    ELSE greatest(${createdAt}, ${dueAt}, ${pickedUpAt}, ${finishedAt}) END`;
  const most = `CASE period WHEN 0 THEN ${MOST_WAITING} ELSE ${MOST_PER_PERIOD} END`;
  return `SELECT *, number = ${most} AS is_last FROM (
    SELECT *, row_number() OVER (PARTITION BY period) AS number FROM (
      SELECT ${jobTimesColumns(profile)},
        CASE WHEN ${place(finishedAt)} % 2 = 1 THEN ${place(finishedAt)} WHEN ${place(pickedUpAt)} % 2 = 1 THEN ${place(pickedUpAt)}
          WHEN (${profile.state})::text = 'ready' THEN 0 ELSE -2 END AS period
      FROM ${quoteTable(profile.table)} j
      WHERE ${condition} AND ${place(first)} / 2 * 2 < ${place(last)}) jobs) numbered
    WHERE number <= ${most}`;
}
