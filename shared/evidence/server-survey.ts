import type { Probed } from './survey.ts';

export interface ServerState {
  role: string;
  database: string;
  standby: boolean;
  /** The fraction of the notification queue that is in use, for the whole cluster. */
  queueUsage: number;
}

export interface IdleTimeout {
  /** Null for every role. */
  role: string | null;
  /** Set for this database alone. */
  here: boolean;
  ms: number;
}

export interface IdleTimeouts {
  /** The server's own setting; null when an override for Doorbell's connection hides it. */
  serverMs: number | null;
  /** Those that apply in this database, in order of precedence. */
  overrides: IdleTimeout[];
}

/** A transaction that holds or awaits the lock that every notifying commit takes. */
export interface CommitLock {
  pid: number;
  transaction: string;
  granted: boolean;
  /** Null for the holder, and before PostgreSQL 14. */
  waitedMs: number | null;
  waitEvent: string | null;
}

/** A session, in any database, that could not take a hint just then. It may not listen at all. */
export interface StalledSession {
  pid: number;
  database: string;
  state: string;
  waitEvent: string | null;
}

export interface ServerSurvey {
  state: Probed<ServerState>;
  idleTimeouts: Probed<IdleTimeouts>;
  commitLocks: Probed<CommitLock[]>;
  stalled: Probed<StalledSession[]>;
}
