import { once } from 'node:events';
import { exportJobs } from '../../../shared/browse/export.ts';
import {
  BROWSE_LIMITS,
  type Job,
  type JobFilter,
  type JobPage,
  jobFilterSchema,
  type SearchProgress,
} from '../../../shared/contract/browse.ts';
import { count } from '../../../shared/findings/wording.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import { JobBrowser } from '../../engine/browse/job-browser.ts';
import { explainConnectFailure } from '../../engine/postgres/errors.ts';
import { openQueue } from '../../engine/profiles/open-queue.ts';
import { chooseDatabase } from './choose-database.ts';
import { EXIT } from './exit-status.ts';
import type { SessionFlags } from './options.ts';
import { painter, wantsColour } from './output/colour.ts';
import { jobTable, safeExport } from './output/jobs-report.ts';
import { STDOUT } from './output/line-writer.ts';
import { pacedProgress } from './output/progress.ts';
import { tellCautions } from './output/queue-heading.ts';
import { tell } from './output/tell.ts';
import { routeOf, signIn } from './sign-in.ts';
import { stopRequested } from './signals.ts';

export type JobsFlags = SessionFlags & JobFilter & { limit: number; json?: boolean; csv?: boolean };

/** Whole values can be large, and a page is held in memory. */
const PAGE_ROWS = 250;

export async function jobs(connection: string | undefined, flags: JobsFlags): Promise<void> {
  const choice = await signIn(await chooseDatabase(connection, flags));
  const { target, close } = routeOf(choice);
  const browser = new JobBrowser(target);
  try {
    await browser.query.rows('SELECT').catch((error) => Promise.reject(explainConnectFailure(error, target)));
    const queue = await openQueue(browser.query, choice.queue);
    if (!queue) throw new UserError('A channel holds no jobs; name their table with --table, or leave --channel out.');
    tellCautions(queue.profile);
    await print(list(browser, queue.profile, flags), flags);
  } finally {
    await browser.close();
    await close();
  }
}

async function* list(browser: JobBrowser, profile: Profile, flags: JobsFlags): AsyncGenerator<Job[]> {
  const stopping = new AbortController();
  void stopRequested().then(() => stopping.abort());
  const request = { filter: jobFilterSchema.parse(flags), whole: flags.json || flags.csv };
  let listed = 0;
  const progress = pacedProgress();
  const watch = { signal: stopping.signal, onProgress: (at: SearchProgress) => progress(progressOf(at, listed)) };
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
