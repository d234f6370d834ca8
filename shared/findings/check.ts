import type { Basis } from '../vocabulary.ts';
import type { Situation } from './situation.ts';

export type Status = 'pass' | 'warn' | 'fail' | 'unknown';

export interface Outcome {
  status: Status;
  basis: Basis;
  /** One sentence. */
  summary: string;
  /** What was seen, one fact a line. */
  evidence: string[];
  /** Ready to copy: SQL where SQL is the cure. */
  remedy: string | null;
  jobs: string[];
  /** For doctor only: a risk, or not yet worth interrupting anyone. Other warnings and failures are live findings. */
  quiet?: boolean;
}

export interface Rule {
  code: string;
  /**
   * `snapshot`: one look can show it. `live`: only while watching. `tap`: only on a worker's own connections.
   * `risk`: the set-up allows it, and no more.
   */
  seen: 'snapshot' | 'live' | 'tap' | 'risk';
  /** Pure, and run every second: no I/O, no clock, and no more than one pass over the rows. */
  check(situation: Situation): Outcome;
}

export interface Check extends Omit<Outcome, 'quiet'> {
  code: string;
}

export function pass(summary: string, basis: Basis = 'observed'): Outcome {
  return { status: 'pass', basis, summary, evidence: [], remedy: null, jobs: [] };
}

/** The check could not run, or the evidence cannot decide. */
export function unknown(summary: string, remedy: string | null = null): Outcome {
  return { status: 'unknown', basis: 'unknown', summary, evidence: [], remedy, jobs: [] };
}
