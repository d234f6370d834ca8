import type { CheckItem, FindingsView } from '../contract/diagnosis.ts';
import type { Check } from '../findings/check.ts';
import type { FindingsLog } from '../findings/findings-log.ts';

const SHOWN_JOBS = 50;

export function checkItem<Whole extends Check>(check: Whole): Whole & CheckItem {
  return { ...check, jobs: check.jobs.slice(0, SHOWN_JOBS), jobCount: check.jobs.length };
}

export function findingsView({ list }: FindingsLog): FindingsView {
  return { list: list.map(checkItem) };
}
