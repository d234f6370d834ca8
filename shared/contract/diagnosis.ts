// Findings, workers and stories as a window gets them: long lists are cut, and carry their full count.
import type { Check } from '../findings/check.ts';
import type { Finding } from '../findings/findings-log.ts';
import type { Basis } from '../vocabulary.ts';

/** The filter word for rows that an active finding names and that have not ended. */
export const FLAGGED = 'flagged';

export interface CheckItem extends Check {
  jobCount: number;
}
export type FindingItem = CheckItem & Finding;

export interface FindingsView {
  /** The most important first. */
  list: FindingItem[];
  flaggedRows: number;
}

export interface RowFinding {
  code: string;
  /** The finding holds now, and this job has not ended. */
  active: boolean;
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
  grounds: string;
  reconnects: number;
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

export interface StoryStep {
  name: 'Became ready' | 'Hint heard' | 'Workers listening' | 'Picked up' | 'Finished';
  /** A time, or words where there is none. */
  value: number | string;
  note: string;
}
