import type { Probed } from './survey.ts';

export interface TriggerNotify {
  /** Null when it is computed as the trigger runs. */
  channel: string | null;
  /** The payload's SQL, as written. */
  payload: string;
  /** The columns that go into the payload; `*` is the whole row. */
  carries: string[];
  /** The function measures or cuts its text. */
  bounded: boolean;
}

export interface Trigger {
  name: string;
  schema: string;
  table: string;
  /** pg_trigger.tgenabled: O fires in ordinary sessions, R in replica ones, A always, D never. */
  enabled: string;
  onInsert: boolean;
  onUpdate: boolean;
  /** The columns of `UPDATE OF`; empty for any update. */
  updateOf: string[];
  perRow: boolean;
  /** Its table is a partitioned one, which holds no rows itself. */
  onParent: boolean;
  /** It has a WHEN clause, or its function branches. */
  conditional: boolean;
  rings: TriggerNotify[];
}

export function fires({ enabled }: Trigger): boolean {
  return enabled === 'O' || enabled === 'A';
}

/** A table-level lock on the table or a partition, of a kind that writes or keeps others from writing. */
export interface TableLock {
  /** Null for a prepared transaction. */
  pid: number | null;
  /** The virtual transaction id, which tells whether two surveys saw the same transaction. */
  transaction: string;
  mode: string;
  granted: boolean;
  blockedBy: number[];
}

/** A default for the sessions that can write to the table. */
export interface WriterSetting {
  name: 'session_replication_role' | 'synchronous_commit';
  value: string;
  /** Null for every role. */
  role: string | null;
  /** Null for every database. */
  database: string | null;
}

export interface Storage {
  unlogged: { schema: string; name: string }[];
  /** Logical replication writes to the table. */
  subscribed: boolean;
  settings: WriterSetting[];
}

export interface RowSecurity {
  enabled: boolean;
  /** For Doorbell's own role. */
  active: boolean;
  role: string;
  /** Roles that have the privilege for a command, and no policy that lets it reach a row. */
  barred: { role: string; command: 'SELECT' | 'UPDATE' }[];
}

export interface TwoPhase {
  enabled: boolean;
  /** This database has a prepared transaction, or a session whose last statement was about one. */
  inUse: boolean;
  /** The prepared transactions that hold a lock on the table. */
  prepared: { gid: string; owner: string; at: number; jobs: string[] }[];
}

export interface ClaimPlan {
  /** The status that waiting rows are seen to have, as stored. */
  waitingStatus: string | null;
  /** Selects the waiting rows whatever the time; null when nothing known does. */
  waiting: string | null;
  /** The plan's node types, outermost first. */
  steps: string[];
  /** The estimated size of the tables that it reads with no index to narrow them. */
  scannedRows: number;
  /** What follows `CREATE INDEX ON table`. Null when the status of a waiting row is not known. */
  index: string | null;
  partitioned: boolean;
}

/** What keeps the oldest row versions from VACUUM. */
export interface XminHolder {
  kind: 'transaction' | 'prepared' | 'slot' | 'standby';
  pid: number | null;
  /** The application, the prepared transaction's id or the slot. */
  name: string;
  role: string;
  /** How many transactions have begun since. */
  age: number;
  /** It has held them at least since then. Null where the server keeps or shows no time. */
  since: number | null;
}

export interface DeadRows {
  dead: number;
  live: number;
  vacuumedAt: number | null;
  holder: XminHolder | null;
  /** The share of a sample of rows that is newer than the holder's snapshot. Null when too few are dead to matter. */
  newerShare: number | null;
}

/** Fewer dead rows than this slow no claim. */
export const MANY_DEAD_ROWS = 5_000;

export interface TableSurvey {
  triggers: Probed<Trigger[]>;
  locks: Probed<TableLock[]>;
  storage: Probed<Storage>;
  rowSecurity: Probed<RowSecurity>;
  twoPhase: Probed<TwoPhase>;
  claim: Probed<ClaimPlan>;
  deadRows?: Probed<DeadRows>;
}
