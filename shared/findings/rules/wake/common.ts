import type { Life } from '../../../workers/life.ts';
import type { Pickup, WaitingJob } from '../../activity.ts';
import { type Outcome, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';

/** How long a worker has, after a reconnect or a hint, to look at the table. */
export const PATIENCE_MS = 2_000;
export const GRANT_STATS = 'GRANT pg_read_all_stats TO <the role that Doorbell connects as>;';

/** A queue that counts on its poll may leave jobs to it, and the pickup before them may have gone unseen. */
export function patienceOf({ ledger }: Situation): number {
  return PATIENCE_MS + (ledger.profile?.pollMs ?? 0);
}

/** Why nothing can be said about the rows, if that is so. */
export function withoutRows({ ledger }: Situation): Outcome | null {
  if (!ledger.profile) return unknown('No table is chosen.');
  const { disposition = null, reason = null } = ledger.inspection ?? {};
  if (disposition === 'complete' || disposition === 'partial') return null;
  return unknown(`The table could not be read${reason ? `: ${reason}` : ''}.`);
}

/** Why nothing can be said about the rows or the workers, if that is so. */
export function withoutWorkers(situation: Situation): Outcome | null {
  const { workers } = situation;
  if (workers.failure !== null || workers.sampledAt === null) {
    return unknown(`Other connections could not be listed: ${workers.failure ?? 'no sample yet'}.`);
  }
  if (workers.workers.length === 0 && workers.hidden.length > 0) {
    return unknown("This role cannot see other roles' statements, so it cannot tell who listens.", GRANT_STATS);
  }
  return withoutRows(situation);
}

/** What a rule about waiting jobs may say when it has found none to name. */
export function noneFound({ ledger }: Situation, passed: Outcome): Outcome {
  return ledger.rowSecurity ? unknown('Row security may hide the jobs that would show this.') : passed;
}

export function allLives({ workers }: Situation): Life[] {
  return workers.workers.flatMap(({ lives }) => lives);
}

/** A worker that is connected now has been subscribed since before the job turned ready. */
export function listenerThroughout(situation: Situation, { from, to }: WaitingJob): Life | undefined {
  return allLives(situation).find((life) => life.receptive && life.spans(from, to));
}

/** No hint is owed for it, and the poll that the profile counts on may still come. */
export function awaitsPoll({ ledger }: Situation, { row, delayed, from, confirmedAt }: WaitingJob): boolean {
  const { pollMs, promise } = ledger.profile ?? {};
  const isSilent = delayed || row.fact.unowed === true || promise?.on.length === 0;
  return isSilent && pollMs !== undefined && confirmedAt - from < pollMs + PATIENCE_MS;
}

/** Where only some jobs ring, a past wait counts against the bell only if that job was heard to. */
export function wasMeantToRing({ ledger }: Situation, { row }: Pickup): boolean {
  const promise = ledger.profile?.promise;
  const wake = row?.verdict?.wake;
  return (promise?.when === undefined && promise?.on.length !== 0) || wake === 'named' || wake === 'covered';
}

export function idsOf(jobs: readonly WaitingJob[]): string[] {
  return jobs.map(({ row }) => row.id);
}

export function longestWait(jobs: readonly WaitingJob[]): number {
  return jobs.reduce((longest, { from, confirmedAt }) => Math.max(longest, confirmedAt - from), 0);
}

/** A finding keeps its words while it lasts, so a time stays true where a duration would not. */
export function earliestOf(jobs: readonly WaitingJob[]): number {
  return jobs.reduce((earliest, { from }) => Math.min(earliest, from), Number.POSITIVE_INFINITY);
}
