// Plain facts, in the order that Doorbell met them. `at` is Doorbell's clock; every other time is the server's.
// Both are milliseconds since 1970.
import type { MessageClass } from '../profiles/payload.ts';
import type { Profile } from '../profiles/profile.ts';
import type { Cause, Phase, RowState } from '../vocabulary.ts';
import type { BackendFact, WorkerMark } from './backend.ts';
import type { LedgerSnapshot } from './ledger-snapshot.ts';
import type { Survey } from './survey.ts';
import type { WireEvent } from './wire.ts';

/** What keeps hints from arriving. `proxy`: passive mode could not test it. */
export type Obstacle = 'pooler' | 'standby' | 'proxy';

export interface RowFact {
  id: string;
  state: RowState;
  /** The table's own status value. */
  status: string | null;
  preview: string | null;
  /** The row version's xmin. */
  version: number;
  createdAt: number | null;
  dueAt: number | null;
  pickedUpAt: number | null;
  finishedAt: number | null;
  leaseUntil: number | null;
  leaseExpired: boolean;
  /** An open transaction has locked the row. Its pid is null when no backend can be named. */
  holder: { pid: number | null } | null;
  /** The last transaction to lock or change the row was rolled back. */
  lockRolledBack: boolean;
  /** The first of the profile's gates that holds a ready row back. */
  gate?: { name: string; reason: string };
  /** The profile owes this row no hint. */
  unowed?: true;
  /** These are absent where the profile has no such field, or the row no value. */
  queue?: string;
  owner?: string;
  attempts?: number;
  /** The first line of its last error, with `?` for numbers, ids and quoted values. */
  error?: string;
  /** The values of the profile's traits, and its task. */
  traits?: Record<string, string | null>;
}

/**
 * How much an inspection reads. `narrow`: named and new rows. `quick`: those, the newest and the start of the head.
 * `full`: the whole head and a sweep. `recheck`: only rows that the ledger already holds.
 */
export type Scope = 'narrow' | 'quick' | 'full' | 'recheck';

/** What an inspection would have shown, had it been there. */
export interface Reach {
  /** Every ready row. */
  head: boolean;
  /** Every row, in any state, ranked above this key or creation time; null for all ranks. */
  newest?: { above: string | null };
  /** Every row of the table. Finished ones are given here by id alone. */
  table?: { finished: string[] };
}

export interface InspectionResult {
  serverTime: number;
  /** No transaction from this id upwards had finished. */
  nextTransaction: number;
  rowSecurity: boolean;
  mayUpdate: boolean;
  rows: RowFact[];
  /** Keys that were looked up and not found. */
  missing: string[];
  reach: Reach;
  /** Why rows may be hidden. */
  partial: string | null;
  /** The read cost so much that Doorbell backs off: a full one is due only this often. */
  restMs?: number;
}

/** What a recording without values keeps of a payload. */
export interface Withheld {
  length: number;
  carriesData?: true;
}

/** Why the queue is read in another way from here on. */
export interface ProfileChange {
  /** A clause, such as "the column run_at was added". */
  reason: string;
  /** A key may now be another job's, so the rows seen so far are dropped. */
  forgetsRows?: true;
}

export type Fact =
  | { type: 'profile'; profile: Profile; change?: ProfileChange }
  /** With `lost`, `code` is the SQLSTATE or socket error, or SILENT when the server stopped answering. */
  | { type: 'phase'; phase: Phase; reason?: string; obstacle?: Obstacle; code?: string }
  /** LISTEN has committed. A new `registration` number means a new connection. */
  | { type: 'registered'; registration: number; pid: number; channels: string[] }
  /** The listener answered a question that was asked just after evidence `askedAfter`, at `askedAt`. */
  | { type: 'heartbeat'; askedAfter: number; askedAt: number }
  /** `key` is the row id that the payload names, if the profile says that payloads are ids. */
  | {
      type: 'hint';
      channel: string;
      payload: string;
      pid: number;
      key: string | null;
      class?: MessageClass;
      withheld?: Withheld;
    }
  /** Only in a recording without values: keys that hints gave under an alias have turned out to be rows' ids. */
  | { type: 'keys-revealed'; keys: { alias: string; id: string }[] }
  /** Only at the start of a recording that began in mid-session. */
  | { type: 'ledger'; snapshot: LedgerSnapshot }
  | { type: 'fence-sent'; fence: number; registration: number; method: 'notify' | 'round-trip' }
  | { type: 'fence-heard'; fence: number }
  | { type: 'fence-failed'; fence: number; reason: string }
  | { type: 'inspection-started'; cause: Cause; scope: Scope }
  /** The first rows of the running inspection, sent ahead of the rest. */
  | { type: 'rows'; rows: RowFact[] }
  | ({ type: 'inspection-ended' } & InspectionResult)
  | { type: 'inspection-failed'; denied: boolean; reason: string }
  | { type: 'backends'; serverTime: number; seesAll: boolean; backends: BackendFact[] }
  | { type: 'backends-failed'; reason: string }
  | { type: 'wire'; events: WireEvent[] }
  | { type: 'marks'; marks: WorkerMark[] }
  | { type: 'survey'; survey: Survey };

export type Evidence = Fact & { seq: number; at: number };
export type EvidenceOf<Type extends Fact['type']> = Extract<Evidence, { type: Type }>;
