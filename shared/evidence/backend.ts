/**
 * All that is kept of another connection's statement. `lock` locks or changes rows of the job table, and is no claim.
 * `hidden`: this role may not see it, or it is not tracked.
 */
export type StatementKind = 'listen' | 'unlisten' | 'heartbeat' | 'claim' | 'lock' | 'insert' | 'other' | 'hidden';

/** One row of pg_stat_activity. Times are the server's, and null where they are hidden. */
export interface BackendFact {
  pid: number;
  name: string;
  role: string;
  address: string | null;
  database: string;
  /** In the database that Doorbell inspects. */
  here: boolean;
  startedAt: number | null;
  state: string | null;
  waitEvent: string | null;
  transactionAt: number | null;
  statementAt: number | null;
  stateAt: number | null;
  kind: StatementKind;
  /** Of a LISTEN or UNLISTEN: folded as the server does, but not cut to 63 bytes. Empty for `UNLISTEN *`. */
  channels: string[];
  /** Of a claim: it deletes its row, or stamps it with the wall clock, which is later than the statement's start. */
  claimStyle: 'deletes' | 'clock' | null;
  /** Of a claim: the only queues that it asks for, where its text names them. */
  queues?: string[];
  /** The server kept only the start of the statement, so it may be a claim whatever its kind. */
  cut?: true;
}

export interface WorkerMark {
  /** `any` matches a name, a role, an address or a pid. */
  by: 'name' | 'role' | 'address' | 'pid' | 'any';
  value: string;
}
