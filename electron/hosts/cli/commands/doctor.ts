import type { Command } from 'commander';
import { addCheckOptions } from '../check-options.ts';
import type { DoctorFlags } from '../doctor.ts';
import { addDatabaseOptions, addObserverOptions, durationOption, parseName, WITHOUT_CONN } from '../options.ts';

const HELP = `
${WITHOUT_CONN}

Doctor changes nothing. It watches for up to 10s while new jobs have no worker.
It prints a line for each queue, the findings, worst first, and what passed.
It exits with 1 when a check fails, as when due jobs have no worker or the table
cannot be read.

--max-wait adds the check max-wait. In JUnit XML an unknown check is skipped,
and --junit replaces only a file that it wrote earlier.

Examples:
  doorbell doctor postgres://app@localhost/shop --table jobs
  doorbell doctor --table jobs --worker mailer --for 1m
  doorbell doctor --table jobs --max-wait 60s --fail-on warn --junit doctor.xml
  doorbell doctor --table jobs --json | jq '.checks[] | select(.status == "fail")'`;

export function addDoctorCommand(program: Command): void {
  addCheckOptions(addObserverOptions(addDatabaseOptions(program.command('doctor'))), 'checks')
    .description('check the queue and its workers, with evidence and a remedy for each fault')
    .option('--queue <NAME>', 'leave out the jobs and findings of other queues', (name) => parseName('--queue', name))
    .addOption(durationOption('--max-wait', 'fail if a job has been ready for longer, whatever the cause'))
    .option('--json', 'print every check as JSON')
    .addOption(durationOption('--for', 'how long to watch before judging (default: 2.5s)'))
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: DoctorFlags) => {
      const { doctor } = await import('../doctor.ts');
      await doctor(connection, flags);
    });
}
