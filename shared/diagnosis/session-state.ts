import type { Evidence } from '../evidence/evidence.ts';
import type { Change } from '../findings/finding.ts';
import { Ledger } from '../ledger/ledger.ts';
import { Diagnosis } from './diagnosis.ts';

/** All that follows from a stream of evidence: the ledger, and the diagnosis drawn from it. */
export class SessionState {
  readonly ledger = new Ledger();
  readonly diagnosis = new Diagnosis(this.ledger);
  /** The time of the first evidence. */
  beganAt: number | null = null;

  apply(evidence: Evidence): readonly Change[] {
    this.beganAt ??= evidence.at;
    const changes = this.ledger.apply(evidence);
    if (evidence.type === 'hint') return changes;
    const findings = this.diagnosis.apply(evidence);
    return findings.length > 0 ? [...changes, ...findings] : changes;
  }
}
