import { type ExportFormat, exportJobs } from '../../../shared/browse/export.ts';
import type { Job, JobFilter } from '../../../shared/contract/browse.ts';
import { messageOf } from '../../../shared/user-error.ts';
import { request } from '../../transport/client.ts';
import { download } from '../../ui/download.ts';
import { formatCount } from '../../ui/format.ts';
import type { Browse } from './store.ts';

/** The file is held in the window until it is saved. */
const MOST_JOBS = 100_000;
const MOST_BYTES = 200_000_000;
const BATCH_ROWS = 500;

/** Saves every job that matches, not only the page on screen. A cancelled or failed export saves nothing. */
export async function saveJobs({ sessionId, store }: Browse, filter: JobFilter, format: ExportFormat) {
  const pieces: Blob[] = [];
  let jobs = 0;
  let bytes = 0;
  let after: string | undefined;

  async function* batches(): AsyncGenerator<Job[]> {
    do {
      const limit = Math.min(BATCH_ROWS, MOST_JOBS - jobs);
      const call = { sessionId, purpose: 'export', callId: crypto.randomUUID() } as const;
      const reply = await request('browse.page', { ...call, filter, after, limit, whole: true });
      if (!reply.ok) throw new Error(reply.error);
      if (reply.value.stopped === 'cancelled' || store.getState().exporting?.cancelled) {
        throw new Error('The export was cancelled.');
      }
      jobs += reply.value.jobs.length;
      after = reply.value.next ?? undefined;
      store.setState({ exporting: { jobs, cancelled: false } });
      yield reply.value.jobs;
    } while (after !== undefined && jobs < MOST_JOBS && bytes < MOST_BYTES);
  }

  store.setState({ exporting: { jobs, cancelled: false }, exported: null });
  try {
    for await (const text of exportJobs(format, batches())) {
      const piece = new Blob([text]);
      pieces.push(piece);
      bytes += piece.size;
    }
    const isAll = after === undefined;
    const name = `doorbell-jobs${isAll ? '' : `-first-${jobs}`}.${format}`;
    download(name, new Blob(pieces));
    const message = isAll
      ? `Exported ${formatCount(jobs)} ${jobs === 1 ? 'job' : 'jobs'} as ${name}.`
      : `Exported only the first ${formatCount(jobs)} jobs. Narrow the filter, or use "doorbell jobs" for all of them.`;
    store.setState({ exporting: null, exported: { ok: isAll, message } });
  } catch (error) {
    store.setState({ exporting: null, exported: { ok: false, message: `${messageOf(error)} Nothing was saved.` } });
  }
}

export function cancelExport({ sessionId, store }: Browse) {
  store.setState(({ exporting }) => ({ exporting: exporting && { ...exporting, cancelled: true } }));
  void request('browse.cancel', { sessionId, purpose: 'export' });
}
