import type { Pickup } from '../../activity.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { count, duration, jobsThat } from '../../wording.ts';
import { idsOf, longestWait, noneFound, withoutRows } from './common.ts';
import { PROMPT_MS } from './released-late.ts';

const NOTICEABLE_MS = 500;
const WORTH_RAISING_MS = 10_000;
/** With no finish time in the table, Doorbell's own sight of it serves, which comes up to this much later. */
const SEEN_LATE_MS = 1_300;
const REMEDY = 'Add capacity, or move slow jobs to a queue of their own.';

export const workersBusy: Rule = {
  code: 'workers-busy',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutRows(situation);
    if (blind) return blind;
    const { activity, workers, ledger } = situation;
    const claimers = workers.present.filter(({ latest, seenAtWork }) => seenAtWork && latest.kind !== 'insert');
    const inHand = activity.held.find(({ fact }) => claimers.some(({ latest }) => latest.pid === fact.holder?.pid));
    // A running row with no sign of any worker may just have been abandoned.
    const alive = workers.connected.length + claimers.length > 0 || activity.occupiedBy?.story.takenAt;
    const current = inHand ?? (alive ? activity.occupiedBy : null);
    const jobs = current ? activity.waiting.filter(({ from, confirmedAt }) => confirmedAt - from >= NOTICEABLE_MS) : [];
    if (current && jobs.length > 0) {
      const running = [...ledger.rows.unsettled].filter(({ fact }) => fact.state === 'running' && !fact.leaseExpired);
      return {
        status: 'warn',
        basis: 'inferred',
        quiet: longestWait(jobs) < WORTH_RAISING_MS,
        summary: `${jobsThat(jobs.length, 'is', 'are')} waiting behind ${count(Math.max(1, running.length), 'running job')}. The workers look busy, not asleep.`,
        evidence: [
          `Job ${current.id} was the last to be picked up, and has not been seen to finish.`,
          'If its worker has died or never marks it done, the cause may instead be a missed wake or one claim per hint.',
          `The longest wait is ${duration(longestWait(jobs))}. The database does not know the workers' concurrency limit.`,
        ],
        remedy: REMEDY,
        jobs: idsOf(jobs),
      };
    }
    const latest = activity.pickups.slice(-200);
    const queued = waitedForFinish(latest, situation.toServer);
    const waited = latest.some(({ at, readyAt, exact }) => exact && at - (readyAt ?? at) >= NOTICEABLE_MS);
    if (queued.length === 0 && waited && !ledger.profile?.fields.finishedAt) {
      return unknown('Jobs have waited, but the table keeps no finish time to show whether the workers were busy.');
    }
    if (queued.length === 0) return noneFound(situation, pass('No job is waiting for a busy worker.', 'inferred'));
    return {
      status: 'warn',
      basis: 'inferred',
      quiet: true,
      summary: `${jobsThat(queued.length, 'has', 'have')} lately waited for another to finish. The workers were busy, not asleep.`,
      evidence: queued
        .slice(-5)
        .map(
          ({ id, at, readyAt }) =>
            `Job ${id} waited ${duration(at - (readyAt ?? at))}, and was picked up as another finished.`,
        ),
      remedy: REMEDY,
      jobs: queued.map(({ id }) => id),
    };
  },
};

/** Jobs that turned ready while another was running, and were picked up as it finished. */
function waitedForFinish(pickups: readonly Pickup[], toServer: (at: number) => number): Pickup[] {
  const endsAt = ({ finishedAt, row }: Pickup, at: number) => {
    if (finishedAt !== null) return at >= finishedAt && at - finishedAt < PROMPT_MS;
    const seenAt = row?.story.endedAt;
    return seenAt ? toServer(seenAt) > at - PROMPT_MS && toServer(seenAt) < at + SEEN_LATE_MS : false;
  };
  return pickups.filter(
    ({ id, at, readyAt, exact }) =>
      exact &&
      readyAt !== null &&
      at - readyAt >= NOTICEABLE_MS &&
      pickups.some(
        (other) => other.id !== id && other.at <= readyAt + PROMPT_MS && other.at < at - PROMPT_MS && endsAt(other, at),
      ),
  );
}
