import { recordedWhy } from '../../../shared/history/recorded-why.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Why } from '../../../shared/why/why.ts';
import { explainJobPatiently } from '../../engine/why/explain-job.ts';
import type { SessionFlags } from './options.ts';
import { printAnswer } from './output/print-answer.ts';
import { tellProgress } from './output/progress.ts';
import { queueHeading } from './output/queue-heading.ts';
import { tell } from './output/tell.ts';
import { whyJson, whyReport } from './output/why-report.ts';
import { isRecording, replayFile } from './recorded-source.ts';
import { askAtOnce, sessionOf } from './session.ts';

export type WhyFlags = SessionFlags & { json?: boolean };

export async function why(source: string | undefined, id: string, flags: WhyFlags): Promise<void> {
  const isFile = source !== undefined && (await isRecording(source));
  const { answer, profile } = await (isFile ? askRecording(source, id, flags) : askDatabase(source, id, flags));
  await printAnswer(whyJson(answer), flags.json, (paint) => [
    ...queueHeading(profile, paint),
    ...whyReport(answer, paint),
  ]);
}

async function askDatabase(connection: string | undefined, id: string, flags: WhyFlags) {
  const session = await sessionOf(connection, flags, { needsTable: true });
  const onWait = () => tellProgress('A worker has only just connected; giving it a moment to look…');
  const answer = await askAtOnce(session, () => explainJobPatiently(session, id, onWait));
  return { answer, profile: session.ledger.profile };
}

async function askRecording(file: string, id: string, flags: WhyFlags) {
  // A long recording pushes the job out of the ledger, so the answer is also taken whenever the job changes.
  let earlier: Why | null = null;
  const state = await replayFile(file, flags, (book, changes) => {
    if (changes.some((change) => change.type === 'row' && change.id === id.trim())) earlier = recordedWhy(book, id);
  });
  const answer = recordedWhy(state, id) ?? earlier;
  if (!answer)
    throw new UserError(
      'The recording holds no job with that id; ask the database, or see its ids, which may be pseudonyms, with doorbell replay.',
    );
  tell('This is the job as the recording last saw it.');
  return { answer, profile: state.ledger.profile };
}
