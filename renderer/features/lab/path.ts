// The guided path to a missed wake. Its step follows from the lab's state, whichever buttons led there.
import type { LabStatus } from '../../../shared/contract/lab.ts';

/** A job committed while the forgetful worker was away, and how many jobs the worker had done by then. */
export interface Trial {
  job: string;
  jobsDone: number;
}

export interface Progress {
  trial: Trial | null;
  /** The last action that was taken into account. */
  actionAt: number | null;
}

export type Step = 'start' | 'forget' | 'cut' | 'enqueue' | 'restore' | 'returning' | 'missed' | 'fixing' | 'recovered';

export function advance(progress: Progress, { last, worker }: LabStatus): Progress {
  if (!last || last.at === progress.actionAt) return progress;
  const [job] = last.jobs;
  const rang = last.action === 'enqueue' || last.action === 'enqueue-three';
  const over = last.action === 'stop-worker' || (worker.cut && worker.jobsDone !== progress.trial?.jobsDone);
  const begun = job && rang && worker.cut && worker.forgetsToRescan ? { job, jobsDone: worker.jobsDone } : null;
  return { trial: (over ? null : progress.trial) ?? begun, actionAt: last.at };
}

export function stepOf({ trial }: Progress, { last, worker }: LabStatus): Step {
  if (worker.state === 'stopped') return 'start';
  if (trial && worker.jobsDone > trial.jobsDone) return 'recovered';
  if (!worker.forgetsToRescan && !trial) return 'forget';
  if (!trial) return worker.cut ? 'enqueue' : 'cut';
  if (worker.cut) return 'restore';
  if (worker.state === 'reconnecting') return 'returning';
  if (worker.forgetsToRescan) return 'missed';
  return last?.action === 'cut-worker' || last?.action === 'restore-worker' ? 'returning' : 'fixing';
}
