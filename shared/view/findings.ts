import type { FindingsView } from '../contract/diagnosis.ts';
import type { View } from '../contract/frame.ts';
import type { FindingsLog } from '../diagnosis/findings-log.ts';
import { type CheckResult, type Finding, isProblem, withinQueue } from '../findings/finding.ts';
import type { Ledger } from '../ledger/ledger.ts';

const SHOWN_JOBS = 50;
const SHOWN_FINDINGS = 200;

export function withFewJobs<Whole extends CheckResult>(result: Whole): Whole {
  if (!isProblem(result)) return result;
  const jobs = result.jobs.slice(0, SHOWN_JOBS);
  return { ...result, jobs, incident: result.incident && { ...result.incident, jobs } };
}

/** Those of one queue, and those that concern every queue. */
export function findingsIn(queue: View['queue'], { list }: FindingsLog, ledger: Ledger): Finding[] {
  if (queue === undefined) return list;
  if (queue === null) return list.filter((finding) => finding.queue === null);
  return list.flatMap((finding) => withinQueue(finding, queue, ledger) ?? []);
}

export function findingsView(findings: Finding[]): FindingsView {
  return { list: findings.slice(0, SHOWN_FINDINGS).map(withFewJobs) };
}
