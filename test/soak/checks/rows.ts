import { byJob, makesReady } from '../record.ts';

/** After each read of the head, the ledger shows as ready every job that was so throughout, and none that never was. */
export function checkRows({ moves, notes, lastJob }) {
  const problems: string[] = [];
  const looks = notes.filter(({ type }) => type === 'look');
  const sightings = notes.filter(({ type }) => type === 'sighting');
  const jobs = byJob(moves);
  let stayed = 0;
  for (const [job, history] of jobs) {
    for (const [index, move] of history.entries()) {
      if (!makesReady(move)) continue;
      const [from, to] = [Math.max(move.visibleBy, move.dueAt), history[index + 1]?.committedAt ?? Infinity];
      const during = looks.filter(({ beganAt, at }) => from < beganAt && at + 1 < to);
      if (during.length > 0) stayed++;
      if (during.some(({ ready }) => !ready.includes(job))) problems.push(`job ${job} stayed ready, and was not shown`);
    }
  }
  for (const { id, xid, at } of sightings.filter(({ claimed }) => !claimed)) {
    const move = jobs.get(id)?.find((each) => each.xid === xid);
    if (!move || !makesReady(move) || at + 1 < move.dueAt) problems.push(`job ${id} was shown ready, and was not`);
  }
  if (!sightings.some(({ id }) => id === lastJob)) problems.push('reconciliation did not find the last, silent job');
  return { problems, jobs: jobs.size, stayed };
}
