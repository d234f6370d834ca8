import { nameKey } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Target } from '../../engine/connect/target.ts';
import { Session } from '../../engine/session/session.ts';
import { DRILL_CODES } from '../../tools/drill/codes.ts';
import { type DrillPlan, runDrills } from '../../tools/drill/drill.ts';
import { type CheckFlags, chosenCodes } from './check-options.ts';
import { concludeChecks, prepareJunit } from './check-results.ts';
import { type Choice, chooseDatabase } from './choose-database.ts';
import { EXIT } from './exit-status.ts';
import type { SessionFlags } from './options.ts';
import { doctorReport } from './output/doctor-report.ts';
import { printAnswer } from './output/print-answer.ts';
import { printable } from './output/printable.ts';
import { tellProgress } from './output/progress.ts';
import { tell } from './output/tell.ts';
import { prompt } from './prompt.ts';
import { ask } from './session.ts';
import { routeOf, signIn } from './sign-in.ts';
import { stopRequested, suspendOnCtrlZ } from './signals.ts';

export type DrillFlags = SessionFlags &
  CheckFlags &
  Pick<DrillPlan, 'queue' | 'enqueue' | 'enqueueCommand' | 'drainExisting' | 'lendIdentity'> & {
    deadline?: number;
    heartbeat?: number;
    startup?: number;
    json?: boolean;
  };

const THIS_MACHINE = /^(\/|(localhost|127(\.\d+){3}|::1)$)/i;

export async function drill(connection: string | undefined, command: string[], flags: DrillFlags): Promise<void> {
  const codes = chosenCodes(DRILL_CODES, flags);
  const choice = await chooseDatabase(connection, flags);
  await prepareJunit(flags);
  const route = routeOf(await signIn(choice));
  await permitRemote(choice, route.target, flags.confirm);
  const session = new Session({ ...route, queue: choice.queue });
  suspendOnCtrlZ(session);
  const stop = new AbortController();
  const result = await ask(session, async () => {
    void stopRequested().then(() => stop.abort());
    await session.arm(true);
    return runDrills(session, route.target, {
      ...flags,
      command,
      codes,
      deadlineMs: flags.deadline,
      heartbeatMs: flags.heartbeat ?? 30_000,
      startupMs: flags.startup ?? 15_000,
      signal: stop.signal,
      onProgress: tellProgress,
      onBrokenOff: (made) => tell(`Jobs made: ${made.join(', ')}`),
    });
  }).catch((error) => {
    if (stop.signal.aborted) process.exitCode = EXIT.interrupted;
    throw error;
  });
  const { checks, jobs, queues, left, restarted } = result;
  await printAnswer(result, flags.json, (paint) => [
    ...doctorReport(checks, paint),
    ...(restarted.length > 0
      ? [`The worker exited on losing its connection, and was restarted as a supervisor would: ${restarted.join(', ')}`]
      : []),
    printable(`Jobs made${queues.length > 0 ? ` in queue ${queues.join(', ')}` : ''}: ${jobs.join(', ') || 'none'}`),
    ...(left.length > 0 ? [printable(`Still ready: ${left.join(', ')}`)] : []),
  ]);
  await concludeChecks('doorbell drill', checks, flags);
}

async function permitRemote({ saved, route, confirmed }: Choice, target: Target, confirm?: string): Promise<void> {
  const isHere =
    !route.ssh &&
    [target, ...(target.fallbacks ?? [])].every(({ host, hostaddr }) => THIS_MACHINE.test(hostaddr ?? host));
  if (isHere || confirmed || saved?.environment === 'local' || saved?.environment === 'staging') return;
  const name = saved?.name ?? target.database;
  const fact = `The database "${name}" is remote, and not saved as local or staging`;
  const typed = confirm ?? (await prompt(`${fact}. Type its name to run a worker on it: `));
  if (nameKey(typed ?? '') !== nameKey(name))
    throw new UserError(`${fact}; to drill on it, add --confirm and that name.`);
}
