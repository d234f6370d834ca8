import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import type { Launch } from '../../workspace/launch.ts';
import {
  addDatabaseOptions,
  addListenerOptions,
  addWindowOptions,
  addWriteOptions,
  allowsWrites,
  queueOf,
  type SessionFlags,
  type WindowOptions,
} from '../options.ts';
import { tell } from '../output/tell.ts';
import { addRecordOptions, type RecordFlags } from '../record-options.ts';

type OpenOptions = RecordFlags & SessionFlags & WindowOptions;

const HELP = `
Without CONN, the window offers the saved connections and what DATABASE_URL or
PG* names, or opens the lab.

The browser stands in for the desktop app where there is no display, as root on
Linux, from the npm package, and where Electron is missing or does not start.

Examples:
  doorbell lab
  doorbell postgres://app@localhost/shop
  doorbell discover
  doorbell watch --table jobs --channel new_job --json --for 30s
  doorbell doctor --profile doorbell.json
  doorbell why --job 4121

Exit status: 0 fine; 1 a failed check; 2 bad usage, bad input or no connection;
130 interrupted.`;

const NO_COMMAND = 'That word was taken for the name of a database; "doorbell --help" lists the commands.';

export function addOpenCommand(program: Command): void {
  addWindowOptions(addRecordOptions(addListenerOptions(addDatabaseOptions(program))));
  addWriteOptions(program, 'start armed, so that the stepper may lock rows, change them and ring channels')
    .usage('[CONN] [options]\n       doorbell COMMAND [options]')
    .description('Inspect a PostgreSQL job queue that wakes its workers with LISTEN/NOTIFY.')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, options: OpenOptions) => {
      try {
        const request = await launchOf(connection, options);
        const { openWindow } = await import('../window/open-window.ts');
        await openWindow(request, options);
      } catch (error) {
        if (error instanceof UserError && /^[a-z]+$/.test(connection ?? '')) tell(NO_COMMAND);
        throw error;
      }
    });
}

const FOR_ONE_DATABASE = [
  'passive',
  'reconcile',
  'worker',
  'allowWrites',
  'confirm',
  'listenUrl',
  'ssh',
  'sshKey',
  'passwordCommand',
  'record',
  'recordValues',
] as const;

async function launchOf(connection: string | undefined, options: OpenOptions): Promise<Launch> {
  if (connection !== undefined || options.connection !== undefined) {
    const allowWrites = allowsWrites(options);
    const { databaseLaunch } = await import('../window/database-launch.ts');
    return databaseLaunch(connection, { ...options, allowWrites });
  }
  const stray = FOR_ONE_DATABASE.find((name) => options[name])
    ?.replace(/[A-Z]/g, '-$&')
    .toLowerCase();
  if (stray) throw new UserError(`--${stray} applies to one database; add its connection string or --connection.`);
  return { kind: 'default', queue: queueOf(options) };
}
