import type { FaultCode, PossibleCause, WaitCause } from '../waits/cause.ts';
import type { WaitFacts } from '../waits/facts.ts';
import { nameOf, serves, type WorkerListenPeriod } from '../waits/listeners.ts';

/** A cause is `inferred` unless its rule says otherwise. */
export type CauseMatch = Omit<WaitCause, 'basis'> & Partial<Pick<WaitCause, 'basis'>>;
export type CauseRule = (facts: WaitFacts) => CauseMatch | null | undefined | false;

export function fault(facts: WaitFacts, codes: readonly FaultCode[]): CauseMatch | undefined {
  const found = facts.fault(codes);
  return found && { code: found.code, basis: found.jobs ? found.basis : 'inferred' };
}

/** The evidence fits each of these. */
export const either = (...causes: PossibleCause[]): CauseMatch => ({ code: 'unknown', either: causes });

/** A worker is named only where it can be told from the workers of other queues. */
export function identifyWorker({ queue, table }: WaitFacts, candidates: readonly WorkerListenPeriod[]) {
  const own = candidates.find((period) => serves(period, queue));
  const first = own ?? (table.hasOneQueue || candidates.length === 1 ? candidates[0] : undefined);
  return first && nameOf(first);
}

export function awayUntil({ listenerAbsence }: WaitFacts, to: number | null): WaitCause['away'] {
  return { from: listenerAbsence.disconnected[0]?.lastSeenAt ?? null, to };
}
