import { formatStep } from '../../../../shared/steps/script.ts';
import type { SkippedRow, StepRecord } from '../../../../shared/steps/state.ts';

function holderOf({ actor, pid }: SkippedRow): string {
  if (actor) return actor;
  return pid === null ? 'another transaction' : `pid ${pid}`;
}

/** What stands under a step's line, as pairs of a label and one line of text. */
export function stepDetails({
  sql,
  code,
  skipped = [],
  changes = [],
  notice,
  message,
}: StepRecord): [string, string][] {
  const sections: [string, string[]][] = [
    ['sql', sql.flatMap((statement) => statement.split(/\r?\n/))],
    ['changed', changes.map(({ column, from, to }) => `${column}: ${from ?? 'NULL'} → ${to ?? 'NULL'}`)],
    ['sqlstate', code ? [code] : []],
    ['skipped', skipped.map((row) => `${row.id}, held by ${holderOf(row)}`)],
    ['notice', notice && notice.message !== message ? [notice.message] : []],
    ['you can', notice?.offer ? [`${notice.offer.label}:`, ...notice.offer.steps.map(formatStep)] : []],
  ];
  return sections.flatMap(([label, lines]) => lines.map((line, index): [string, string] => [index ? '' : label, line]));
}
