import { Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { addBulkCommands } from './commands/bulk.ts';
import { addConnectionsCommand } from './commands/connections.ts';
import { addDiscoverCommand } from './commands/discover.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addDrillCommand } from './commands/drill.ts';
import { addHelpCommand } from './commands/help.ts';
import { addHistoryCommand } from './commands/history.ts';
import { addJobsCommand } from './commands/jobs.ts';
import { addLabCommand } from './commands/lab.ts';
import { addOpenCommand } from './commands/open.ts';
import { addReplayCommand } from './commands/replay.ts';
import { addReportCommand } from './commands/report.ts';
import { addStepCommand } from './commands/step.ts';
import { addTapCommand } from './commands/tap.ts';
import { addWatchCommand } from './commands/watch.ts';
import { addWhyCommand } from './commands/why.ts';
import { refuseOptionsBeforeCommand } from './failure.ts';

/** Commands import their work only when they run, so that help and usage errors load neither pg nor the engine. */
export function createProgram(): Command {
  const program = new Command('doorbell')
    .helpOption('-h, --help', 'print this help')
    .enablePositionalOptions()
    .hook('preSubcommand', refuseOptionsBeforeCommand)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  addOpenCommand(program);
  addLabCommand(program);
  addDiscoverCommand(program);
  addWatchCommand(program);
  addReplayCommand(program);
  addDoctorCommand(program);
  addWhyCommand(program);
  addHistoryCommand(program);
  addJobsCommand(program);
  addBulkCommands(program);
  addReportCommand(program);
  addStepCommand(program);
  addTapCommand(program);
  addDrillCommand(program);
  addConnectionsCommand(program);
  addHelpCommand(program);

  for (const command of everyCommand(program)) command.version(manifest.version, '-V, --version', 'print the version');
  return program;
}

export function everyCommand(command: Command): Command[] {
  return [command, ...command.commands.flatMap(everyCommand)];
}
