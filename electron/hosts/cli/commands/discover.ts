import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import type { DiscoverFlags } from '../discover.ts';
import { addConnectionOptions, addTableOptions, parseName, WITHOUT_CONN } from '../options.ts';

const HELP = `
${WITHOUT_CONN}

Examples:
  doorbell discover postgres://app@localhost/shop
  doorbell discover --table outbox
  doorbell discover --save doorbell.json
  doorbell discover --save outbox.json --table billing.outbox --channel outbox_ready`;

export function addDiscoverCommand(program: Command): void {
  const command = addConnectionOptions(program.command('discover'))
    .description('list the queues of a database, and explain or save how a hand-made one is read')
    .option('--json', 'print the list as JSON')
    .option('--save <FILE>', "write a hand-made table's profile to a new file", (file) => parseName('--save', file));
  addTableOptions(command)
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: DiscoverFlags) => {
      const stray = (['channel', 'payload'] as const).find((name) => flags[name] !== undefined);
      if (stray && flags.save === undefined) throw new UserError(`--${stray} describes what to save; add --save FILE.`);
      if (flags.save === '') throw new UserError('The file name is empty; put one after --save.');
      if (flags.save && flags.json) throw new UserError('--save prints no list; leave out --json.');
      const { discover } = await import('../discover.ts');
      await discover(connection, flags);
    });
}
