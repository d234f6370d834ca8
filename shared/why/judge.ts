import type { RowFact } from '../evidence/evidence.ts';
import type { Check } from '../findings/check.ts';
import { decide } from '../ledger/decision.ts';
import type { Story } from '../ledger/entries.ts';
import { gatesOf, placeInLine } from './gates.ts';
import type { FailedLookup, Sighting } from './sighting.ts';
import type { Why } from './why.ts';

type Answer = Pick<Why, 'state' | 'next' | 'holder'> & { clause: string };

/** `checks` are every rule's answers, most important first. */
export function judgeJob(
  id: string,
  lookup: Sighting | FailedLookup,
  checks: readonly Check[],
  story: Story | null,
): Why {
  const { state, next, holder, clause } = answerOf(lookup);
  const findings = checks.filter(({ status, jobs }) => (status === 'fail' || status === 'warn') && jobs.includes(id));
  const reason = `Job ${id} ${clause}${findingClause(findings[0], state === 'ready' && !holder)}.`;
  return { id, state, next, reason, gates: gatesOf(lookup), holder, findings, story };
}

function answerOf(lookup: Sighting | FailedLookup): Answer {
  if ('failure' in lookup) {
    const clause = lookup.denied ? 'cannot be read, which is not permitted to this role' : 'could not be read';
    return { state: 'unknown', next: 'inspect', holder: null, clause: `${clause} (${lookup.failure})` };
  }
  const { row, rowSecurity, mayUpdate } = lookup;
  if (!row) {
    return rowSecurity
      ? { state: 'unknown', next: 'none', holder: null, clause: 'is hidden by row security, or does not exist' }
      : { state: 'gone', next: 'none', holder: null, clause: 'is not in the table: there is no such job' };
  }
  const standing = { ...lookup, inspectionFailed: false };
  // A role that may only read still wants to know what holds the job up.
  const { next, reason } = decide(row, { ...standing, mayUpdate: true });
  const refusal = mayUpdate || next === 'none' ? '' : ', and changing it is not permitted to this role';
  const clause = (next === 'claim' ? readyClause(lookup) : heldUpClause(row, reason)) + refusal;
  return { state: row.state, next: decide(row, standing).next, holder: row.holder, clause };
}

function readyClause({ position, rowSecurity }: Sighting): string {
  if (!position || 'uncounted' in position) return 'is ready, and no lock is seen';
  return `is ready, ${placeInLine(position)}${rowSecurity ? ' among the rows that this role can see' : ''}`;
}

function heldUpClause({ state, holder, gate }: RowFact, decisionReason: string): string {
  if (gate && !holder) return `is held back: ${decisionReason}`;
  if (state === 'unknown') return 'has a status that the profile does not know';
  return state === 'running' && !holder ? `is running: ${decisionReason}` : `is ${decisionReason}`;
}

/** A summary describes jobs that are waiting, so a job that has moved on gets only the code. */
function findingClause(finding: Check | undefined, isWaiting: boolean): string {
  if (!finding) return '';
  const label = `${finding.code} (${finding.basis})`;
  return isWaiting ? `; ${label}: ${finding.summary.replace(/\.$/, '')}` : `; see ${label}`;
}
