import type { Command } from 'commander';
import { UserError } from '../../../../shared/user-error.ts';
import { addDatabaseOptions, addObserverOptions, parseName, WITHOUT_CONN } from '../options.ts';
import type { WhyFlags } from '../why.ts';

const HELP = `
${WITHOUT_CONN}
In place of CONN, it takes a file that --record wrote.

The answer comes at once, unless a worker began to listen in the last 2s: it
gets the rest of that time to claim. Any answer exits with 0, "no such job" too.
An id that cannot be a key, or a table that may not be read, exits with 2.

A job that still waits is checked against these gates, and its profile's:
  exists        a row has that key; under row security, a missing one is unknown
  status        it has a waiting status
  due           its time has come
  lock          no open transaction has locked it
  lease         it is not running on an expired lease
  row-security  a policy lets this role update; policies are not evaluated
  privilege     Doorbell's role may update the table; the worker's may differ
  position      no other ready job comes first; counted up to 10,001, and
                unknown where that would scan over about 100,000 rows

Examples:
  doorbell why postgres://app@localhost/shop --job 4121
  doorbell why night.jsonl --job 4121
  doorbell why --table jobs --job 4121 --json | jq -r .reason`;

export function addWhyCommand(program: Command): void {
  addObserverOptions(addDatabaseOptions(program.command('why')))
    .description('say how long one job waited and why, without taking a lock')
    .option('--job <ID>', "the job's key (required)", parseJob)
    .option('--json', 'print the answer as JSON')
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: WhyFlags & { job?: string }) => {
      if (flags.job === undefined) throw new UserError('No job is named; give its id with --job.');
      const { why } = await import('../why.ts');
      await why(connection, flags.job, flags);
    });
}

function parseJob(id: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new UserError('--job was given twice; name one job.');
  return parseName('--job', id);
}
