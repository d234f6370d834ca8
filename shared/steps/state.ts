import type { ProducerDisposition } from '../vocabulary.ts';
import type { BreakpointStep, BreakpointsState } from './breakpoints.ts';
import type { BulkProgress } from './bulk.ts';
import type { ActorName, Step, StepName } from './step.ts';

export type StepOutcome = 'ok' | 'refused' | 'failed' | 'unknown';

export interface SkippedRow {
  id: string;
  pid: number | null;
  /** When one of the stepper's own holds it. */
  actor: ActorName | null;
}

export interface ColumnChange {
  column: string;
  from: string | null;
  to: string | null;
}

/** Something worth knowing beside a step, with the steps that answer it. */
export interface Notice {
  code: 'live-workers' | 'taken-by-worker' | 'may-be-stranded';
  message: string;
  offer: { label: string; steps: Step[] } | null;
}

export interface StepRecord {
  type: 'step';
  number: number;
  at: number;
  actor: ActorName | 'W';
  /** Nobody asks for the last four: an unknown commit is settled, time runs out, a worker pauses, or something is seen. */
  step: StepName | BreakpointStep['step'] | 'resolve' | 'timeout' | 'pause' | 'notice';
  /** What was asked for, so that a run can be saved as a script. */
  asked: Step | BreakpointStep | null;
  outcome: StepOutcome;
  /** One sentence: what happened, or why not. */
  message: string;
  jobs: string[];
  /** Each statement as it was sent, with its parameters in a comment. */
  sql: string[];
  /** The SQLSTATE of a failure. */
  code?: string;
  /** When a transaction ends, or its end becomes known. */
  disposition?: ProducerDisposition;
  skipped?: SkippedRow[];
  notice?: Notice;
  /** What the step changed in its job's row. Long values are cut. */
  changes?: ColumnChange[];
  /** A refusal that `confirmed: true` would lift: how many jobs are at stake, and the first rows as JSON text. */
  confirm?: { total: number; rows: { id: string; json: string }[] };
}

export interface ActorState {
  pid: number | null;
  transaction: 'none' | 'open' | 'failed';
  openedAt: number | null;
  /** When the open transaction is rolled back, unless it is extended. */
  expiresAt: number | null;
  /** Of the present transaction, or else the last. */
  disposition: ProducerDisposition | null;
  /** Jobs that it has claimed and not yet finished or let go. */
  holding: string[];
  /** Such as "RowShareLock on jobs" and "row 7". */
  locks: string[];
  /** Committed registrations. */
  listening: string[];
  /** How many hints its own connection has received, and the last few. */
  heard: { count: number; last: { at: number; channel: string; payload: string }[] };
  busy: boolean;
  /** Each of its steps: why it is not permitted now, and the SQL that it would run. */
  steps: { step: StepName; refusal: string | null; sql: string[] }[];
}

export interface StepperState {
  armed: boolean;
  actors: Record<ActorName, ActorState>;
  /** Set while other workers are seen on the queue. */
  warning: Notice | null;
  /** Set while jobs that a step put back in the queue have had no hint. */
  stranded: Notice | null;
  mayInsertSilently: boolean;
  /** The bulk action under way. */
  bulk: BulkProgress | null;
  ownSql: OwnSql;
  breakpoints: BreakpointsState;
}

/** The user's own statements, in place of the profile's. Each should return the job's key. */
export interface OwnSql {
  enqueue?: string;
  claim?: string;
}

export interface InsertColumn {
  name: string;
  type: string;
  /** NOT NULL, with no default, and Doorbell knows no value for it. */
  required: boolean;
}
