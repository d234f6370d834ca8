import type { Basis } from '../vocabulary.ts';
import type { WorkerName } from '../workers/timeline.ts';

/** Something held the job. The check of the same code has the details. */
export const HOLD_CODES = ['row-locked', 'table-locked', 'prepared-transaction', 'claim-rolled-back'] as const;

/** A fault of the set-up keeps hints from workers, or misdates jobs. The check of the same code has the details. */
export const SET_UP_CODES = [
  'time-zone-mismatch',
  'channel-mismatch',
  'channel-case',
  'channel-too-long',
  'wrong-database',
  'transaction-pooler',
  'listen-uncommitted',
  'listener-in-transaction',
  'listener-not-reading',
] as const;

export const TRIGGER_CODES = ['trigger-insert-only', 'trigger-missing', 'trigger-disabled'] as const;

/** The causes that only a wait can show. */
export const WAIT_CODES = [
  'slow-producer',
  'gate-closed',
  'claims-blocked',
  'workers-busy',
  'passed-over',
  'poll-only',
  'scheduled-silent',
  'no-listener',
  'missed-in-worker-gap',
  'declined',
  'one-claim-per-hint',
  'hint-ignored',
  'missed-wake',
  'queue-unworked',
] as const;

export type FaultCode = (typeof HOLD_CODES | typeof SET_UP_CODES | typeof TRIGGER_CODES)[number];
export type CauseCode = FaultCode | (typeof WAIT_CODES)[number] | 'paused' | 'unknown';

const FAULT_CODES: readonly string[] = [...HOLD_CODES, ...SET_UP_CODES, ...TRIGGER_CODES];
export const isFaultCode = (code: string): code is FaultCode => FAULT_CODES.includes(code);

/** Those that an `unknown` may be left to choose from. */
export type PossibleCause = Extract<
  CauseCode,
  | 'workers-busy'
  | 'no-listener'
  | 'missed-in-worker-gap'
  | 'hint-ignored'
  | 'passed-over'
  | 'declined'
  | 'gate-closed'
  | 'slow-producer'
  | 'scheduled-silent'
  | 'trigger-missing'
>;

/** Why one wait was late, as data. `describe.ts` puts it into words. Times are the server's. */
export interface WaitCause {
  code: CauseCode;
  basis: Basis;
  /** The worker that it concerns, where one can be named. */
  worker?: WorkerName;
  /** When that worker was not listening. Null for an end that is unknown, or has not come. */
  away?: { from: number | null; to: number | null };
  /** `no-listener`: when the first of the jobs came that have since woken nobody. */
  silentSince?: number;
  /** No listener shows that absence. The jobs' owners were `replaced`, pickups `resumed`, or some connection `ended`. */
  unseen?: 'replaced' | 'resumed' | 'ended';
  /** What prompted the pickup that ended it. */
  endedBy?: WaitEnd;
  /** How many jobs its workers were running meanwhile, and the most that they ran around that time. */
  running?: { count: number; most: number };
  /** How many later jobs of its queue were picked up at once while it waited. */
  overtakenBy?: number;
  /** When a job of its queue was last picked up before it. Null if none is known to have been. */
  lastPickupAt?: number | null;
  /** `passed-over`: the column, this job's value and the values of the jobs that were taken. `unknown`: a value that may be limited. */
  trait?: { name: string; value: string | null; taken: (string | null)[] };
  /** `poll-only`: the time between polls, where it shows. */
  pollMs?: number;
  /** `poll-only`: its jobs are not known to ring, so the poll may be all that was meant. */
  mayBeByDesign?: boolean;
  /** `scheduled-silent`: why no hint was owed. */
  change?: 'due' | 'retry' | 'insert';
  /** `one-claim-per-hint`, `declined`: the job that was taken, or ran, in its place. */
  otherJob?: string;
  /** `declined`: waiting jobs of its queue start this far apart. */
  spacingMs?: number;
  /** A job of its queue whose row has been marked as running for far longer than usual. */
  slowJob?: string;
  gate?: { name: string; reason: string };
  /** `queue-unworked`: queues that were worked meanwhile. */
  workedQueues?: (string | null)[];
  /** `unknown`: nothing of its queue ran, or was picked up, while it waited. */
  stopped?: boolean;
  /** `unknown`: the causes that still fit. */
  either?: PossibleCause[];
  /** `unknown`: the evidence that would decide. */
  missing?: Missing[];
}

/** `chance` is how often a pickup would follow such an event this closely by luck. */
export type WaitEnd =
  | { by: 'arrival' | 'finish'; job: string; at: number; chance: number }
  | { by: 'connect'; worker?: WorkerName; at: number };

export type Missing =
  | 'finish-time'
  | 'finished-rows'
  | 'neighbours'
  | 'activity-grant'
  | 'watching'
  | 'tap'
  | 'heartbeat'
  | 'other-kind'
  | 'lease';
