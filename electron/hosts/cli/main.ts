#!/usr/bin/env node
import { refuseMistypedCommand } from './command-names.ts';
import { exitOnOutputFailure, reportFailure } from './failure.ts';
import { createProgram } from './program.ts';

process.stdout.on('error', exitOnOutputFailure);

try {
  const program = createProgram();
  refuseMistypedCommand(program, process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  reportFailure(error);
}
