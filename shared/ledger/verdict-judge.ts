import type { EvidenceOf } from '../evidence/evidence.ts';
import type { LedgerSnapshot } from '../evidence/ledger-snapshot.ts';
import type { Profile } from '../profiles/profile.ts';
import type { Basis } from '../vocabulary.ts';
import type { Gap, Inspection, InspectionToSeq, RowEntry, SeqToInspection, Verdict } from './entries.ts';
import type { HintLog } from './hint-log.ts';
import type { ReadyTransition } from './inspection-history.ts';
import type { ListenerLog } from './listener-log.ts';
import type { RowLog } from './row-log.ts';

// The words of each wake verdict. They speak only of what Doorbell's own listener heard.

const BEFORE_LISTEN: Verdict = {
  wake: 'before-listen',
  basis: 'observed',
  reason: 'It was already ready at the first inspection.',
};

const NAMED: Verdict = { wake: 'named', basis: 'observed', reason: 'A hint carried its id.' };

const IN_GAP: Verdict = {
  wake: 'in-gap',
  basis: 'inferred',
  reason:
    "It turned ready between two inspections that enclose a gap in Doorbell's listener. Hints are never replayed.",
};

const COVERED: Verdict = {
  wake: 'covered',
  basis: 'inferred',
  reason: 'A hint that names no row came at the right time. On a busy channel a silent job would look the same.',
};

function silentByDesign(change: 'insert' | 'retry' | 'due', basis: Basis): Verdict {
  const what = { insert: 'a new row', retry: 'a row that turns ready again', due: 'a row that comes due' }[change];
  return { wake: 'silent-by-design', basis, reason: `This queue promises no hint for ${what}.` };
}

function owedNoHint(why: string): Verdict {
  return { wake: 'silent-by-design', basis: 'observed', reason: `The queue owes this row no hint: ${why}.` };
}

function noHint(channels: readonly string[], basis: Basis): Verdict {
  const caveat = basis === 'observed' ? '' : ' A producer that rings in a separate transaction could still be late.';
  const reason = `The listener was up throughout, and no hint for it came on ${channels.join(' or ')} within 1 s and a fence.`;
  return { wake: 'no-hint', basis, reason: reason + caveat };
}

function noHintBeforeClaim(channels: readonly string[]): Verdict {
  const reason = `${noHint(channels, 'observed').reason} It was never seen ready, so it may have been inserted as already taken.`;
  return { wake: 'no-hint', basis: 'inferred', reason };
}

function unknown(reason: string): Verdict {
  return { wake: 'unknown', basis: 'unknown', reason };
}

/** A producer may ring just after its commit, in a transaction of its own. */
const GRACE_MS = 1_000;
/** How long a row's failed fence is tried again. */
const RETRY_FENCE_MS = 60_000;

type SentFence = Omit<EvidenceOf<'fence-sent'>, 'type'>;

interface ReadyRow {
  seq: number;
  at: number;
  isFirstInspection: boolean;
  named: boolean;
  noHintExpected: boolean;
  /** It may have been inserted as running or finished, as when a library runs a job inline. */
  mayBeInsertedAsTaken: boolean;
  transition: ReadyTransition;
  profile: Profile;
}

/** Gives each row that turns ready its wake verdict: at once where it can, and otherwise behind a fence. */
export class VerdictJudge {
  readonly #listener: ListenerLog;
  readonly #hints: HintLog;
  readonly #announce: (row: RowEntry, verdict: Verdict) => void;
  /** Oldest first. */
  readonly #awaitingFence = new Map<RowEntry, ReadyRow>();
  /** Unknown since their fence failed. A later fence, a late hint or a gap may yet explain them. */
  readonly #afterFailedFence = new Map<RowEntry, ReadyRow>();
  #fence: SentFence | null = null;
  #namelessHintSeq = 0;
  #namelessHintAt = Number.NEGATIVE_INFINITY;
  /** The profile may be wrong, so nothing that rests on it is `observed`. */
  isProfileUnproven = false;

  constructor(listener: ListenerLog, hints: HintLog, announce: (row: RowEntry, verdict: Verdict) => void) {
    this.#listener = listener;
    this.#hints = hints;
    this.#announce = announce;
  }

  /** When a fence would first settle a verdict. */
  get fenceDueAt(): number | null {
    const oldest = this.#awaitingFence.size > 0 ? this.#awaitingFence.values().next().value : undefined;
    if (oldest) return oldest.at + GRACE_MS;
    const unfenced = this.#afterFailedFence.size > 0 ? this.#afterFailedFence.values().next().value : undefined;
    // Each try doubles the wait: whatever failed the fence may be a server in trouble.
    return unfenced && this.#fence ? this.#fence.at + (this.#fence.at - unfenced.at) : null;
  }

  noteTurnedReady(row: RowEntry, ready: ReadyRow): void {
    if (row.awaitingVerdict) this.#setVerdict(row, unknown('It turned ready again before the fence.'));
    const verdict = this.#immediateVerdict(ready);
    if (verdict) this.#setVerdict(row, verdict);
    else {
      this.#afterFailedFence.delete(row);
      Object.assign(row, { verdict: null, awaitingVerdict: true });
      this.#awaitingFence.set(row, ready);
    }
  }

  /** A row is often visible before its hint has been read. Returns whether this hint was that row's. */
  creditLateHint(row: RowEntry): boolean {
    const wake = row.verdict?.wake;
    const revisable = row.fact.state === 'ready' && wake !== 'named' && wake !== 'before-listen';
    if (!row.awaitingVerdict && !revisable && !this.#afterFailedFence.has(row)) return false;
    this.#setVerdict(row, NAMED);
    return true;
  }

  /**
   * A hint names a row that is already taken and has not turned ready again. It may be that row's hint, come late.
   */
  noteHintForTakenRow(row: RowEntry): void {
    if (row.verdict?.wake === 'no-hint' && row.verdict.basis === 'inferred') this.#setVerdict(row, NAMED);
  }

  noteNamelessHint(seq: number, at: number): void {
    this.#namelessHintAt = at;
    this.#namelessHintSeq = seq;
    if (this.#awaitingFence.size + this.#afterFailedFence.size > 0)
      for (const [row] of this.#undecided) this.#setVerdict(row, COVERED);
  }

  fenceSent(fence: EvidenceOf<'fence-sent'>): void {
    this.#fence = fence;
  }

  fenceHeard(id: number): void {
    const fence = this.#fence;
    if (fence?.registration !== this.#listener.registration) return;
    if (fence.fence === id) this.#listener.noteCaughtUp(fence.seq, fence.at);
    for (const [row, ready] of this.#settledBy(id)) this.#setVerdict(row, this.#verdictAfterFence(ready, fence));
  }

  fenceFailed(id: number, reason: string): void {
    const verdict = unknown(`No hint was heard, but the fence that would prove it failed: ${reason}`);
    for (const [row, ready] of this.#settledBy(id)) {
      if (row.awaitingVerdict) this.#setVerdict(row, verdict);
      if ((this.#fence?.at ?? 0) - ready.at < RETRY_FENCE_MS) this.#afterFailedFence.set(row, ready);
      else this.#afterFailedFence.delete(row);
    }
  }

  /** `gap` is null when Doorbell stops. */
  listenerEnded(gap: Gap | null): void {
    const inGap = ({ seq }: ReadyRow) => gap !== null && gap.fromSeq < seq;
    const interrupted = unknown(
      `The listener ${gap ? 'was lost' : 'stopped'} before a fence could show that no hint came.`,
    );
    for (const [row, ready] of this.#afterFailedFence) if (inGap(ready)) this.#setVerdict(row, IN_GAP);
    for (const [row, ready] of this.#awaitingFence) this.#setVerdict(row, inGap(ready) ? IN_GAP : interrupted);
    this.#afterFailedFence.clear();
  }

  giveUp(reason: string): void {
    for (const [row] of this.#awaitingFence) this.#setVerdict(row, unknown(reason));
    this.#afterFailedFence.clear();
  }

  save(seqOf: InspectionToSeq): LedgerSnapshot['undecided'] {
    const list = (rows: Map<RowEntry, ReadyRow>) =>
      [...rows].map(([{ id }, { seq, at, noHintExpected, mayBeInsertedAsTaken, transition }]) => {
        return {
          id,
          seq,
          at,
          unowed: noHintExpected,
          mayNotHaveWaited: mayBeInsertedAsTaken,
          change: transition.change,
          changeInferred: transition.changeInferred,
          claimed: transition.claimedBeforeSeenReady,
          notReady: seqOf(transition.lastNotReadyIn),
          absent: seqOf(transition.lastAbsentIn),
        };
      });
    const namelessHint = this.#namelessHintSeq > 0 ? { seq: this.#namelessHintSeq, at: this.#namelessHintAt } : null;
    return {
      waiting: list(this.#awaitingFence),
      unfenced: list(this.#afterFailedFence),
      fence: this.#fence,
      namelessHint,
    };
  }

  restore(
    saved: LedgerSnapshot['undecided'],
    inspectionOf: SeqToInspection,
    rows: RowLog,
    profile: Profile | null,
  ): void {
    this.#fence = saved.fence;
    if (saved.namelessHint) this.noteNamelessHint(saved.namelessHint.seq, saved.namelessHint.at);
    for (const [list, into] of [
      [saved.waiting, this.#awaitingFence],
      [saved.unfenced, this.#afterFailedFence],
    ] as const) {
      for (const { id, unowed: noHintExpected, ...stored } of list) {
        const { seq, at, mayNotHaveWaited: mayBeInsertedAsTaken } = stored;
        const row = rows.get(id);
        if (!row || !profile) continue;
        const transition = {
          change: stored.change,
          changeInferred: stored.changeInferred,
          lastNotReadyIn: inspectionOf(stored.notReady),
          lastAbsentIn: inspectionOf(stored.absent),
          claimedBeforeSeenReady: stored.claimed,
        };
        row.awaitingVerdict = into === this.#awaitingFence;
        into.set(row, {
          seq,
          at,
          isFirstInspection: false,
          named: false,
          noHintExpected,
          mayBeInsertedAsTaken,
          transition,
          profile,
        });
      }
    }
  }

  #immediateVerdict({ isFirstInspection, named, noHintExpected, transition, profile }: ReadyRow): Verdict | null {
    if (isFirstInspection) return BEFORE_LISTEN;
    if (named) return NAMED;
    // `noHintExpected` is read from columns that a claim changes, so it is not trusted for a row first seen claimed.
    if ((noHintExpected && !transition.claimedBeforeSeenReady) || profile.promise.on.length === 0)
      return owedNoHint(profile.promise.otherwise ?? 'it promises none for such a job');
    if (!transition.lastNotReadyIn)
      return unknown('No earlier inspection could have shown it, so it may have been ready all along.');
    if (transition.change && !profile.promise.on.includes(transition.change)) {
      return silentByDesign(transition.change, transition.changeInferred ? 'inferred' : 'observed');
    }
    if (this.#listener.hadGapSince(transition.lastNotReadyIn.startedSeq)) return IN_GAP;
    if (this.#namelessHintSeq > transition.lastNotReadyIn.startedSeq) return COVERED;
    return this.#listener.hearingSinceSeq === null ? this.#notListeningVerdict() : null;
  }

  #verdictAfterFence(
    { noHintExpected, mayBeInsertedAsTaken, transition, profile }: ReadyRow,
    { method }: SentFence,
  ): Verdict {
    const { throttleMs } = profile.promise;
    if (throttleMs && this.#namelessHintAt + throttleMs >= (transition.lastNotReadyIn?.startedAt ?? 0)) {
      return { ...owedNoHint(`it rings at most once in ${throttleMs} ms, and had just rung`), basis: 'inferred' };
    }
    if (noHintExpected || mayBeInsertedAsTaken) {
      return unknown('No hint came, but a worker had taken it when it was first seen, and it may have been owed none.');
    }
    // A list of ready rows misses a job that is inserted and claimed at once. So an insert's hint may have come at any
    // time since the row was known not to exist.
    const from: Inspection | null =
      transition.change === 'insert' ? transition.lastAbsentIn : transition.lastNotReadyIn;
    if (!from || !transition.change || transition.changeInferred || this.#namelessHintSeq > from.startedSeq) {
      return unknown('No hint came, but it may be a retry, which owes none: an insert cannot be told from one here.');
    }
    const { hearingSinceSeq, expectedChannels } = this.#listener;
    if (hearingSinceSeq === null || hearingSinceSeq > from.startedSeq) return this.#notListeningVerdict();
    if (this.#hints.lastDroppedKeySeq > from.startedSeq) {
      return unknown('More hints came than could be looked up, and one of them may have named it.');
    }
    if (transition.claimedBeforeSeenReady) return noHintBeforeClaim(expectedChannels);
    return noHint(expectedChannels, profile.promise.sameTransaction && method === 'notify' ? 'observed' : 'inferred');
  }

  #notListeningVerdict(): Verdict {
    const { state, expectedChannels } = this.#listener;
    if (state.phase === 'polling') return unknown('Hints cannot reach Doorbell on this connection.');
    if (expectedChannels.length === 0) return unknown('Doorbell listens to no channel.');
    return unknown(`Doorbell was not listening to ${expectedChannels.join(' and ')} the whole time.`);
  }

  get #undecided(): [RowEntry, ReadyRow][] {
    return [...this.#afterFailedFence, ...this.#awaitingFence];
  }

  /** The rows whose grace had run out when this fence was sent. */
  #settledBy(id: number): [RowEntry, ReadyRow][] {
    const fence = this.#fence;
    if (fence?.fence !== id) return [];
    return this.#undecided.filter(([, { seq, at }]) => seq < fence.seq && at + GRACE_MS <= fence.at);
  }

  #setVerdict(row: RowEntry, found: Verdict): void {
    const verdict: Verdict =
      this.isProfileUnproven && found.basis === 'observed' ? { ...found, basis: 'inferred' } : found;
    this.#awaitingFence.delete(row);
    this.#afterFailedFence.delete(row);
    Object.assign(row, { verdict, awaitingVerdict: false });
    this.#announce(row, verdict);
  }
}
