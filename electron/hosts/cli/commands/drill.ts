import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { DRILL_CODES } from '../../../tools/drill/codes.ts';
import { addCheckOptions } from '../check-options.ts';
import type { DrillFlags } from '../drill.ts';
import { addDatabaseOptions, durationOption, once, parseName, WITHOUT_CONN } from '../options.ts';

const HELP = `
${WITHOUT_CONN}
COMMAND starts your worker, with DATABASE_URL and PG* leading through Doorbell.
The drill exits with 1 when any check fails.

Drills:
  ${DRILL_CODES.slice(0, 6).join(', ')},
  ${DRILL_CODES.slice(6).join(', ')}

Examples:
  doorbell drill --table jobs --allow-writes -- node worker.js
  doorbell drill --table jobs --allow-writes --only reconnect drain --json -- node worker.js`;

export function addDrillCommand(program: Command): void {
  addCheckOptions(addDatabaseOptions(program.command('drill')), 'drills')
    .description('start your worker, stage each fault, and see whether its jobs are picked up')
    .usage('[options] [CONN] -- COMMAND...')
    .argument('[COMMAND...]', 'your worker, after --')
    .option('--allow-writes', 'let the drill make jobs and start the worker (required)')
    .option('--confirm <NAME>', 'the name of the remote or production database that is meant')
    .option('--queue <NAME>', 'the named queue that your worker serves', once('--queue', parseName))
    .option('--enqueue <SQL>', 'your own statement that makes a job and returns its key')
    .option('--enqueue-command <COMMAND>', 'a shell command that commits jobs, rings, and prints each key')
    .addOption(durationOption('--deadline', 'how long a job may wait (default: 5s and one poll)'))
    .addOption(durationOption('--heartbeat', 'how long the worker may take to notice a silent socket (default: 30s)'))
    .addOption(durationOption('--startup', 'how long it may take to connect, and to LISTEN (default: 15s)'))
    .option('--drain-existing', 'let the worker run jobs that the drill did not make')
    .option('--lend-identity', "let the worker use Doorbell's socket, tunnel or client certificate")
    .option('--json', 'print every check as JSON')
    .addHelpText('after', HELP)
    .action(async (_first: unknown, _rest: unknown, flags: DrillFlags, { args }: Command) => {
      // Commander does not keep the place of "--".
      const command = process.argv.includes('--') ? process.argv.slice(process.argv.indexOf('--') + 1) : [];
      const [connection, ...excess] = args.slice(0, args.length - command.length);
      if (!command[0] || excess.length > 0)
        throw new UserError('Put the command that starts your worker after --, as in "-- node worker.js".');
      if (!flags.allowWrites)
        throw new UserError('A drill makes jobs and starts a worker; add --allow-writes to permit that.');
      if (flags.enqueue && flags.enqueueCommand)
        throw new UserError('Both --enqueue and --enqueue-command were given; leave one of them out.');
      const { drill } = await import('../drill.ts');
      await drill(connection, command, flags);
    });
}
