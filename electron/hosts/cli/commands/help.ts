import type { Command } from 'commander';
import { subcommandOf } from '../command-names.ts';

const HELP = `
Examples:
  doorbell help watch
  doorbell help connections save`;

/** Commander's own goes one level deep. */
export function addHelpCommand(program: Command): void {
  program
    .command('help')
    .description('print the help of a command')
    .argument('[COMMAND...]', 'a command, and its subcommand')
    .addHelpText('after', HELP)
    .action((words: string[]) => words.reduce(subcommandOf, program).outputHelp());
}
