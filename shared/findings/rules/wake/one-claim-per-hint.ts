import { type Pickup, SLACK_MS, type WaitingJob } from '../../activity.ts';
import { pass, type Rule } from '../../check.ts';
import { count, duration, jobsThat, moment } from '../../wording.ts';
import { idsOf, listenerThroughout, longestWait, noneFound, patienceOf, withoutWorkers } from './common.ts';
import { awaitsHeartbeat, MAY_BE_CUT_OFF } from './cut-off.ts';

export const oneClaimPerHint: Rule = {
  code: 'one-claim-per-hint',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutWorkers(situation);
    if (blind) return blind;
    const { activity } = situation;
    const last = activity.pickups.at(-1);
    const stopped = last && !activity.mayBeBusy && !activity.claimedSince(last.at);
    const jobs = activity.waiting.filter(
      (job) =>
        stopped &&
        cameTogether(job, last) &&
        !job.delayed &&
        !job.row.fact.lockRolledBack &&
        job.row.fact.pickedUpAt === null &&
        job.confirmedAt - Math.max(last.at, last.finishedAt ?? 0) >= patienceOf(situation) &&
        listenerThroughout(situation, job),
    );
    if (!last || jobs.length === 0)
      return noneFound(situation, pass('No batch of jobs has stopped halfway.', 'inferred'));
    if (awaitsHeartbeat(situation, Math.max(last.at, last.finishedAt ?? 0))) return MAY_BE_CUT_OFF;
    const { allTapped, wire } = situation.workers;
    const { lastLook } = wire;
    const claim =
      allTapped && lastLook?.claims && lastLook.rows && jobs.every(({ from }) => from <= lastLook.sentAt + SLACK_MS)
        ? lastLook
        : null;
    return {
      status: 'warn',
      basis: claim ? 'observed' : 'inferred',
      summary: `A worker took part of a batch and stopped: ${jobsThat(jobs.length, 'is', 'are')} left, and no worker looks busy.`,
      evidence: [
        `Job ${last.id} came with them, and was the last to be picked up, by ${moment(last.at)}.`,
        `They have waited ${duration(longestWait(jobs))} with a listener up. Equal hints in one transaction arrive as one.`,
        ...(claim
          ? [
              `The last claim through the tap, at ${moment(claim.sentAt)}, took ${count(claim.rows ?? 0, 'job')}; none followed it.`,
            ]
          : []),
      ],
      remedy: 'After each hint, claim until nothing comes back.',
      jobs: idsOf(jobs),
    };
  },
};

function cameTogether({ row }: WaitingJob, { createdAt, row: taken }: Pickup): boolean {
  if (createdAt !== null) return row.fact.createdAt === createdAt;
  return row.foundBy === 'hint' && row.foundAt === taken?.foundAt;
}
