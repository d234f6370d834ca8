// Findings in words. The caller passes a `Wording`: the window's uses the reader's zone, and a report's uses
// pseudonyms.

import type { Check } from '../findings/check.ts';
import { type CheckResult, isProblem } from '../findings/finding.ts';
import { comment, notifyNow } from '../findings/remedies.ts';
import { type Description, describeIncident } from '../waits/describe.ts';
import { PLAIN_WORDING, type Wording } from '../wording.ts';
import { RULES } from './rules.ts';

export function describeFinding(result: CheckResult, wording: Wording): Description {
  if (!isProblem(result)) return { summary: result.summary, evidence: result.evidence, remedy: result.remedy };
  const { code, facts, incident, ring, jobs, jobCount, lastSeenAt } = result;
  const rule = facts === undefined ? undefined : RULES.find((each) => each.code === code);
  const checked = rule?.describe(facts, wording, result);
  if (!incident) {
    const { summary, evidence, remedy } = checked as Description;
    const lastSeen = lastSeenAt === undefined ? [] : [`Last seen at ${wording.time(lastSeenAt)}.`];
    return { summary, evidence: [...evidence, ...lastSeen], remedy };
  }
  const { summary, evidence, remedy } = describeIncident(incident, wording);
  if (checked)
    return { summary, evidence: [checked.summary, ...checked.evidence, ...evidence], remedy: checked.remedy };
  if (!ring || remedy === null) return { summary, evidence, remedy };
  const now =
    'advice' in ring
      ? [remedy, ring.advice]
      : [comment(`${remedy} For now:`), notifyNow(ring, jobs, wording, jobCount)];
  return { summary, evidence, remedy: now.join('\n') };
}

/** With the fields that the command line documents, and no others. */
export function toCheck(result: CheckResult, wording = PLAIN_WORDING): Check {
  const { code, status, basis, queue = null, jobs } = result;
  return { code, status, basis, queue, ...describeFinding(result, wording), jobs };
}
