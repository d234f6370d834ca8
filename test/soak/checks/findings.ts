import { toCheck } from '../../../shared/findings/describe.ts';
import { byJob, makesReady } from '../record.ts';

/** The workers are correct, so a finding may only point at what was planted, or at what a loaded machine delayed. */
export function checkFindings({ moves, notes, stoppedAt }) {
  const jobs = byJob(moves);
  const isSilent = ([insert]) => insert.move === 'silent';
  const FAIR = {
    'trigger-disabled': isSilent,
    'trigger-missing': isSilent,
    'trigger-insert-only': (history) => history.some(({ move }) => move === 'retried'),
    'workers-busy': (history) =>
      history.some(
        (move, index) => makesReady(move) && (history[index + 1]?.committedAt ?? Infinity) - move.committedAt >= 500,
      ),
    'slow-producer': ([insert]) => insert.committedAt - insert.beganAt >= 300,
  };
  const findings = notes.filter(({ type, at }) => type === 'finding' && at < stoppedAt);
  const problems = findings
    .filter(({ code, jobs: ids }) => ids.length === 0 || !ids.every((id) => FAIR[code]?.(jobs.get(id))))
    .map((finding) => JSON.stringify(toCheck(finding)));
  return { problems, codes: [...new Set(findings.map(({ code }) => code))] };
}
