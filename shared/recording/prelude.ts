import type { Evidence, EvidenceOf, Fact } from '../evidence/evidence.ts';
import type { Ledger } from '../ledger/ledger.ts';

const RESTATED = ['profile', 'marks', 'registered', 'phase', 'backends', 'survey'] as const;

/** Remembers enough of a session for a recording to begin at any moment. */
export class Prelude {
  seq = 0;
  readonly #latest = new Map<Fact['type'], Evidence>();
  #running: EvidenceOf<'inspection-started'> | null = null;
  #ended: EvidenceOf<'inspection-ended'> | null = null;

  get midSession(): boolean {
    return this.#latest.has('registered') || this.#ended !== null;
  }

  note(evidence: Evidence): void {
    this.seq = evidence.seq;
    if (evidence.type === 'hint') return;
    this.#latest.set(evidence.type, evidence);
    if (evidence.type === 'inspection-started') this.#running = evidence;
    if (evidence.type === 'inspection-ended') this.#ended = evidence;
    if (evidence.type === 'inspection-ended' || evidence.type === 'inspection-failed') this.#running = null;
  }

  /** It claims no reach, and listening only from now, so that no hint from before is taken for one that never came. */
  restate(ledger: Ledger, at: number): Evidence[] {
    const { seq } = this;
    const told: Evidence[] = RESTATED.flatMap((type) => {
      const evidence = this.#latest.get(type);
      if (!evidence || (type === 'registered' && ledger.listener.pid === null)) return [];
      return type === 'backends' || type === 'survey' ? evidence : { ...evidence, seq, at };
    });
    if (this.#ended) {
      const serverTime = this.#ended.serverTime + (at - this.#ended.at);
      const rows = ledger.rows.list.map(({ fact }) => fact);
      const partial = 'these are the rows that the ledger held when the recording began';
      told.push(
        { type: 'inspection-started', cause: 'initial', scope: 'full', seq: 0, at },
        { ...this.#ended, serverTime, rows, missing: [], reach: { head: false }, partial, seq, at },
      );
    }
    return this.#running ? [...told, this.#running] : told;
  }
}
