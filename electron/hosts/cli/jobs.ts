import { once } from 'node:events';
import {
  BROWSE_LIMITS,
  type Job,
  type JobFilter,
  type JobPage,
  type SearchProgress,
} from '../../../shared/contract/browse.ts';
import { describeNote } from '../../../shared/history/notes.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { exportJobs } from '../../../shared/view/job-export.ts';
import { count } from '../../../shared/wording.ts';
import type { JobBrowser } from '../../engine/browse/job-browser.ts';
import { withBrowser } from './browser.ts';
import { EXIT } from './exit-status.ts';
import { type FilterFlags, filterOf } from './job-filter.ts';
import type { SessionFlags } from './options.ts';
import { painter, wantsColour } from './output/colour.ts';
import { jobTable, safeExport } from './output/jobs-report.ts';
import { STDOUT } from './output/line-writer.ts';
import { localTime } from './output/local-time.ts';
import { pacedProgress } from './output/progress.ts';
import { tell } from './output/tell.ts';

export type JobsFlags = SessionFlags & FilterFlags & { limit: number; json?: boolean; csv?: boolean };

/** Whole values can be large, and a page is held in memory. */
const PAGE_ROWS = 250;

export async function jobs(connection: string | undefined, flags: JobsFlags): Promise<void> {
  const filter = await filterOf(flags);
  await withBrowser(connection, flags, (browser, profile, signal) =>
    print(list(browser, profile, filter, flags, signal), flags),
  );
}

async function* list(
  browser: JobBrowser,
  profile: Profile,
  filter: JobFilter,
  flags: JobsFlags,
  signal: AbortSignal,
): AsyncGenerator<Job[]> {
  const request = { filter, whole: flags.json || flags.csv };
  let listed = 0;
  const progress = pacedProgress();
  const watch = { signal, onProgress: (at: SearchProgress) => progress(progressOf(at, listed)) };
  let page: JobPage | undefined;
  do {
    const limit = Math.min(PAGE_ROWS, flags.limit - listed);
    page = await browser.page(profile, { ...request, limit, after: page?.next ?? undefined }, watch);
    listed += page.jobs.length;
    yield page.jobs;
    if (!process.stdout.isTTY && listed > 0) progress(listedSoFar(listed));
  } while (page.next !== null && !page.stopped && listed < flags.limit);

  const ending = endingOf(page, listed, flags);
  if (ending) tell(ending);
  if (page.note) tell(describeNote(page.note, { time: localTime }));
  if (page.rowSecurity) tell('Row security may hide jobs from this role.');
  if (page.stopped) process.exitCode = page.stopped === 'cancelled' ? EXIT.interrupted : EXIT.failed;
}

function endingOf({ stopped, next, searchedBy, order }: JobPage, listed: number, flags: JobsFlags): string | null {
  const sofar = `${count(listed, 'job')} found so far`;
  if (stopped === 'cancelled') return `Cancelled, with ${sofar}.`;
  if (stopped) {
    return `Stopped after ${BROWSE_LIMITS.searchMs / 1000} s, with ${sofar}; the rest of the table was not searched.`;
  }
  if (next !== null)
    return `Listed ${count(listed, 'job')}, ${order}. There are more; raise --limit, or use --limit all.`;
  if (listed === 0) return 'No jobs were found.';
  const mayBeText = searchedBy === 'id' && !flags.searchBy;
  return mayBeText ? 'That is the job with this id; add --search-by text to look for it in all jobs.' : null;
}

function listedSoFar(listed: number): string {
  return `Listed ${count(listed, 'job')} so far; Ctrl-C stops…`;
}

/** A search counts the rows of one page, so from the second page on, the jobs are the measure. */
function progressOf({ examined, estimatedRows }: SearchProgress, listed: number): string {
  if (listed > 0) return listedSoFar(listed);
  const size = estimatedRows > examined ? ` of about ${estimatedRows.toLocaleString('en')}` : '';
  return `Searched ${examined.toLocaleString('en')}${size} rows; Ctrl-C stops…`;
}

/** Nothing listens here, so a slow reader can simply be waited for. */
async function print(batches: AsyncIterable<Job[]>, { json, csv }: JobsFlags): Promise<void> {
  const format = json ? 'json' : csv && 'csv';
  const pieces = format ? exportJobs(format, batches) : jobTable(batches, painter(wantsColour(STDOUT, process.env)));
  for await (const piece of pieces) {
    const text = format ? safeExport(piece, format, process.stdout.isTTY) : piece;
    if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  }
}
