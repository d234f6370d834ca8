import type { Casebook } from '../casebook.ts';
import type { Evidence, EvidenceOf, Fact } from '../evidence/evidence.ts';
import type { RowEntry } from '../ledger/entries.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { TellingSamples } from './telling-samples.ts';

const PARTIAL = 'these are the rows that the ledger held when the recording began';

/** Remembers enough of a session for a recording to begin at any moment, and accuse no worker of what it missed. */
export class Prelude {
  seq = 0;
  readonly #latest = new Map<Fact['type'], Evidence>();
  readonly #samples = new TellingSamples();
  #running: EvidenceOf<'inspection-started'> | null = null;
  #ended: EvidenceOf<'inspection-ended'> | null = null;

  get midSession(): boolean {
    return this.#latest.has('registered') || this.#ended !== null;
  }

  /** Call after the casebook has folded the same evidence. */
  note(evidence: Evidence, { diagnosis }: Casebook): void {
    this.seq = evidence.seq;
    if (evidence.type === 'hint') return;
    this.#latest.set(evidence.type, evidence);
    if (evidence.type === 'backends') this.#samples.note(evidence, diagnosis.workers);
    if (evidence.type === 'inspection-started') this.#running = evidence;
    if (evidence.type === 'inspection-ended') this.#ended = evidence;
    if (evidence.type === 'inspection-ended' || evidence.type === 'inspection-failed') this.#running = null;
  }

  /** It claims no reach, and listening only from now, so that no hint from before is taken for one that never came. */
  restate(ledger: Ledger, at: number): Evidence[] {
    const asOfNow = (type: Fact['type']) => {
      const evidence = this.#latest.get(type);
      return evidence ? [{ ...evidence, seq: this.seq, at }] : [];
    };
    return [
      ...asOfNow('profile'),
      ...asOfNow('marks'),
      ...this.#samples.list,
      ...(ledger.listener.pid === null ? [] : asOfNow('registered')),
      ...asOfNow('phase'),
      this.#latest.get('survey'),
      ...this.#firstLook(ledger.rows.list, at),
      this.#running,
    ].flatMap((evidence) => evidence ?? []);
  }

  #firstLook(held: readonly RowEntry[], at: number): Evidence[] {
    if (!this.#ended) return [];
    const { seq } = this;
    const serverTime = this.#ended.serverTime + (at - this.#ended.at);
    const rows = held.map(({ fact }) => fact);
    return [
      { type: 'inspection-started', cause: 'initial', scope: 'full', seq: 0, at },
      ...lastPickup(held, seq),
      { ...this.#ended, serverTime, rows, missing: [], reach: { head: false }, partial: PARTIAL, seq, at },
    ];
  }
}

/** Where the table keeps no time for it, only Doorbell's sight of a pickup shows that a worker has looked. */
function lastPickup(rows: readonly RowEntry[], seq: number): Evidence[] {
  const takenAt = ({ story }: RowEntry) => story.takenAt ?? 0;
  const [last] = rows.filter(takenAt).sort((a, b) => takenAt(b) - takenAt(a));
  if (!last) return [];
  const { fact, story, foundAt } = last;
  if (fact.pickedUpAt !== null || fact.finishedAt !== null || fact.state === 'ready') return [];
  return [
    { type: 'rows', rows: [{ ...fact, state: 'ready', status: null }], seq, at: story.readyAt ?? foundAt },
    { type: 'rows', rows: [fact], seq, at: takenAt(last) },
  ];
}
