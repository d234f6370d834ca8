import { POLICY } from './policy.ts';
import type { QueueJobs } from './queue-jobs.ts';
import { quantile } from './sorted.ts';
import { type TimedJob, waitOf, wasPrompt } from './timed-jobs.ts';

const NEARBY_JOBS = 60;
const FEWEST_ROUNDS = 4;
/** Timers slip. */
const SLIP_MS = 60;

/** Pickups that nothing else explains: no job had just arrived or finished. */
interface Round {
  at: number;
  /** When the workers had last finished or started a job. A loop that sleeps between claims counts from there. */
  idleSince: number;
  longestWaitMs: number;
  /** It took jobs that had arrived at different times. */
  gathered: boolean;
}

/** Whether a queue's jobs, around this time, are found by a poll and not by their hints. `everyMs` is its beat. */
export function pollAround(queue: QueueJobs, time: number): { everyMs?: number } | null {
  const nearby = queue.pickups.around(time, NEARBY_JOBS).filter((job) => job.readyAt !== null);
  // Either side will do, since a worker may lose its listener, or get it back.
  const sides = [nearby, nearby.filter((job) => startOf(job) >= time), nearby.filter((job) => startOf(job) <= time)];
  for (const jobs of sides) {
    const poll = pollIn(queue, jobs);
    if (poll) return poll;
  }
  return null;
}

const startOf = ({ startAt }: TimedJob) => startAt as number;

function pollIn(queue: QueueJobs, jobs: readonly TimedJob[]): { everyMs?: number } | null {
  const { finishes } = queue.capacity;
  const rounds: Round[] = [];
  let woken = 0;
  let previous: TimedJob | undefined;
  for (const job of jobs) {
    const at = startOf(job);
    const round = rounds.at(-1);
    const lastFinish = finishes.lastBy(at)?.endAt ?? 0;
    const lastPickup = previous ? startOf(previous) : 0;
    const continues = at - Math.max(lastFinish, lastPickup) <= POLICY.slackMs;
    const arrived = queue.arrivals.count(at - POLICY.slackMs, at + 1) > 0 || (!job.startExact && wasPrompt(job));
    if (round && (continues || (!queue.capacity.known && (job.readyAt as number) < round.at))) {
      round.gathered ||= (job.readyAt as number) < round.at && job.readyAt !== previous?.readyAt;
    } else if (arrived && queue.arrivals.chanceWithin(POLICY.slackMs, at) < 0.3) woken++;
    else if (!continues) {
      const idleSince = Math.max(lastFinish, lastPickup);
      rounds.push({ at, idleSince, longestWaitMs: job.change === 'insert' ? (waitOf(job) ?? 0) : -1, gathered: false });
    }
    previous = job;
  }
  const waits = rounds.map(({ longestWaitMs }) => longestWaitMs).filter((wait) => wait >= 0);
  if (waits.length < FEWEST_ROUNDS || woken > waits.length / 2) return null;
  if ((quantile(waits, 0.5) as number) <= POLICY.promptMs) return null;
  const everyMs = beatOf(rounds, quantile(waits, 0.8) as number);
  if (everyMs) return { everyMs };
  // Several workers' polls interleave, and hide each other's beat.
  return rounds.filter(({ gathered }) => gathered).length >= Math.max(3, rounds.length / 2) ? {} : null;
}

/** A poll takes everything that waits, so no job waits longer than its interval. A rate limit leaves jobs behind. */
function beatOf(rounds: readonly Round[], longWaitMs: number): number | undefined {
  const fits = (gap: number, interval: number) => {
    const beats = Math.round(gap / interval);
    return beats > 0 && Math.abs(gap - beats * interval) <= Math.min(SLIP_MS + 5 * beats, interval / 12);
  };
  const later = rounds.slice(1);
  const gapsOf = later.map(({ at, idleSince }, index) => [
    at - idleSince,
    ...rounds.slice(Math.max(0, index - 3), index + 1).map((earlier) => at - earlier.at),
  ]);
  const candidates = gapsOf
    .flat()
    .sort((a, b) => a - b)
    .slice(0, 40)
    .flatMap((gap) => [1, 2, 3, 4, 5, 6].map((beats) => gap / beats))
    .filter((interval) => interval >= Math.max(POLICY.noticeableMs * 0.9, longWaitMs * 0.95))
    .sort((a, b) => b - a);
  const enough = (hits: number) => hits >= Math.max(FEWEST_ROUNDS - 1, later.length * 0.8);
  const single = (interval: number) =>
    [0, -1].some((which) => enough(gapsOf.filter((gaps) => fits(gaps.at(which) as number, interval)).length));
  const several = (interval: number) =>
    later.length >= 8 && enough(gapsOf.filter((gaps) => gaps.some((gap) => fits(gap, interval))).length);
  return candidates.find(single) ?? candidates.find(several);
}
