import type { Pickup } from '../../activity.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { count, duration } from '../../wording.ts';
import { wasMeantToRing, withoutRows } from './common.ts';

const SAMPLED_JOBS = 100;
const FEWEST_ROUNDS = 5;
/** Faster than this, a pickup may as well have been prompted by the bell. */
const BELL_MS = 50;
const TOLERANCE = 0.12;

interface Round {
  at: number;
  jobs: Pickup[];
}

export const pollOnly: Rule = {
  code: 'poll-only',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const jobs = timed(situation.activity.pickups.filter((job) => wasMeantToRing(situation, job)));
    if (jobs.length < FEWEST_ROUNDS)
      return unknown('Too few jobs have a ready time and a pickup time to show a rhythm.');
    const pattern = pollingPattern(jobs);
    if (!pattern) return pass('Pickups keep to no fixed interval.', 'inferred');
    return {
      status: 'warn',
      basis: 'inferred',
      // A queue that promises no hint is meant to be polled.
      quiet: situation.channels.length === 0,
      summary: `Jobs are picked up every ${duration(pattern.interval)}, whenever they arrive: a poll finds them, and the bell does nothing.`,
      evidence: [
        `${count(jobs.length, 'job')} went in ${pattern.rounds} rounds, each a multiple of ${duration(pattern.interval)} after the last.`,
        `The median wait was ${duration(medianWait(jobs))}.`,
      ],
      remedy:
        "Check that the worker's listener is direct or session-pooled, on this database and channel, and that a hint starts a claim.",
      jobs: [],
    };
  },
};

const waitOf = ({ at, readyAt }: Pickup) => at - (readyAt ?? at);

/** Delayed jobs are meant to wait for a poll. */
function timed(pickups: readonly Pickup[]): Pickup[] {
  const isPlain = ({ createdAt, readyAt }: Pickup) => readyAt !== null && readyAt - (createdAt ?? readyAt) < BELL_MS;
  return pickups.filter((job) => job.exact && isPlain(job) && job.row?.story.change !== 'due').slice(-SAMPLED_JOBS);
}

function medianWait(jobs: readonly Pickup[]): number {
  return jobs.map(waitOf).sort((a, b) => a - b)[jobs.length >> 1] ?? 0;
}

/** A poll takes everything that waits, at a fixed beat. A busy worker keeps a beat too, but leaves jobs behind. */
export function pollingPattern(pickups: readonly Pickup[]): { interval: number; rounds: number } | null {
  const jobs = timed(pickups);
  const rounds: Round[] = [];
  for (const job of jobs) {
    const round = rounds.at(-1);
    if (round && (job.readyAt ?? 0) <= (round.jobs.at(-1)?.at ?? 0) + BELL_MS && job.at - round.at < 4 * BELL_MS)
      round.jobs.push(job);
    else if (round && (job.readyAt ?? 0) <= round.at) round.jobs.push(job);
    else rounds.push({ at: job.at, jobs: [job] });
  }
  const finishes = pickups.flatMap(({ finishedAt }) => finishedAt ?? []);
  const followsFinish = ({ at }: Round) => finishes.some((finish) => finish <= at && at - finish < BELL_MS);
  const prompt = rounds.filter((round) => waitOf(round.jobs[0] as Pickup) < BELL_MS || followsFinish(round));
  if (rounds.length < FEWEST_ROUNDS || prompt.length > rounds.length / 3) return null;

  const gaps = rounds.slice(1).map(({ at }, index) => at - (rounds[index] as Round).at);
  const waits = rounds.map((round) => waitOf(round.jobs[0] as Pickup));
  const [shortest, longest] = [Math.min(...waits), Math.max(...waits)];
  const fits = (interval: number) =>
    interval >= 2 * BELL_MS &&
    longest <= interval * (1 + TOLERANCE) &&
    // Equal waits mean a fixed delay, as from a slow producer on a timer.
    longest - shortest >= interval / 4 &&
    gaps.filter((gap) => Math.abs(gap / interval - Math.round(gap / interval)) <= TOLERANCE).length >=
      gaps.length * 0.9;
  const interval = [1, 2, 3, 4].map((beats) => Math.min(...gaps) / beats).find(fits);
  return interval ? { interval, rounds: rounds.length } : null;
}
