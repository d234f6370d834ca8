import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import type { Launch } from '../../workspace/launch.ts';
import {
  addDatabaseOptions,
  addListenerOptions,
  addWindowOptions,
  allowsWrites,
  type ListenerOptions,
  type QueueOptions,
  queueOf,
  type WindowOptions,
} from '../options.ts';

type OpenOptions = QueueOptions & ListenerOptions & WindowOptions & { allowWrites?: boolean };

const HELP = `
Without CONN, the window offers the database that DATABASE_URL or PG* names, or opens the lab.

Examples:
  doorbell lab
  doorbell postgres://app@localhost/shop --table jobs --channel new_job --payload id
  doorbell watch --table jobs --channel new_job --json --for 30s
  doorbell doctor --table jobs
  doorbell why --table jobs --job 4121

Exit status: 0 fine, 1 a failed check, 2 bad usage, bad input or no connection.`;

export function addOpenCommand(program: Command): void {
  addWindowOptions(addListenerOptions(addDatabaseOptions(program)))
    .option('--allow-writes', 'start armed, so that the stepper may lock rows, change them and ring channels')
    .usage('[CONN] [options]\n       doorbell COMMAND [options]')
    .description('Inspect a PostgreSQL job queue that wakes its workers with LISTEN/NOTIFY.')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, options: OpenOptions) => {
      const request = launchOf(connection, options);
      const { openWindow } = await import('../window/open-window.ts');
      await openWindow(request, options);
    });
}

function launchOf(connection: string | undefined, options: OpenOptions): Launch {
  const queue = queueOf(options);
  const { passive = false, reconcile, worker } = options;
  if (connection !== undefined) {
    return {
      kind: 'database',
      connection,
      queue,
      passive,
      reconcileMs: reconcile,
      workers: worker,
      allowWrites: allowsWrites(options),
    };
  }
  const stray =
    (['passive', 'reconcile', 'worker'] as const).find((name) => options[name]) ??
    (options.allowWrites && 'allow-writes');
  if (stray) throw new UserError(`--${stray} applies to one database; add its connection string.`);
  return { kind: 'default', queue };
}
