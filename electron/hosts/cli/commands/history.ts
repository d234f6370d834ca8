import type { Command } from 'commander';
import type { HistoryFlags } from '../history.ts';
import { addDatabaseOptions, once, parseName, WITHOUT_CONN } from '../options.ts';

const HELP = `
${WITHOUT_CONN}
In place of CONN, it takes a file that --record wrote.

A TIME is a duration before now (90m, 7d), an ISO time, or words such as
03:00 or "yesterday 22:00", in this machine's zone unless it names one.

Examples:
  doorbell history postgres://app@localhost/shop
  doorbell history --since "yesterday 22:00" --until 06:00 --queue mail
  doorbell history night.jsonl --json | jq .incidents`;

export function addHistoryCommand(program: Command): void {
  addDatabaseOptions(program.command('history'))
    .description('say what happened in a time range, and why jobs were late')
    .option('--since <TIME>', 'when the range begins (default: 24h before its end)', once('--since', parseName))
    .option('--until <TIME>', 'when it ends (default: now)', once('--until', parseName))
    .option('--queue <NAME>', 'only this named queue', once('--queue', parseName))
    .option('--every-row', 'read all of a large table, to find jobs that were created long before they ran')
    .option('--json', 'print the history as JSON')
    .addHelpText('after', HELP)
    .action(async (source: string | undefined, flags: HistoryFlags) => {
      const { history } = await import('../history.ts');
      await history(source, flags);
    });
}
