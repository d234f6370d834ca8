import type { Pickup } from '../../activity.ts';
import { PATIENCE_MS } from './common.ts';

/** A pickup this soon after an arrival or a finish was prompted by it. */
export const PROMPT_MS = 250;

export interface Release {
  /** The job whose arrival ended the wait. */
  by: Pickup;
  jobs: Pickup[];
}

/** Long waits that ended just as a later job arrived, when nothing else had happened for a while. */
export function releasedLate(pickups: readonly Pickup[]): Release[] {
  const timed = pickups.filter((job): job is Pickup & { readyAt: number } => job.exact && job.readyAt !== null);
  const events = timed
    .flatMap((job) => [
      { at: job.readyAt, job, kind: 'ready' },
      { at: job.at, job, kind: 'pickup' },
      ...(job.finishedAt === null ? [] : [{ at: job.finishedAt, job, kind: 'finish' }]),
    ])
    .sort((a, b) => a.at - b.at);
  const releases: Release[] = [];
  const waiting = new Set<Pickup>();
  for (const [index, { at, job, kind }] of events.entries()) {
    const quietFor = at - (events[index - 1]?.at ?? at);
    if (kind === 'ready' && quietFor >= PATIENCE_MS && waiting.size > 0) {
      const next = events.slice(index, index + 100).find((event) => event.kind !== 'ready');
      if (next?.kind === 'pickup' && next.at - at <= PROMPT_MS) releases.push({ by: job, jobs: [...waiting] });
    }
    if (kind === 'ready' && job.at > at) waiting.add(job);
    else waiting.delete(job);
  }
  return releases;
}
