export const LAB_ACTIONS = [
  'enqueue',
  'enqueue-three',
  'roll-back',
  'enqueue-silently',
  'ring',
  'cut-listener',
  'restore-listener',
  'start-worker',
  'stop-worker',
  'cut-worker',
  'restore-worker',
  'worker-forgets',
  'worker-rescans',
  'start-busy-queue',
  'stop-busy-queue',
  'start-tapped-worker',
  'stop-tapped-worker',
] as const;
export type LabAction = (typeof LAB_ACTIONS)[number];

export interface LabStatus {
  listenerCut: boolean;
  worker: {
    state: 'stopped' | 'listening' | 'reconnecting';
    cut: boolean;
    forgetsToRescan: boolean;
    jobsDone: number;
  };
  /** A second queue in the same table is getting jobs, and is worked. */
  busyQueue: boolean;
  /** The worker of the breakpoints' example, with the last jobs that it took. */
  tappedWorker: { startedAt: number; took: string[] } | null;
  /** What the last action really did, in a sentence, with the SQL that it ran and the jobs that it committed. */
  last: { action: LabAction; at: number; summary: string; sql: string | null; jobs: string[] } | null;
}

/** Whether PostgreSQL's server binaries were found, and if not, the command that installs them here. */
export type LabAvailability = { available: true } | { available: false; installCommand: string };
