import type { SessionState } from '../diagnosis/session-state.ts';
import type { Evidence, Fact } from '../evidence/evidence.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { WorkerSamples } from './worker-samples.ts';

/** Remembers enough of a session for a recording to begin at any moment, and to go on as the session does. */
export class RecordingSnapshot {
  seq = 0;
  readonly #latest = new Map<Fact['type'], Evidence>();
  readonly #samples = new WorkerSamples();

  get midSession(): boolean {
    return this.#latest.has('phase');
  }

  /** Call after the SessionState has folded the same evidence. */
  note(evidence: Evidence, { diagnosis }: SessionState): void {
    this.seq = evidence.seq;
    if (evidence.type === 'hint') return;
    this.#latest.set(evidence.type, evidence);
    if (evidence.type === 'backends') this.#samples.note(evidence, diagnosis.workers);
  }

  restate(ledger: Ledger, at: number): Evidence[] {
    const { seq } = this;
    const setUp = (['profile', 'marks'] as const).flatMap((type) => {
      const evidence = this.#latest.get(type);
      return evidence ? { ...evidence, seq, at } : [];
    });
    if (!this.midSession) return setUp;
    const samples = this.#samples.list;
    const survey = this.#latest.get('survey');
    return [
      ...setUp,
      // Today's rows must not be judged against an earlier moment's workers.
      ...samples.slice(0, -1),
      ...(survey ? [survey] : []),
      { type: 'ledger', snapshot: ledger.snapshot(), seq, at },
      ...ledger.hints.unanswered(),
      ...samples.slice(-1),
    ];
  }
}
