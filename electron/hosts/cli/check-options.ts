// The options that `doctor` and `drill` share, for scripts and CI.
import type { Command } from 'commander';
import { UserError } from '../../../shared/user-error.ts';

export interface CheckFlags {
  failOn?: 'warn' | 'fail';
  only?: string[];
  ignore?: string[];
  junit?: string;
}

export function addCheckOptions(command: Command, what: string): Command {
  return command
    .option('--only <CODE...>', `give only these ${what}`, parseCodes)
    .option('--ignore <CODE...>', `leave these ${what} out`, parseCodes)
    .option('--fail-on <warn|fail>', 'the least status that exits with 1 (default: fail)', parseStatus)
    .option('--junit <FILE>', 'also write the checks as JUnit XML');
}

/** Refuses a code that does not exist: a mistyped one would make a script pass without checking. */
export function chosenCodes<Code extends string>(all: readonly Code[], { only, ignore }: CheckFlags): Code[] {
  for (const [flag, codes = []] of [
    ['--only', only],
    ['--ignore', ignore],
  ] as const) {
    // What was typed is not repeated: it may be a connection string that followed the codes.
    if (codes.some((code) => !all.includes(code as Code)))
      throw new UserError(`${flag} takes these codes, and must come after CONN: ${all.join(', ')}.`);
  }
  const chosen = all.filter((code) => (only?.includes(code) ?? true) && !ignore?.includes(code));
  if (chosen.length === 0) throw new UserError('--only and --ignore leave nothing to check.');
  return chosen;
}

function parseCodes(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  ];
}

function parseStatus(text: string): CheckFlags['failOn'] {
  const status = text.trim().toLowerCase();
  if (status === 'warn' || status === 'fail') return status;
  throw new UserError('--fail-on is either warn or fail.');
}
