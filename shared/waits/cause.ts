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

interface CauseKind {
  /** The cause becomes `unknown` wherever a correct worker would look the same. See `causes/doubts.ts`. */
  blamesWorker?: true;
  /** It may be no fault, so it is a warning only once a job has waited `POLICY.warnAfterMs`. */
  warnsOnlyWhenLong?: true;
  /** Nobody is going to take the job, so `doctor` fails while it waits. */
  failsWhileWaiting?: true;
  /** Each occurrence is an incident of its own. Without this, late jobs that are minutes apart share one incident. */
  separateIncidents?: true;
  /** What `doctor` must have seen to rule it out: the workers' connections, or a job arriving. Else it says `unknown`. */
  neededToRuleOut?: readonly ('connections' | 'arrivals')[];
}

/** The causes that only a wait can show. Each is also a check in `doctor`. */
const WAIT_CAUSES = {
  'slow-producer': { neededToRuleOut: ['arrivals'] },
  'gate-closed': { warnsOnlyWhenLong: true },
  'claims-blocked': { neededToRuleOut: ['connections'] },
  'workers-busy': { warnsOnlyWhenLong: true },
  'passed-over': { blamesWorker: true, warnsOnlyWhenLong: true, failsWhileWaiting: true },
  'poll-only': { blamesWorker: true },
  'scheduled-silent': { warnsOnlyWhenLong: true },
  'no-listener': {
    warnsOnlyWhenLong: true,
    failsWhileWaiting: true,
    separateIncidents: true,
    neededToRuleOut: ['connections'],
  },
  'missed-in-worker-gap': {
    blamesWorker: true,
    failsWhileWaiting: true,
    separateIncidents: true,
    neededToRuleOut: ['connections'],
  },
  declined: { warnsOnlyWhenLong: true },
  'one-claim-per-hint': { blamesWorker: true },
  'hint-ignored': { blamesWorker: true, separateIncidents: true, neededToRuleOut: ['connections', 'arrivals'] },
  'missed-wake': { blamesWorker: true, separateIncidents: true },
  'queue-unworked': { warnsOnlyWhenLong: true, failsWhileWaiting: true },
} satisfies Record<string, CauseKind>;

export type WaitCode = keyof typeof WAIT_CAUSES;
export const WAIT_CODES = Object.keys(WAIT_CAUSES) as WaitCode[];

export type FaultCode = (typeof HOLD_CODES | typeof SET_UP_CODES | typeof TRIGGER_CODES)[number];
/** `paused` is Doorbell's own pause of a worker, at a breakpoint. A paused queue is `gate-closed`. */
export type CauseCode = FaultCode | WaitCode | 'paused' | 'unknown';

const KINDS: Partial<Record<CauseCode, CauseKind>> = {
  ...WAIT_CAUSES,
  'row-locked': { separateIncidents: true },
  'table-locked': { separateIncidents: true },
  'prepared-transaction': { separateIncidents: true },
  unknown: { warnsOnlyWhenLong: true },
};
export const kindOfCause = (code: CauseCode): CauseKind => KINDS[code] ?? {};

const FAULT_CODES: readonly string[] = [...HOLD_CODES, ...SET_UP_CODES, ...TRIGGER_CODES];
export const isFaultCode = (code: string): code is FaultCode => FAULT_CODES.includes(code);

/** The causes that an `unknown` can name as still possible. */
export type PossibleCause =
  | 'stall'
  | Extract<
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
  /** `no-listener`: when new jobs stopped waking a worker. Waits that share it are one outage. */
  noWakeSince?: number;
  /**
   * What shows that a worker was away, where its listener was not seen: the owner column's values were `replaced`,
   * pickups `resumed` with nothing to prompt them, or an unidentified connection `ended`.
   */
  absenceShownBy?: 'replaced' | 'resumed' | 'ended';
  /** What prompted the pickup that ended it. */
  endedBy?: WaitEnd;
  /** How many jobs its workers were running meanwhile, and their peak at about that time. */
  running?: { count: number; most: number };
  /** How many later jobs of its queue were picked up at once while it waited. */
  overtakenBy?: number;
  /** When a job of its queue was last picked up before it. Null if none is known to have been. */
  lastPickupAt?: number | null;
  /**
   * A column such as task or tenant, and this job's value in it. Under `passed-over`, `taken` has the values of the jobs
   * that went first. Under `declined` and `unknown`, every job in the backlog had this value.
   */
  trait?: { name: string; value: string | null; taken: (string | null)[] };
  /** `poll-only`: the time between polls, where it shows. */
  pollMs?: number;
  /** `poll-only`: no NOTIFY is known for its jobs, so the application may be designed to poll. */
  mayBeByDesign?: boolean;
  /** `scheduled-silent`: why no hint was owed. */
  turnedReadyBy?: 'due' | 'retry' | 'insert';
  /** `one-claim-per-hint`, `declined`: the job that was taken, or ran, in its place. */
  otherJob?: string;
  /** `declined`: waiting jobs of its queue start this far apart. */
  spacingMs?: number;
  /** A job of its queue whose row has been marked as running for far longer than usual. */
  maybeAbandonedJobId?: string;
  gate?: { name: string; reason: string };
  /** `queue-unworked`: queues that were worked meanwhile. */
  workedQueues?: (string | null)[];
  /** `unknown`: nothing of its queue ran, or was picked up, while it waited. */
  queueStoodStill?: boolean;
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
  | 'nearby-jobs'
  | 'activity-grant'
  | 'watching'
  | 'tap'
  | 'heartbeat'
  | 'concurrency-limit'
  | 'renewed-lease';
