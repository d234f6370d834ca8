import { toCheck } from '../../../shared/diagnosis/describe.ts';
import { byJob, makesReady } from '../record.ts';

/** The workers are correct, so a finding may only point at what was planted, or at what a loaded machine delayed. */
export function checkFindings({ moves, notes, stoppedAt }) {
  const jobs = byJob(moves);
  const isSilent = ([insert]) => insert.move === 'silent';
  const wasLate = (history) =>
    history.some(
      (move, index) => makesReady(move) && (history[index + 1]?.committedAt ?? Infinity) - move.committedAt >= 500,
    );
  const FAIR = {
    'trigger-disabled': isSilent,
    'trigger-missing': isSilent,
    'trigger-insert-only': (history) => history.some(({ move }) => move === 'retried'),
    // These blame no worker, and the faults do cut the workers off.
    'workers-busy': wasLate,
    'no-listener': wasLate,
    'scheduled-silent': wasLate,
    unknown: wasLate,
    'slow-producer': ([insert]) => insert.committedAt - insert.beganAt >= 300,
  };
  const findings = notes.filter(({ type, at }) => type === 'finding' && at < stoppedAt);
  const problems = findings
    .filter(({ code, jobs: ids }) => ids.length === 0 || !ids.every((id) => FAIR[code]?.(jobs.get(id))))
    .map((finding) => {
      const unfair = finding.jobs.filter((id) => !FAIR[finding.code]?.(jobs.get(id)));
      return `${finding.code}, jobs ${unfair}: ${toCheck(finding).summary}`;
    });
  return { problems, codes: [...new Set(findings.map(({ code }) => code))] };
}
