import { Casebook } from '../../../shared/casebook.ts';
import { count } from '../../../shared/findings/wording.ts';
import { EndedJobs } from '../../../shared/history/watched.ts';
import { buildReport, type ReportFormat, type Reveal } from '../../../shared/report/report.ts';
import { replayInto } from '../../engine/recording/replay.ts';
import { requireNew, writeNewFile } from './new-file.ts';
import { readingProgress } from './output/reading-progress.ts';
import { tell } from './output/tell.ts';

export async function report(file: string, out: string, options: { format: ReportFormat; reveal: Reveal }) {
  await requireNew(out);
  const casebook = new Casebook();
  const ended = new EndedJobs();
  const { header, notice, endedAt } = await replayInto(casebook, file, {
    onChanges: (changes) => ended.note(casebook, changes),
    onProgress: await readingProgress(file),
  });
  if (options.reveal.values && !header.values) tell('This recording holds no payloads or job values to reveal.');
  const source = { casebook, ended, info: header.info, endedAt, notice, values: header.values };
  await writeNewFile(out, buildReport(source, options), 0o600);
  if (notice) tell(notice);
  tell(`Wrote ${out}, with ${count(casebook.diagnosis.findings.list.length, 'finding')}.`);
}
