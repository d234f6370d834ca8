import { resolve } from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { addWindowOptions, parseName, type WindowOptions } from '../options.ts';

const HELP = `
Examples:
  doorbell watch --record night.jsonl
  doorbell replay night.jsonl
  doorbell replay night.jsonl --json | jq 'select(.type == "finding")'`;

export function addReplayCommand(program: Command): void {
  addWindowOptions(program.command('replay'))
    .description('open a recording in the window; it needs no database')
    .argument('[FILE]', 'a file that --record wrote')
    .option('--json', 'print JSON Lines as watch does, and open no window')
    .addHelpText('after', HELP)
    .action(async (typed: string | undefined, options: WindowOptions & { json?: boolean }) => {
      if (!typed) throw new UserError('No recording is named; give its file, as in doorbell replay night.jsonl.');
      const file = parseName('replay', typed);
      if (options.json) {
        if (options.web) throw new UserError('--json opens no window; leave out --web, --port and --no-open.');
        const { printReplay } = await import('../replay.ts');
        return printReplay(file);
      }
      const { openWindow } = await import('../window/open-window.ts');
      await openWindow({ kind: 'recording', path: resolve(file) }, options);
    });
}
