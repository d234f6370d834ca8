import type { FindingsView } from '../contract/diagnosis.ts';
import { type CheckResult, isProblem } from '../findings/finding.ts';
import type { FindingsLog } from '../findings/findings-log.ts';

const SHOWN_JOBS = 50;
const SHOWN_FINDINGS = 200;

export function withFewJobs<Whole extends CheckResult>(result: Whole): Whole {
  if (!isProblem(result)) return result;
  const jobs = result.jobs.slice(0, SHOWN_JOBS);
  return { ...result, jobs, incident: result.incident && { ...result.incident, jobs } };
}

export function findingsView({ list }: FindingsLog): FindingsView {
  return { list: list.slice(0, SHOWN_FINDINGS).map(withFewJobs) };
}
