import { Help } from 'commander';
import type { Check, Status } from '../../../../shared/findings/check.ts';
import type { Colour, Paint } from './colour.ts';
import { printable } from './printable.ts';

const COLOURS: Record<Status | 'ok', Colour> = {
  ok: 'green',
  pass: 'green',
  warn: 'yellow',
  fail: 'red',
  unknown: 'dim',
};
const LABEL_WIDTH = 'evidence'.length;
const SHOWN_JOBS = 10;

export function statusLabel(status: Status | 'ok', paint: Paint): string {
  return paint(COLOURS[status], status.padEnd(LABEL_WIDTH));
}

export function jobList(jobs: readonly string[]): string {
  const rest = jobs.length - SHOWN_JOBS;
  return jobs.slice(0, SHOWN_JOBS).join(', ') + (rest > 0 ? ` and ${rest.toLocaleString('en')} more` : '');
}

/** The label stands on the first line alone, so that the lines can be copied. */
export function labelled(label: string, lines: readonly string[], paint: Paint): string[] {
  return lines.map(
    (line, index) =>
      `${index === 0 ? paint('dim', label.padEnd(LABEL_WIDTH)) : ' '.repeat(LABEL_WIDTH)}  ${printable(line)}`,
  );
}

/** Breaks a sentence between words to fit beside the labels, on a terminal only. Not for what may be copied and run. */
export function wrapped(sentence: string): string[] {
  const { columns } = process.stdout;
  return columns ? new Help().boxWrap(printable(sentence), columns - LABEL_WIDTH - 2).split('\n') : [sentence];
}

/** A warning or a failure in full. */
export function troubleLines(check: Check, paint: Paint): string[] {
  const { status, code, queue, basis, summary, evidence, jobs, remedy } = check;
  return [
    `${statusLabel(status, paint)}  ${paint('bold', code)}${queue ? ` in ${printable(queue)}` : ''} (${basis})`,
    ...labelled('', wrapped(summary), paint),
    ...labelled('evidence', evidence.flatMap(wrapped), paint),
    ...labelled('jobs', jobs.length > 0 ? [jobList(jobs)] : [], paint),
    ...labelled('remedy', remedy?.split('\n') ?? [], paint),
  ];
}
