import type { Command } from 'commander';
import { addDatabaseOptions, addListenerOptions, durationOption, parseName, WITHOUT_CONN } from '../options.ts';
import { addRecordOptions } from '../record-options.ts';
import type { WatchFlags } from '../watch.ts';

const HELP = `
${WITHOUT_CONN}

A line has the time, the kind, the channel or job, a value and its reason.
When one inspection changes over 12 rows, three are shown, with up to 12 missed
wakes, and the rest are counted. --for counts from the first inspection.
--findings repeats a growing finding when it has doubled, or after a minute.

Examples:
  doorbell watch postgres://app@localhost/shop
  doorbell watch postgres://app@localhost/shop --table jobs --channel new_job --payload id
  doorbell watch --channel new_job --for 30s
  doorbell watch --table jobs --findings | ./alert
  doorbell watch --table jobs --channel new_job --json | jq 'select(.wake == "no-hint")'`;

export function addWatchCommand(program: Command): void {
  addRecordOptions(addListenerOptions(addDatabaseOptions(program.command('watch'))))
    .description('print hints, rows, next actions and findings as they happen')
    .option('--queue <NAME>', 'leave out the jobs and findings of other queues', (name) => parseName('--queue', name))
    .option('--findings', 'print only findings, as they open, grow and end')
    .option('--json', 'print JSON Lines, with nothing folded')
    .addOption(durationOption('--for', 'stop after this long, such as 30s (default: at Ctrl-C)'))
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: WatchFlags) => {
      const { watch } = await import('../watch.ts');
      await watch(connection, flags);
    });
}
