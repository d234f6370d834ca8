import type { Command } from 'commander';
import {
  addDatabaseOptions,
  addListenerOptions,
  durationOption,
  type ListenerOptions,
  type QueueOptions,
  queueOf,
} from '../options.ts';

type WatchOptions = QueueOptions & ListenerOptions & { json?: boolean; for?: number };

const HELP = `
Without CONN, DATABASE_URL is used, and then the PG* variables.

Examples:
  doorbell watch postgres://app@localhost/shop --table jobs --channel new_job --payload id
  doorbell watch --channel new_job --for 30s
  doorbell watch --table jobs --channel new_job --json | jq 'select(.wake == "no-hint")'`;

export function addWatchCommand(program: Command): void {
  addListenerOptions(addDatabaseOptions(program.command('watch')))
    .description('print hints, rows and next actions as they happen')
    .option('--json', 'print JSON Lines, with nothing folded')
    .addOption(durationOption('--for', 'stop after this long, such as 30s (default: at Ctrl-C)'))
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, options: WatchOptions) => {
      const { watch } = await import('../watch.ts');
      await watch({
        connection,
        queue: queueOf(options),
        passive: options.passive,
        reconcileMs: options.reconcile,
        durationMs: options.for,
        json: options.json,
      });
    });
}
