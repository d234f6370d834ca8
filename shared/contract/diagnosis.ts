// Findings, queues and workers as a window gets them: long lists are cut, and carry their full count.
import type { Finding } from '../findings/finding.ts';
import type { Basis } from '../vocabulary.ts';
import type { JobAttempt } from '../waits/job-attempt.ts';
import type { QueueSummary, Wait } from '../waits/wait.ts';
import type { WorkerTimeline } from '../workers/timeline.ts';
import type { Rescan } from '../workers/worker.ts';

export interface FindingsView {
  /** The most important first. */
  list: Finding[];
}

export interface QueuesView {
  /** Those with an open incident first. Cut where there are very many. `oldestReadyAt` is on Doorbell's clock. */
  list: QueueSummary[];
  count: number;
}

export type ConnectionState = 'connected' | 'stuck-in-transaction' | 'not-reading' | 'hidden' | 'disconnected';

/** Times are on Doorbell's clock, and null where the server hides them. */
export interface ConnectionItem {
  pid: number;
  name: string;
  role: string;
  address: string | null;
  connectedAt: number | null;
  state: ConnectionState;
  /** Of any state but `connected` and `hidden`. */
  stateSince: number | null;
}

export interface WorkerItem extends ConnectionItem {
  number: number;
  basis: Basis;
  whyItCounts: string;
  reconnects: number;
  /** The queues that it seems to serve. */
  queues: string[];
  /** It left just after another like it had come, as in a rolling deploy. */
  replaced: boolean;
  /** Whether it looked for jobs after its latest LISTEN. Null unless the tap saw that LISTEN. */
  rescan: { outcome: Rescan['outcome']; listenAt: number; fetchedAt: number | null } | null;
  /** It listens through the tap, or did. */
  tapped: boolean;
  /** The latest few, newest first. Each runs from the last sample that showed the old backend. */
  gaps: { from: number; to: number | null }[];
}

export interface WorkersView {
  workers: WorkerItem[];
  others: ConnectionItem[];
  otherCount: number;
  marks: string[];
  /** Why the last sample failed. */
  failure: string | null;
  /** Set when the role lacks pg_read_all_stats. */
  hidden: { connections: number; grant: string } | null;
}

/** One job's latest attempt, beside the workers that it could have woken. Times are the server's. */
export interface JobTimeline {
  times: JobAttempt;
  /** Null where the table and the watching leave it unknown. */
  wait: Wait | null;
  now: number;
  /** Null where no connections were sampled. */
  workers: WorkerTimeline[] | null;
}
