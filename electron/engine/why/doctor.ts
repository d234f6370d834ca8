import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckResult } from '../../../shared/findings/finding.ts';
import type { Session } from '../session/session.ts';

/** Long enough for a worker that has just connected to fetch, and for two samples of anything that grows. */
const WATCH_MS = 2_500;

/** Runs every rule on fresh evidence, after watching for a while. */
export async function diagnose(session: Session, watchMs = WATCH_MS): Promise<CheckResult[]> {
  const { sampler } = session;
  const [{ table }] = await Promise.all([sampler.survey(), session.started.then(() => sleep(watchMs))]);
  const claim = table && 'value' in table.claim ? table.claim : undefined;
  await Promise.all([sampler.survey(claim), session.inspect()]);
  await sampler.sample();
  return session.diagnosis.results(Date.now());
}
