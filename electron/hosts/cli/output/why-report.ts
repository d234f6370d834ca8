import type { Why } from '../../../../shared/why/why.ts';
import { labelled, statusLabel, troubleLines } from './check-lines.ts';
import type { Paint } from './colour.ts';
import { printable } from './printable.ts';

export function whyReport({ reason, state, next, gates, findings }: Why, paint: Paint): string[] {
  const width = Math.max(...gates.map(({ name }) => name.length));
  return [
    paint('bold', printable(reason)),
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
