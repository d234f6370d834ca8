// What the ledger holds. Entries change in place; their fields are replaced, never edited, so a shallow copy is a snapshot.
import type { Obstacle, RedactedPayload, RowFact, Scope } from '../evidence/evidence.ts';
import type { MessageClass } from '../profiles/payload.ts';
import type {
  Basis,
  HintOutcome,
  InspectionCause,
  InspectionDisposition,
  Next,
  Phase,
  RowState,
  Wake,
} from '../vocabulary.ts';

interface Entry {
  /** Unique among hints, rows and gaps, and rising in the order that they entered the ledger. */
  readonly entryNumber: number;
}

export interface Inspection {
  readonly cause: InspectionCause;
  readonly scope: Scope;
  readonly startedSeq: number;
  readonly startedAt: number;
  /** How it ended, named as in `--json`. Null while it runs. */
  disposition: InspectionDisposition | null;
  /** Why it is partial, denied or failed. */
  reason: string | null;
  /** The time until the next full inspection, if this one cost so much that they are now rare. */
  restMs?: number;
}

/** A snapshot lists each inspection once, and refers to it by number. Null stays null. */
export type InspectionToSeq = <Held extends Inspection | null>(inspection: Held) => number | (Held & null);
export type SeqToInspection = <Seq extends number | null>(startedSeq: Seq) => Inspection | (Seq & null);

export interface HintEntry extends Entry {
  readonly type: 'hint';
  readonly seq: number;
  readonly at: number;
  readonly channel: string;
  readonly payload: string;
  /** In a recording without values: what is known of the payload. */
  readonly redactedPayload?: RedactedPayload;
  readonly pid: number;
  /** The row id that it names. */
  readonly key: string | null;
  /** Set for a notification that announces no work, such as a library's status report. */
  readonly class?: MessageClass;
  readonly phase: Phase;
  outcome: HintOutcome;
  /** The inspection that gave the outcome. */
  inspection: Inspection | null;
  /** For a hint that names no row: the rows that turned up while it was answered. Hints share this set. */
  rows: ReadonlySet<string> | null;
}

export interface Verdict {
  /** Whether Doorbell heard a hint for the job. It says nothing of any worker. */
  readonly wake: Wake;
  readonly basis: Basis;
  readonly reason: string;
}

export interface Decision {
  readonly next: Next;
  readonly reason: string;
  /** The due time of a job that is not due. `reasonOf` adds it to the reason. */
  readonly until?: number;
}

/** When Doorbell saw each step of a job's latest attempt, on its own clock. Null for what it did not see. */
export interface ObservedTimes {
  /** The last inspection that would have shown it ready, and did not. */
  readonly notReadyAt: number | null;
  /** Null too for a job that a worker took before any inspection saw it ready. */
  readonly readyAt: number | null;
  readonly change: 'insert' | 'retry' | 'due' | null;
  /** The hint that named it. One that names no row may be any job's, so `covered` has no time. */
  readonly hintAt: number | null;
  readonly takenAt: number | null;
  readonly endedAt: number | null;
}

export interface RowEntry extends Entry {
  readonly id: string;
  readonly foundAt: number;
  /** What prompted the inspection that first read it. */
  readonly foundBy: InspectionCause;
  /** The listener's phase when the row was found or last turned ready. */
  phase: Phase;
  fact: RowFact;
  /** The last inspection that read the row. */
  inspection: Inspection;
  /** While ready: since when, on Doorbell's clock. `atLeast` when it may have been ready for longer. */
  waiting: { readonly since: number; readonly atLeast: boolean } | null;
  /** About the last time that it turned ready, even unseen. Null if it never did, or while `awaitingVerdict`. */
  verdict: Verdict | null;
  awaitingVerdict: boolean;
  decision: Decision;
  observedTimes: ObservedTimes;
}

export interface Gap extends Entry {
  /** The last proof that the old registration had missed nothing. */
  readonly from: number;
  readonly fromSeq: number;
  /** The commit of the new one; null while the gap is open. */
  to: number | null;
  toSeq: number | null;
  readonly code: string | null;
  readonly reason: string;
}

export interface ListenerState {
  readonly phase: Phase;
  readonly reason: string | null;
  readonly obstacle: Obstacle | null;
  readonly pid: number | null;
  readonly channels: readonly string[];
  readonly firstRegisteredAt: number | null;
  readonly registeredAt: number | null;
  /** The last heartbeat or hint that showed the connection to be alive. */
  readonly provenAt: number | null;
}

export interface Totals {
  hints: number;
  rows: number;
  gaps: number;
}

/** What one piece of evidence changed. A hint's change is its entry. */
export type LedgerChange =
  | HintEntry
  | { type: 'phase'; at: number; phase: Phase; reason: string | null }
  | { type: 'profile'; at: number; reason: string }
  | { type: 'gap'; at: number; from: number; to: number | null; reason: string }
  | {
      type: 'inspection';
      at: number;
      cause: InspectionCause;
      disposition: InspectionDisposition;
      reason: string | null;
    }
  | { type: 'row'; at: number; id: string; state: RowState; status: string | null; foundBy: InspectionCause }
  | ({ type: 'verdict'; at: number; id: string } & Verdict)
  | ({ type: 'decision'; at: number; id: string } & Decision);
