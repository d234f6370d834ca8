import { type ErrorGroup, HISTORY_LIMITS } from '../contract/history.ts';

/** Joins the groups that have one key, and puts the most frequent first. */
export function joinErrors(groups: readonly ErrorGroup[], keyOf: (group: ErrorGroup) => string): ErrorGroup[] {
  const joined = new Map<string, ErrorGroup>();
  for (const group of groups.toSorted((a, b) => b.last - a.last)) {
    const later = joined.get(keyOf(group));
    joined.set(
      keyOf(group),
      later
        ? {
            ...later,
            queues: [...new Set([...later.queues, ...group.queues])],
            count: later.count + group.count,
            first: Math.min(later.first, group.first),
            jobs: [...later.jobs, ...group.jobs].slice(0, HISTORY_LIMITS.sampleJobs),
          }
        : group,
    );
  }
  return [...joined.values()].sort((a, b) => b.count - a.count);
}

/** The errors of one queue, or of all when it is undefined. */
export function errorsOf(groups: readonly ErrorGroup[], queue: string | null | undefined): ErrorGroup[] {
  const chosen = groups.filter(({ queues }) => queue === undefined || queues.includes(queue));
  return joinErrors(chosen, ({ message }) => message).slice(0, HISTORY_LIMITS.errorGroups);
}
