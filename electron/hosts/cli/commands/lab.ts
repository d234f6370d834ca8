import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { addWindowOptions, type WindowOptions } from '../options.ts';

const HELP = `
The lab needs PostgreSQL's server binaries.
Its cluster is removed when Doorbell exits.

Examples:
  doorbell lab
  doorbell lab --web --port 8080 --no-open
  doorbell lab run`;

const RUN_HELP = `
Without NAME, every experiment runs. It exits with 1 when any run fails.

Experiments, of which the first five run 30 times:
  commit-delivers              BEGIN, NOTIFY, COMMIT gives one hint
  rollback-silent              BEGIN, NOTIFY, ROLLBACK gives none
  coalesce                     two equal NOTIFYs in one transaction give one
  no-fold-across-transactions  the same two in two transactions give two
  poll-tax                     a 200ms poll and the bell both find the job
  overlap, case-1 to case-8    every line of that scenario agrees

poll-tax times each job from sending COMMIT until its row is read, with commits
spread evenly over the interval. The server runs without fsync.

Examples:
  doorbell lab run
  doorbell lab run coalesce poll-tax --json`;

export function addLabCommand(program: Command): void {
  const lab = addWindowOptions(program.command('lab'))
    .description('open the window on a disposable PostgreSQL with a practice queue')
    .addHelpText('after', HELP)
    .action(async (options: WindowOptions) => {
      const { openWindow } = await import('../window/open-window.ts');
      await openWindow({ kind: 'lab' }, options);
    });

  lab
    .command('run')
    .description('measure how LISTEN/NOTIFY behaves, on a disposable PostgreSQL')
    .argument('[NAME...]', 'the experiments to run')
    .option('--json', 'print the results as JSON')
    .addHelpText('after', RUN_HELP)
    .action(async (names: string[], flags: { json?: boolean }) => {
      if (lab.opts().web) throw new UserError('"lab run" opens no window; leave out --web, --port and --no-open.');
      const { labRun } = await import('../lab-run.ts');
      await labRun(names, flags);
    });
}
