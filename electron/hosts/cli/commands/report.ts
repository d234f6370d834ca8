import { extname } from 'node:path';
import type { Command } from 'commander';
import { REVEALS, type Reveal } from '../../../../shared/report/redactor.ts';
import type { ReportFormat } from '../../../../shared/report/report.ts';
import { UserError } from '../../../../shared/user-error.ts';
import { parseName } from '../options.ts';

const HELP = `
Payloads, job values, hosts, roles and error text are redacted,
unless --reveal names them. The file is readable only by you.

A report holds at most 50 findings, each with 12 lines of evidence and 10 jobs;
20 queues, 50 incidents and 10 errors; and 20 each of gaps, verdicts, hints and
workers. Text is cut at 400 characters. A remedy over 4,000 is left out whole.

Examples:
  doorbell report night.jsonl --out night.html
  doorbell report night.jsonl --out night.md --reveal identities,errors`;

const FORMATS = new Map<string, ReportFormat>([
  ['html', 'html'],
  ['htm', 'html'],
  ['markdown', 'markdown'],
  ['md', 'markdown'],
]);

export function addReportCommand(program: Command): void {
  program
    .command('report')
    .description('turn a recording into one HTML or Markdown file for a bug tracker')
    .argument('[FILE]', 'a recording')
    .option('--out <FILE>', 'the report to write, which must not exist yet (required)')
    .option('--format <html|markdown>', "the report's format (default: from the ending of --out)")
    .option('--reveal <KIND>', 'do not redact values, identities, errors or all; repeat it for more', parseReveal)
    .addHelpText('after', HELP)
    .action(async (file: string | undefined, flags: { out?: string; format?: string; reveal?: Reveal }) => {
      if (!file) throw new UserError('No recording is named; give its file, as in doorbell report night.jsonl.');
      if (!flags.out) throw new UserError('The report has no file; name one with --out, ending in .html or .md.');
      const out = parseName('--out', flags.out);
      if (out === '-') throw new UserError('A report goes to a file, not to standard output; name one with --out.');
      const format = FORMATS.get((flags.format ?? extname(out).slice(1)).trim().toLowerCase());
      if (!format)
        throw new UserError('The format is not known; end --out in .html or .md, or give --format html or markdown.');
      const { report } = await import('../report.ts');
      await report(parseName('report', file), out, { format, reveal: flags.reveal ?? {} });
    });
}

function parseReveal(typed: string, earlier: Reveal = {}): Reveal {
  const reveal = { ...earlier };
  for (const word of typed
    .trim()
    .toLowerCase()
    .split(/\s*,\s*|\s+/)) {
    const kinds = REVEALS.filter((kind) => word === kind || word === 'all');
    if (kinds.length === 0) throw new UserError('--reveal takes values, identities, errors or all.');
    for (const kind of kinds) reveal[kind] = true;
  }
  return reveal;
}
