import type { FaultCode, WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';

export type Match = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
export type CauseRule = (facts: WaitFacts) => Match | null | undefined | false;

export function fault(facts: WaitFacts, codes: readonly FaultCode[]): Match | undefined {
  const found = facts.fault(codes);
  return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
}
