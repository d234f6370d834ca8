import type { Why } from '../../../../shared/why/why.ts';
import { labelled, statusLabel, troubleLines, wrapped } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';

export function whyReport({ reason, state, next, gates, findings }: Why, paint: Paint): string[] {
  const width = Math.max(...gates.map(({ name }) => name.length));
  return [
    ...wrapped(reason).map((line) => paint('bold', printable(line))),
    '',
    ...labelled('state', [state], paint),
    ...labelled('next', [next], paint),
    '',
    ...gates.map(
      ({ name, status, detail }) => `${statusLabel(status, paint)}  ${printable(`${name.padEnd(width)}  ${detail}`)}`,
    ),
    ...findings.flatMap((finding) => ['', ...troubleLines(finding, paint)]),
  ];
}
