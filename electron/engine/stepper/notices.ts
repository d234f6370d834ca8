// What live workers mean for someone who steps by hand.
import type { Diagnosis } from '../../../shared/findings/diagnosis.ts';
import { count } from '../../../shared/findings/wording.ts';
import type { Notice } from '../../../shared/steps/state.ts';
import type { Step } from '../../../shared/steps/step.ts';
import type { Stage } from './scene.ts';

const RECENT_CLAIM_MS = 60_000;

export function liveWorkers({ workers }: Diagnosis): Notice | null {
  const listening = workers.connected.length;
  const claiming = (workers.lastClaim?.at ?? 0) > (workers.sampledAt ?? Number.POSITIVE_INFINITY) - RECENT_CLAIM_MS;
  if (listening === 0 && !claiming) return null;
  const who =
    listening > 0
      ? `${count(listening, 'live worker')} seen listening`
      : 'Another connection was seen claiming from this queue';
  return {
    code: 'live-workers',
    message: `${who}. A job that rings may be taken within a millisecond of its commit.`,
    offer: { label: 'Insert without ringing', steps: [{ actor: 'P', step: 'insert', silently: true }] },
  };
}

export function takenByWorker(id: string, state: string): Notice {
  return {
    code: 'taken-by-worker',
    message: `Job ${id} is ${state}: something other than A or B took it.`,
    offer: null,
  };
}

export function mayBeStranded(jobs: readonly string[], { profile, channels }: Stage): Notice {
  const payloads = profile?.payload === 'id' && !profile.ring ? jobs.slice(0, 100) : [undefined];
  const steps = payloads.map((payload): Step => ({ actor: 'P', step: 'notify', payload }));
  return {
    code: 'may-be-stranded',
    message: `${count(jobs.length, 'job')} back in the queue with no hint. A worker that woke meanwhile skipped the lock, and will not look again by itself.`,
    offer: channels.length > 0 ? { label: 'Ring again', steps } : null,
  };
}
