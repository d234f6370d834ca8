import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { Casebook } from '../../../shared/casebook.ts';
import { count } from '../../../shared/findings/wording.ts';
import { buildReport, type ReportFormat, type Reveal } from '../../../shared/report/report.ts';
import { UserError } from '../../../shared/user-error.ts';
import { replayInto } from '../../engine/recording/replay.ts';
import { tell } from './output/tell.ts';

export async function report(file: string, out: string, options: { format: ReportFormat; reveal: Reveal }) {
  const taken = new UserError(`${out} exists already, and was left untouched; name a new file.`);
  // A long replay should not end in a refusal that was known at its start.
  if (existsSync(out)) throw taken;
  const casebook = new Casebook();
  const { header, notice, endedAt } = await replayInto(casebook, file);
  if (options.reveal.values && !header.values) tell('This recording holds no payloads or job values to reveal.');
  const reveal = { ...options.reveal, values: options.reveal.values && header.values };
  const text = buildReport({ casebook, info: header.info, endedAt, notice }, { ...options, reveal });
  await writeFile(out, text, { flag: 'wx', mode: 0o600 }).catch(async ({ code, syscall }) => {
    if (syscall === 'write') await rm(out, { force: true });
    throw code === 'EEXIST' ? taken : new UserError(`${out} cannot be written (${code}); check its folder and disk.`);
  });
  if (notice) tell(notice);
  tell(`Wrote ${out}, with ${count(casebook.diagnosis.findings.list.length, 'finding')}.`);
}
