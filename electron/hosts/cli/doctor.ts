import { duration } from '../../../shared/findings/wording.ts';
import { EXIT } from './exit-status.ts';
import type { SessionFlags } from './options.ts';
import { doctorReport } from './output/doctor-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { tellProgress } from './output/progress.ts';
import { queueHeading } from './output/queue-heading.ts';
import { ask, connectAhead, sessionOf } from './session.ts';

export type DoctorFlags = SessionFlags & { json?: boolean; for?: number };

export async function doctor(connection: string | undefined, flags: DoctorFlags): Promise<void> {
  const session = await sessionOf(connection, flags);
  connectAhead(session);
  tellProgress('Connecting…');
  const checks = await ask(session, () => {
    tellProgress(`Watching the queue and its workers for ${flags.for ? duration(flags.for) : 'a few seconds'}…`);
    return session.doctor(flags.for);
  });
  await printAnswer({ checks }, flags.json, (paint) => [
    ...queueHeading(session.ledger.profile, paint),
    ...doctorReport(checks, paint),
  ]);
  if (checks.some(({ status }) => status === 'fail')) process.exitCode = EXIT.failed;
}
