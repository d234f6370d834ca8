import type { Command } from 'commander';
import { BULK_ACTIONS, type BulkAction } from '../../../../shared/steps/bulk.ts';
import { UserError } from '../../../../shared/user-error.ts';
import type { FilterFlags } from '../job-filter.ts';
import { addDatabaseOptions, addWriteOptions, parseName, type SessionFlags, WITHOUT_CONN } from '../options.ts';
import { addFilterOptions } from './jobs.ts';

export type BulkFlags = SessionFlags & FilterFlags & { job?: string[]; all?: boolean; yes?: boolean; json?: boolean };

const PURPOSES: Record<BulkAction, string> = {
  retry: 'make failed jobs ready again, with an attempt left',
  release: 'take running jobs back from workers that have gone',
  cancel: 'cancel jobs that are ready or scheduled',
};

const help = (action: BulkAction) => `
${WITHOUT_CONN}

The count and the SQL are printed first. Without --allow-writes, that is all.

Examples:
  doorbell ${action} --job 41 --job 42 --allow-writes
  doorbell ${action} --queue mail --search timeout --allow-writes --yes`;

export function addBulkCommands(program: Command): void {
  for (const action of BULK_ACTIONS) {
    const command = addDatabaseOptions(program.command(action)).description(PURPOSES[action]);
    command.option('--job <ID>', 'this job; repeat it for more', (id, earlier: string[] = []) => [
      ...earlier,
      parseName('--job', id),
    ]);
    const optionsBefore = command.options.length;
    const filters = addFilterOptions(command).options.slice(optionsBefore);
    addWriteOptions(command.option('--all', `every job that ${action} is for`), 'change the jobs')
      .option('--yes', 'do not ask before changing them')
      .option('--json', 'print the outcome as JSON')
      .addHelpText('after', help(action))
      .action(async (connection: string | undefined, flags: BulkFlags) => {
        const filtered = filters.some((option) => option.attributeName() in flags);
        if (flags.job ? filtered || flags.all : !filtered && !flags.all)
          throw new UserError(
            `Choose the jobs to ${action} in one way: by --job, by a filter such as --queue, or --all.`,
          );
        const { bulk } = await import('../bulk.ts');
        await bulk(action, connection, flags);
      });
  }
}
