import type { FaultCode, PossibleCause, WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { type Listening, nameOf, serves } from '../waits/listeners.ts';

/** A cause is `inferred` unless its rule says otherwise. */
export type Match = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
export type CauseRule = (facts: WaitFacts) => Match | null | undefined | false;

export function fault(facts: WaitFacts, codes: readonly FaultCode[]): Match | undefined {
  const found = facts.fault(codes);
  return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
}

/** The evidence fits each of these. */
export const either = (...causes: PossibleCause[]): Match => ({ code: 'unknown', either: causes });

/** A worker is named only where it can be told from the workers of other queues. */
export function named({ queue, table }: WaitFacts, candidates: readonly Listening[]) {
  const own = candidates.find((period) => serves(period, queue));
  const first = own ?? (table.hasOneQueue || candidates.length === 1 ? candidates[0] : undefined);
  return first && nameOf(first);
}

export function awayUntil({ absence }: WaitFacts, to: number | null): WaitCause['away'] {
  return { from: absence.left[0]?.lastSeenAt ?? null, to };
}
