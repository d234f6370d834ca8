import type { Command } from 'commander';
import { addWindowOptions, type WindowOptions } from '../options.ts';

const HELP = `
The lab needs PostgreSQL's server binaries. Its cluster is removed when Doorbell exits.

Examples:
  doorbell lab
  doorbell lab --web --port 8080 --no-open`;

export function addLabCommand(program: Command): void {
  addWindowOptions(program.command('lab'))
    .description('open the window on a disposable PostgreSQL with a practice queue')
    .addHelpText('after', HELP)
    .action(async (options: WindowOptions) => {
      const { openWindow } = await import('../window/open-window.ts');
      await openWindow({ kind: 'lab' }, options);
    });
}
