#!/usr/bin/env node
import { exitOnOutputFailure, printFailure, reportFailure } from './failure.ts';
import { createProgram, refuseMistypedCommand } from './program.ts';
import { handleCtrlZ } from './terminal/signals.ts';

process.stdout.on('error', exitOnOutputFailure);
handleCtrlZ();

try {
  const program = createProgram();
  refuseMistypedCommand(program, process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  reportFailure(error);
  await printFailure(error, process.argv.slice(2));
}
