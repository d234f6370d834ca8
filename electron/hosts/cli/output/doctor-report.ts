import type { Check, Status } from '../../../../shared/findings/check.ts';
import { count } from '../../../../shared/findings/wording.ts';
import { labelled, remedyLines, statusLabel, troubleLines, wrapped } from './check-lines.ts';
import type { Colour, Paint } from './colour.ts';

export function doctorReport(checks: readonly Check[], paint: Paint): string[] {
  const having = (wanted: Status) => checks.filter(({ status }) => status === wanted);
  const [failed, warned, unknown, passed] = [having('fail'), having('warn'), having('unknown'), having('pass')];
  const totals = `${failed.length} failed, ${count(warned.length, 'warning')}, ${unknown.length} unknown, ${passed.length} passed`;
  return [
    [...failed, ...warned].flatMap((check) => [...troubleLines(check, paint), '']).slice(0, -1),
    unknownLines(unknown, paint),
    passed.length > 0 ? codeLines('pass', passed, 'plain', paint) : [],
    [paint('bold', totals)],
  ]
    .filter((section) => section.length > 0)
    .flatMap((section, index) => (index === 0 ? section : ['', ...section]));
}

/** One missing privilege blinds many checks, and is said once. */
function unknownLines(checks: readonly Check[], paint: Paint): string[] {
  const groups = new Map<string, [Check, ...Check[]]>();
  for (const check of checks) {
    const cause = `${check.summary} ${check.remedy}`;
    const earlier = groups.get(cause);
    groups.set(cause, earlier ? [...earlier, check] : [check]);
  }
  return [...groups.values()].flatMap((group) => [
    ...codeLines('unknown', group, 'bold', paint),
    ...labelled('', wrapped(group[0].summary), paint),
    ...remedyLines(group[0], paint),
  ]);
}

function codeLines(status: Status, checks: readonly Check[], colour: Colour, paint: Paint): string[] {
  const [first = '', ...rest] = wrapped(checks.map(({ code }) => code).join(', '));
  return [
    `${statusLabel(status, paint)}  ${paint(colour, first)}`,
    ...labelled('', rest, paint).map((line) => paint(colour, line)),
  ];
}
