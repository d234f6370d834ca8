import { currentLife } from '../../../workers/worker.ts';
import { pass, type Rule, unknown } from '../../check.ts';
import { duration, jobsThat, moment } from '../../wording.ts';
import { linkLabel, withoutLooks } from '../wire/common.ts';
import {
  idsOf,
  listenerThroughout,
  longestWait,
  noneFound,
  PATIENCE_MS,
  patienceOf,
  withoutWorkers,
} from './common.ts';
import { awaitsHeartbeat, MAY_BE_CUT_OFF } from './cut-off.ts';

const REMEDY =
  'If a hint arrives while a claim is under way, remember it, and claim again even when that claim comes back empty.';

export const hintIgnored: Rule = {
  code: 'hint-ignored',
  seen: 'live',
  check(situation) {
    const blind = withoutWorkers(situation);
    if (blind) return blind;
    const { activity, workers } = situation;
    // With any worker away, the one that stayed may be a bystander, such as someone's psql.
    const regulars = workers.workers.filter((worker) => currentLife(worker).lastSeenAt > situation.now - 60_000);
    const overlooked = activity.waiting.filter(
      (job) =>
        !activity.mayBeBusy &&
        !job.delayed &&
        // Taken and put back between two looks, it still bears the verdict of its first attempt.
        !job.row.fact.unowed &&
        !job.row.fact.lockRolledBack &&
        // It was claimed and put back, so its hint was answered.
        job.row.fact.pickedUpAt === null &&
        job.confirmedAt - job.to >= patienceOf(situation) &&
        !activity.lookedSince(job.from) &&
        listenerThroughout(situation, job) &&
        regulars.every((worker) => currentLife(worker).spans(job.from, job.to)),
    );
    const given = withoutLooks(situation) ? null : workers.wire.unanswered;
    // The tap shows when a hint never reached the worker.
    const heardNothing = !workers.wire.unanswered && workers.allTapped;
    const jobs = overlooked.filter(
      ({ row }) => !heardNothing && (row.verdict?.wake === 'named' || row.verdict?.wake === 'covered'),
    );
    const [first] = jobs;
    if (!first) {
      const unheard = activity.waiting.some(({ row }) => row.verdict?.wake === 'before-listen');
      return unheard
        ? unknown('Jobs are waiting that came before Doorbell listened, so it cannot tell whether they rang.')
        : noneFound(situation, pass('No job that rang is waiting on an idle listener.', 'inferred'));
    }
    const firstSeenAt = jobs.reduce((earliest, { to }) => Math.min(earliest, to), first.to);
    if (awaitsHeartbeat(situation, firstSeenAt)) return MAY_BE_CUT_OFF;
    const found = { status: 'warn', remedy: REMEDY, jobs: idsOf(jobs) } as const;
    if (given && situation.now - given.firstAt >= PATIENCE_MS) {
      return {
        ...found,
        basis: 'observed',
        summary: `${linkLabel(given.link)} was given a hint and has not looked since: ${jobsThat(jobs.length, 'is', 'are')} still waiting.`,
        evidence: [
          `The tap passed a hint to backend ${given.link.pid} at ${moment(given.firstAt)}.`,
          `No connection through the tap has read or claimed in the ${duration(situation.now - given.firstAt)} since.`,
          'The hint may have been meant for another worker.',
        ],
      };
    }
    return {
      ...found,
      basis: 'inferred',
      summary: `${jobsThat(jobs.length, 'is', 'are')} still waiting although a hint was sent, a listener was up and no worker looks busy.`,
      evidence: [
        `Doorbell heard a hint for job ${first.row.id} (${first.row.verdict?.wake}).`,
        `Backend ${listenerThroughout(situation, first)?.latest.pid} was seen listening before, and is still connected.`,
        `No claim and no pickup has been seen in ${duration(longestWait(jobs))}. The listener may not be a worker for these jobs, or may be cut off.`,
      ],
    };
  },
};
