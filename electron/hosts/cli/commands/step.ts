import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import {
  addDatabaseOptions,
  addListenerOptions,
  addWriteOptions,
  allowsWrites,
  durationOption,
  parsePort,
  WITHOUT_CONN,
} from '../options.ts';
import type { StepFlags } from '../step.ts';

const HELP = `
${WITHOUT_CONN}

Steps, one a line. Nothing commits until "commit", and what is open at the end
rolls back:
  P      insert [silently] [COLUMN=VALUE…], notify [PAYLOAD] [channel=NAME]
  A, B   listen [CHANNEL], unlisten [CHANNEL], inspect, drain [N], claim [JOB],
         complete [JOB], fail [JOB], release [JOB], cancel [JOB], retry JOB
  all    begin, commit, rollback, extend
  W      your own workers, with --tap: break listen|claim|reply|commit [NAME],
         wait, step [PID], continue [PID], extend, clear [POINT]

Examples:
  printf 'A claim\\nB claim\\n' | doorbell step --table jobs --channel new_job --allow-writes`;

export function addStepCommand(program: Command): void {
  const command = addListenerOptions(addDatabaseOptions(program.command('step')));
  addWriteOptions(command, 'let the steps lock rows, change them and ring channels (required)')
    .description('act as a producer and two workers, with steps from stdin')
    .option('--enqueue <SQL>', "your own statement for insert, returning the job's key")
    .option('--claim <SQL>', "your own statement for claim, returning the job's key")
    .option('--tap', 'relay your own workers, so that W can pause them')
    .option('--port <N>', "the tap's port on 127.0.0.1 (default: a free one)", parsePort)
    .option('--lend-identity', 'let local programs use your Unix socket, SSH tunnel or client certificate')
    .addOption(durationOption('--hold', 'how long a transaction or a pause may last (default: 60s)'))
    .option('--strict', 'stop at the first step that does not succeed, and exit with 1')
    .option('--json', 'print JSON Lines, with nothing folded')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: StepFlags) => {
      if (!allowsWrites(flags)) throw new UserError('Steps lock and change rows; add --allow-writes to permit that.');
      if (!flags.tap && (flags.port !== undefined || flags.lendIdentity))
        throw new UserError('--port and --lend-identity are for the tap; add --tap.');
      const { step } = await import('../step.ts');
      await step(connection, flags);
    });
}
