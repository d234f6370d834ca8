import { type Command, Option } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { COLOURS, ENVIRONMENTS } from '../../../../shared/vocabulary.ts';
import type { SaveFlags, TestFlags } from '../commands/connections.ts';
import {
  addObserverOptions,
  addQueueOptions,
  addRouteOptions,
  refuseOptionsBeforeCommand,
} from '../options/options.ts';

const HELP = `
Examples:
  doorbell connections save shop postgres://app@localhost/shop
  doorbell connections
  doorbell doctor --connection shop`;

const SAVE_HELP = `
No password is stored. An empty value, as in --ssh '', clears a route option.
Another --table or --profile leaves the rest of the saved queue behind.

Examples:
  doorbell connections save staging postgres://app@db.internal/shop --ssh bastion
  doorbell connections save staging --environment staging --table jobs`;

const REMOVE_HELP = `
Examples:
  doorbell connections remove staging`;

const TEST_HELP = `
The stages are ssh, reach, tls, login, hints and queue.
It exits with 2 if there is no login, and with 1 if a later stage fails.

Examples:
  doorbell connections test staging
  doorbell connections test postgres://app@localhost/shop --json`;

const work = () => import('../commands/connections.ts');

export function addConnectionsCommand(program: Command): void {
  const connections = program
    .command('connections')
    .description('list, save, remove and test saved connections')
    .option('--json', 'print the list as JSON')
    .hook('preSubcommand', refuseOptionsBeforeCommand)
    .addHelpText('after', HELP)
    .action(async ({ json }: { json?: boolean }) => (await work()).list(json));

  addObserverOptions(addQueueOptions(addRouteOptions(connections.command('save [NAME] [CONN]'))))
    .usage('NAME [CONN] [options]')
    .description('save a connection, or change the parts of one that are given')
    .option('--no-passive', 'undo --passive')
    .addOption(choiceOption('--environment', ENVIRONMENTS, 'local'))
    .addOption(choiceOption('--colour', COLOURS, 'grey'))
    .addHelpText('after', SAVE_HELP)
    .action(async (name = '', connection: string | undefined, flags: SaveFlags) =>
      (await work()).save(name, connection, flags),
    );

  connections
    .command('remove [NAME]')
    .usage('NAME')
    .description('remove a saved connection, with its stored password')
    .addHelpText('after', REMOVE_HELP)
    .action(async (name = '') => (await work()).remove(name));

  addObserverOptions(addQueueOptions(addRouteOptions(connections.command('test [NAME|CONN]'))))
    .description('connect stage by stage, and say how each went')
    .option('--connection <NAME>', 'a saved connection')
    .option('--json', 'print the stages as JSON')
    .addHelpText('after', TEST_HELP)
    .action(async (subject: string | undefined, flags: TestFlags) => (await work()).test(subject, flags));
}

function choiceOption(flag: string, choices: readonly string[], initial: string): Option {
  return new Option(`${flag} <NAME>`, `${choices.join(', ')} (default: ${initial})`).argParser((text) => {
    const choice = text.trim().toLowerCase();
    if (choices.includes(choice)) return choice;
    throw new UserError(`${flag} is one of ${choices.join(', ')}; choose among them.`);
  });
}
