import type { Command } from 'commander';
import type { DoctorFlags } from '../doctor.ts';
import { addDatabaseOptions, addObserverOptions, durationOption, WITHOUT_CONN } from '../options.ts';

const HELP = `
${WITHOUT_CONN}
Doctor changes nothing. It exits with 1 when any check fails.

Examples:
  doorbell doctor postgres://app@localhost/shop --table jobs
  doorbell doctor --table jobs --worker mailer --for 1m
  doorbell doctor --table jobs --json | jq '.checks[] | select(.status == "fail")'`;

export function addDoctorCommand(program: Command): void {
  addObserverOptions(addDatabaseOptions(program.command('doctor')))
    .description('check the queue and its workers, with evidence and a remedy for each fault')
    .option('--json', 'print every check as JSON')
    .addOption(durationOption('--for', 'how long to watch before judging (default: 2.5s)'))
    .addHelpText('after', HELP)
    .action(async (connection: string | undefined, flags: DoctorFlags) => {
      const { doctor } = await import('../doctor.ts');
      await doctor(connection, flags);
    });
}
