import type { Life } from '../../../workers/life.ts';
import { currentLife, groundsOf, type Worker, workerLabel } from '../../../workers/worker.ts';
import type { WaitingJob } from '../../activity.ts';
import { type Outcome, pass, type Rule, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { count, duration, jobsThat, moment } from '../../wording.ts';
import {
  allLives,
  earliestOf,
  idsOf,
  noneFound,
  PATIENCE_MS,
  wasMeantToRing,
  withoutRows,
  withoutWorkers,
} from './common.ts';
import { hasMissedHeartbeat, MAY_BE_CUT_OFF } from './cut-off.ts';
import { pollingPattern } from './poll-only.ts';
import { releasedLate } from './released-late.ts';

const REMEDY =
  'After every connect and reconnect, commit LISTEN first and then claim until no job is left. Keep a slow poll as a safety net.';

export const missedInWorkerGap: Rule = {
  code: 'missed-in-worker-gap',
  seen: 'snapshot',
  check(situation) {
    const blind = withoutWorkers(situation);
    const behindPooler = situation.ledger.listener.obstacle === 'pooler';
    const stranded = blind || behindPooler ? null : strandedNow(situation);
    const found = stranded ?? (withoutRows(situation) ? null : strandedBefore(situation));
    if (found ?? blind) return (found ?? blind) as Outcome;
    if (behindPooler) return unknown("Behind a pooler a worker's reconnect leaves no trace on the server.");
    const { waiting, mayBeBusy } = situation.activity;
    if (waiting.length === 0) return noneFound(situation, pass('No due job is waiting.'));
    if (situation.workers.connected.length === 0) {
      return unknown('Jobs are waiting, but no worker is seen listening.', 'Mark its connection with --worker.');
    }
    if (mayBeBusy) {
      const jobs = idsOf(situation.workers.connected.flatMap((worker) => strandedBy(worker, situation)));
      const cause = jobs.length > 0 ? ' since a reconnect: either it went without a rescan, or' : ', but';
      return { ...unknown(`Jobs are waiting${cause} the workers may all be busy.`), jobs: [...new Set(jobs)] };
    }
    if (situation.workers.connected.some(hasMissedHeartbeat)) return MAY_BE_CUT_OFF;
    if (waiting.some(({ dated }) => !dated)) return unknown('The table keeps no time to date its waiting jobs by.');
    return noneFound(situation, pass('No waiting job was left behind by a reconnect.', 'inferred'));
  },
};

function strandedNow(situation: Situation): Outcome | null {
  if (situation.activity.mayBeBusy) return null;
  const [worst, ...others] = situation.workers.connected
    .filter((worker) => !hasMissedHeartbeat(worker))
    .map((worker) => ({ worker, jobs: strandedBy(worker, situation) }))
    .filter(({ jobs }) => jobs.length > 0)
    .sort((a, b) => b.jobs.length - a.jobs.length);
  if (!worst) return null;
  const { worker } = worst;
  const jobs = [...new Set([worst, ...others].flatMap((each) => each.jobs))];
  const [before, life] = [worker.lives.at(-2), currentLife(worker)];
  const who = workerLabel(worker) + (others.length > 0 ? ` and ${count(others.length, 'other')}` : '');
  const when = before
    ? `while ${who} ${others.length > 0 ? 'were' : 'was'} reconnecting`
    : `before ${who} began to listen`;
  return {
    status: worker.grounds === 'heartbeat' ? 'warn' : 'fail',
    basis: 'inferred',
    summary: `${situation.ledger.inspection?.disposition === 'partial' ? 'At least ' : ''}${jobsThat(jobs.length, 'was', 'were')} committed ${when}, and no rescan followed.`,
    evidence: [
      ...(before ? [`Its old backend, pid ${before.latest.pid}, was last seen at ${moment(before.lastSeenAt)}.`] : []),
      `Backend ${life.latest.pid} has listened since ${moment(life.listenAt)}; ${groundsOf(worker)}.`,
      `The oldest job has been ready since ${moment(earliestOf(jobs))}, and a hint is never replayed.`,
      'No claim and no pickup has been seen since, and no worker is seen to be busy.',
    ],
    remedy: REMEDY,
    jobs: idsOf(jobs),
  };
}

function strandedBy(worker: Worker, situation: Situation): WaitingJob[] {
  const life = currentLife(worker);
  // Only a full inspection shows all of its jobs at once.
  const readAt = situation.toServer(situation.ledger.inspection?.startedAt ?? 0);
  if (!life.receptive || readAt < life.listenAt + PATIENCE_MS) return [];
  const lives = allLives(situation);
  return situation.activity.waiting.filter(
    (job) =>
      job.confirmedAt >= life.listenAt + PATIENCE_MS &&
      wasRung(job) &&
      fellInGap(job, worker, lives) &&
      !situation.activity.lookedSince(Math.max(life.cameAfter ?? 0, job.from)),
  );
}

/** A job that rang no bell, was retried or was locked would have been missed without any gap. */
function wasRung({ row }: WaitingJob): boolean {
  const wake = row.verdict?.wake;
  const isRetry = row.fact.pickedUpAt !== null && wake !== 'named';
  return (
    !row.awaitingVerdict &&
    !row.fact.unowed &&
    row.story.change !== 'due' &&
    wake !== 'no-hint' &&
    wake !== 'silent-by-design' &&
    !isRetry &&
    !row.fact.lockRolledBack
  );
}

function fellInGap({ from, to, row }: WaitingJob, worker: Worker, everyone: readonly Life[]): boolean {
  if (from > currentLife(worker).listenAt) return false;
  // A marked connection may be one of a pool, whose coming and going means nothing while another stays.
  const witnesses = worker.lives.length > 1 && worker.grounds !== 'marked' ? worker.lives : everyone;
  // A row from behind the cap was seen late, so only its own stamp dates it.
  const by = row.story.notReadyAt === null ? from : to;
  return !witnesses.some((life) => (life.goneAt === null ? life.listenAt <= from : life.lastSeenAt >= by));
}

function strandedBefore(situation: Situation): Outcome | null {
  const { pickups } = situation.activity;
  const releases = (pollingPattern(pickups) ? [] : releasedLate(pickups))
    .map(({ by, jobs }) => ({ by, jobs: jobs.filter((job) => wasMeantToRing(situation, job)) }))
    .filter(({ jobs }) => jobs.length > 0);
  if (releases.length === 0) return null;
  const jobs = [...new Set(releases.flatMap((release) => release.jobs.map(({ id }) => id)))];
  return {
    status: 'warn',
    basis: 'inferred',
    quiet: true,
    summary: `${jobsThat(jobs.length, 'has', 'have')} waited until a later job arrived, as happens when a worker reconnects and does not rescan.`,
    evidence: [
      ...releases.slice(-10).map(({ by, jobs: [oldest], jobs: { length } }) => {
        const waited = duration((by.readyAt ?? 0) - (oldest?.readyAt ?? 0));
        return `${count(length, 'job')}, from ${oldest?.id}, waited ${waited} until job ${by.id} arrived at ${moment(by.readyAt ?? 0)}.`;
      }),
      'A job that rang no bell leaves the same trace.',
    ],
    remedy: REMEDY,
    jobs,
  };
}
