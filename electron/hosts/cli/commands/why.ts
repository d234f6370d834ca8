import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { addDatabaseOptions, addObserverOptions, parseName, WITHOUT_CONN } from '../options.ts';
import type { WhyFlags } from '../why.ts';

const HELP = `
${WITHOUT_CONN}
In place of CONN, it takes a file that --record wrote.

Examples:
  doorbell why postgres://app@localhost/shop --job 4121
  doorbell why night.jsonl --job 4121
  doorbell why --table jobs --job 4121 --json | jq -r .reason`;

export function addWhyCommand(program: Command): void {
  addObserverOptions(addDatabaseOptions(program.command('why')))
    .description('say how long one job waited and why, without taking a lock')
    .option('--job <ID>', "the job's key (required)", parseJob)
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: WhyFlags & { job?: string }) => {
      if (flags.job === undefined) throw new UserError('No job is named; give its id with --job.');
      const { why } = await import('../why.ts');
      await why(connection, flags.job, flags);
    });
}

function parseJob(id: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new UserError('--job was given twice; name one job.');
  return parseName('--job', id);
}
