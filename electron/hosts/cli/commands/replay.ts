import { resolve } from 'node:path';
import type { Command } from 'commander';
import { addWindowOptions, type WindowOptions } from '../options.ts';

const HELP = `
Examples:
  doorbell watch --record night.jsonl
  doorbell replay night.jsonl
  doorbell replay night.jsonl --json | jq 'select(.type == "finding")'`;

export function addReplayCommand(program: Command): void {
  addWindowOptions(program.command('replay'))
    .description('open a recording in the window; it needs no database')
    .argument('<FILE>', 'a file that --record wrote')
    .option('--json', 'print JSON Lines as watch does, and open no window')
    .addHelpText('after', HELP)
    .action(async (file: string, options: WindowOptions & { json?: boolean }) => {
      if (options.json) {
        const { printReplay } = await import('../replay.ts');
        return printReplay(file);
      }
      const { openWindow } = await import('../window/open-window.ts');
      await openWindow({ kind: 'recording', path: resolve(file) }, options);
    });
}
