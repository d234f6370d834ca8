import type { CheckItem, FindingsView, RowFinding } from '../contract/diagnosis.ts';
import type { Check } from '../findings/check.ts';
import type { Finding, FindingsLog } from '../findings/findings-log.ts';
import type { RowEntry } from '../ledger/entries.ts';
import type { Lists } from './lists.ts';

const SHOWN_JOBS = 50;
const ENDED = new Set(['done', 'failed', 'cancelled', 'gone']);

export function checkItem<Whole extends Check>(check: Whole): Whole & CheckItem {
  return { ...check, jobs: check.jobs.slice(0, SHOWN_JOBS), jobCount: check.jobs.length };
}

export function findingsView({ list }: FindingsLog, rows: Lists['rows']): FindingsView {
  return { list: list.map(checkItem), flaggedRows: flaggedIds(list, rows).size };
}

export function flaggedIds(findings: readonly Finding[], rows: Lists['rows']): Set<string> {
  return new Set(findings.flatMap(({ active, jobs }) => (active ? jobs.filter((id) => isOpen(rows.get(id))) : [])));
}

/** Active ones first. */
export function findingsOn(row: RowEntry, findings: FindingsLog): RowFinding[] {
  return findings
    .about(row.id)
    .map((code) => ({ code, active: isOpen(row) && findings.get(code)?.active === true }))
    .sort((a, b) => Number(b.active) - Number(a.active));
}

function isOpen(row: RowEntry | undefined): boolean {
  return row !== undefined && !ENDED.has(row.fact.state);
}
