import type { Basis } from '../vocabulary.ts';
import { POLICY } from '../waits/policy.ts';
import { PLAIN_WORDING, type Wording } from '../wording.ts';
import type { Situation } from './situation.ts';

export const PATIENCE_MS = POLICY.patienceMs;

export type Status = 'pass' | 'warn' | 'fail' | 'unknown';

export interface Words {
  /** One sentence. */
  summary: string;
  /** What was seen, one fact a line. */
  evidence: string[];
  /** Ready to copy: SQL where SQL is the cure. */
  remedy: string | null;
}

export interface Outcome extends Words {
  status: Status;
  basis: Basis;
  jobs: string[];
  /** For doctor only: a risk, or not yet worth interrupting anyone. Other warnings and failures are live findings. */
  quiet?: boolean;
}

/** A warning or a failure, as data. */
export interface Found<Facts> {
  status: 'warn' | 'fail';
  basis: Basis;
  jobs?: string[];
  /** For doctor only: a risk, or not yet worth interrupting anyone. Other warnings and failures are live findings. */
  quiet?: boolean;
  /** Plain JSON, since it crosses to the window. */
  facts: Facts;
}

/** The jobs of a finding. A window gets only the first of a long list. */
export interface JobList {
  jobs: readonly string[];
  jobCount: number;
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

export function defineRule<Facts>(
  rule: Omit<Rule, 'check'> & {
    check(situation: Situation): Outcome | Found<Facts>;
    describe(facts: Facts, wording: Wording, jobs: JobList): Words;
  },
): Rule {
  return {
    ...rule,
    check(situation) {
      const found = rule.check(situation);
      if (!('facts' in found)) return found;
      const { facts, jobs = [], ...rest } = found;
      return { ...rest, ...rule.describe(facts, PLAIN_WORDING, { jobs, jobCount: jobs.length }), jobs };
    },
  };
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
