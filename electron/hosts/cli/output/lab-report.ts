import type { ExperimentResult, PollTax } from '../../../../shared/contract/lab.ts';
import { count } from '../../../../shared/wording.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';

export function labReport(results: ExperimentResult[], serverVersion: string, paint: Paint): string[] {
  const width = Math.max('Experiment'.length, ...results.map(({ name }) => name.length));
  const indent = ' '.repeat(width + '  Passed  '.length);
  const rows = results.flatMap(({ name, claim, runs, passed, failures, latency }) => [
    `${name.padEnd(width)}  ${paint(passed === runs ? 'green' : 'red', `${passed}/${runs}`.padStart(6))}  ${claim}`,
    ...(latency ? [indent + medians(latency)] : []),
    ...[...new Set(failures)].map((failure) => indent + paint('red', `Failed at: ${printable(failure)}`)),
  ]);
  const failed = results.filter(({ runs, passed }) => passed < runs).length;
  return [
    paint('bold', `${'Experiment'.padEnd(width)}  Passed  What it checks`),
    ...rows,
    '',
    `${count(results.length, 'experiment')} on PostgreSQL ${serverVersion}: ${results.length - failed} passed, ${failed} failed.`,
  ];
}

function medians({ poll, bell }: PollTax): string {
  return `Median delay: poll ${poll.medianMs.toFixed(1)} ms, bell ${bell.medianMs.toFixed(1)} ms.`;
}
