import type { ServerSurvey } from '../../../evidence/server-survey.ts';
import type { Probed } from '../../../evidence/survey.ts';
import { quoteName } from '../../../quote.ts';
import type { Life } from '../../../workers/life.ts';
import { backendLabel, currentLife } from '../../../workers/worker.ts';
import type { WaitingJob } from '../../activity.ts';
import { type Outcome, unknown } from '../../check.ts';
import type { Situation } from '../../situation.ts';
import { PATIENCE_MS } from '../wake/common.ts';

/** A listener that stays in one bad state for this long is not just passing through it. */
export const STUCK_MS = 1_000;
export const MARK_IT = 'Mark its connection with --worker.';
export const OWN_ROUTE = "This is Doorbell's own route, which may not be the workers'.";

export function answerOf<Value>(part: Probed<Value> | undefined): Value | null {
  return part && 'value' in part ? part.value : null;
}

export function unsurveyed({ survey }: Situation, name: keyof ServerSurvey): Outcome {
  const part = survey?.server[name];
  return unknown(`The server could not be asked: ${part && 'failure' in part ? part.failure : 'no survey yet'}.`);
}

export function grantee({ survey }: Situation): string {
  const role = answerOf(survey?.server.state)?.role;
  return role === undefined ? '<the role that Doorbell connects as>' : quoteName(role);
}

export function grantStats(situation: Situation): string {
  return `GRANT pg_read_all_stats TO ${grantee(situation)};`;
}

export function unlisted({ workers }: Situation): Outcome | null {
  if (workers.failure === null && workers.sampledAt !== null) return null;
  return unknown(`Other connections could not be listed: ${workers.failure ?? 'no sample yet'}.`);
}

/** What a rule about the state of the workers' listeners may say when it has found nothing wrong. */
export function ifListenersSeen(situation: Situation, passed: Outcome): Outcome {
  const { connected, hidden } = situation.workers;
  const unseen = connected.length === 0 ? hidden : connected.map(currentLife).filter((life) => hidden.includes(life));
  if (unseen.length > 0) return unknown('This role cannot see what other connections do.', grantStats(situation));
  return connected.length > 0 ? passed : unknown("No connection is known to be a worker's listener.", MARK_IT);
}

/** Connections here that may listen unseen. */
export function possibleListeners({ workers }: Situation): Life[] {
  return workers.present.filter(
    ({ latest, channels, heartbeats }) =>
      latest.here && channels.size === 0 && (heartbeats > 0 || latest.kind === 'hidden'),
  );
}

/** Due jobs that nobody has been seen to look for. */
export function neglected({ activity }: Situation, forMs = PATIENCE_MS): WaitingJob[] {
  if (activity.mayBeBusy) return [];
  return activity.waiting.filter(
    (job) => !job.delayed && job.confirmedAt - job.from >= forMs && !activity.lookedSince(job.from),
  );
}

export function connectionLabel({ latest }: Life): string {
  return `Connection ${backendLabel(latest)}${latest.name ? ` (pid ${latest.pid})` : ''}`;
}
