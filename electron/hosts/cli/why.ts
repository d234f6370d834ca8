import { explainJobPatiently } from '../../engine/why/explain-job.ts';
import type { SessionFlags } from './options.ts';
import { printAnswer } from './output/print-answer.ts';
import { tellProgress } from './output/progress.ts';
import { queueHeading } from './output/queue-heading.ts';
import { whyJson, whyReport } from './output/why-report.ts';
import { ask, connectAhead, sessionOf } from './session.ts';

export type WhyFlags = SessionFlags & { json?: boolean };

export async function why(connection: string | undefined, id: string, flags: WhyFlags): Promise<void> {
  const session = await sessionOf(connection, flags, { needsTable: true });
  connectAhead(session);
  const onWait = () => tellProgress('A worker has only just connected; giving it a moment to look…');
  const answer = await ask(session, () => explainJobPatiently(session, id, onWait));
  await printAnswer(whyJson(answer), flags.json, (paint) => [
    ...queueHeading(session.ledger.profile, paint),
    ...whyReport(answer, paint),
  ]);
}
