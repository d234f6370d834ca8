import type { Command } from 'commander';
import { addDatabaseOptions, addListenerOptions, parseName, parsePort, WITHOUT_CONN } from '../options.ts';
import { addRecordOptions } from '../record-options.ts';
import type { TapFlags } from '../tap.ts';

const HELP = `
${WITHOUT_CONN}
Give your worker the address that is printed first.
It logs in with its own password.

Examples:
  doorbell tap postgres://app@localhost/shop --port 6543
  doorbell tap --table jobs --channel new_job --json`;

export function addTapCommand(program: Command): void {
  addRecordOptions(addListenerOptions(addDatabaseOptions(program.command('tap'))))
    .description("relay your workers' connections, and print what they do")
    .option('--port <N>', 'listen on this port of 127.0.0.1 (default: a free one)', parsePort)
    .option('--lend-identity', 'let local programs use your Unix socket, SSH tunnel or client certificate')
    .option('--queue <NAME>', 'leave out the jobs and findings of other queues', (name) => parseName('--queue', name))
    .option('--json', 'print JSON Lines, with nothing folded')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: TapFlags) => {
      const { tap } = await import('../tap.ts');
      await tap(connection, flags);
    });
}
