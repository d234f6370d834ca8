import type { FaultCode, WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';

export type Found = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
export type Rule = (facts: WaitFacts) => Found | null | undefined | false;

export function fault(facts: WaitFacts, codes: readonly FaultCode[]): Found | undefined {
  const found = facts.fault(codes);
  return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
}
