import { SessionState } from '../../../shared/diagnosis/session-state.ts';
import { EndedJobs } from '../../../shared/history/watched.ts';
import { buildReport, type ReportFormat, type Reveal } from '../../../shared/report/report.ts';
import { count } from '../../../shared/wording.ts';
import { replayInto } from '../../engine/recording/replay.ts';
import { requireNew, writeNewFile } from './new-file.ts';
import { readingProgress } from './output/reading-progress.ts';
import { tell } from './output/tell.ts';

export async function report(file: string, out: string, options: { format: ReportFormat; reveal: Reveal }) {
  await requireNew(out);
  const state = new SessionState();
  const ended = new EndedJobs();
  const { header, notice, endedAt } = await replayInto(state, file, {
    onChanges: (changes) => ended.note(state, changes),
    onProgress: await readingProgress(file),
  });
  if (options.reveal.values && !header.values) tell('This recording holds no payloads or job values to reveal.');
  const source = { state, ended, info: header.info, endedAt, notice, values: header.values };
  await writeNewFile(out, buildReport(source, options), 0o600);
  if (notice) tell(notice);
  tell(`Wrote ${out}, with ${count(state.diagnosis.findings.list.length, 'finding')}.`);
}
