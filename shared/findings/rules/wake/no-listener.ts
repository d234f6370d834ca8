import { pass, type Rule, unknown } from '../../check.ts';
import { count, jobsThat, moment } from '../../wording.ts';
import { allLives, awaitsPoll, earliestOf, idsOf, longestWait, withoutWorkers } from './common.ts';

/** Longer than a restart usually takes. */
const WORTH_RAISING_MS = 30_000;

export const noListener: Rule = {
  code: 'no-listener',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutWorkers(situation);
    if (blind) return blind;
    const { activity, workers, channels } = situation;
    if (channels.length === 0) return unknown('The queue has no channel to listen to.');
    const lives = allLives(situation);
    const connected = workers.connected.length;
    const jobs = activity.waiting.filter(
      (job) =>
        (connected === 0 || (job.dated && !lives.some((life) => life.spans(job.from, job.from)))) &&
        job.confirmedAt - job.from >= 1_000 &&
        !awaitsPoll(situation, job) &&
        // With no hint owed and no poll known, no wait is too long.
        !(job.row.fact.unowed && situation.ledger.profile?.pollMs === undefined) &&
        !activity.lookedSince(job.from) &&
        !(connected > 0 && activity.mayBeBusy),
    );
    if (jobs.length === 0) {
      return connected > 0
        ? pass(`${count(connected, 'connection')} seen listening or marked as a worker.`, 'inferred')
        : unknown(
            'No listener is seen, which proves nothing: a heartbeat overwrites the LISTEN.',
            'Mark its connection with --worker.',
          );
    }
    const beating = workers.present.filter((life) => life.latest.here && life.heartbeats > 0);
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: connected > 0 || beating.length > 0 || activity.mayBeBusy || longestWait(jobs) < WORTH_RAISING_MS,
      summary: `${jobsThat(jobs.length, 'is', 'are')} waiting, and no listener ${connected > 0 ? 'was seen at the time of the commit' : 'is seen'} on ${channels.join(' or ')}.`,
      evidence: [
        `The oldest has been ready since ${moment(earliestOf(jobs))}, with no claim or pickup seen.`,
        "A server cannot list another connection's channels, so a listener may still be there.",
        ...beating.slice(0, 5).map(({ latest }) => `Backend ${latest.pid} runs a heartbeat, and may be one.`),
      ],
      remedy:
        connected > 0
          ? 'The worker that listens now has to drain the queue after its LISTEN.'
          : 'Start a worker that listens on a connection of its own, and drains after each LISTEN. If one is running, mark it with --worker.',
      jobs: idsOf(jobs),
    };
  },
};
