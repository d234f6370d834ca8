import type { Scope } from '../../../shared/evidence/evidence.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { Budget } from './budget.ts';

const STALLED_TIMES = 4;
const SHORTEST_STALL_MS = 50;

/**
 * A network that stalls in the middle of a read makes it look costly, and its budget would then rest for fifty times as
 * long. So a read that takes far longer than the one before it is paid for from a small budget of its own.
 */
export class Stalls {
  readonly #budget = new Budget(0.01, 2 * LIMITS.statementMs);
  readonly #lastMs = new Map<Scope, number>();

  /** What to charge for a read that took this long. */
  discount(scope: Scope, tookMs: number): number {
    const lastMs = this.#lastMs.get(scope) ?? tookMs;
    this.#lastMs.set(scope, tookMs);
    const isStall = tookMs > Math.max(SHORTEST_STALL_MS, STALLED_TIMES * lastMs);
    if (!isStall || this.#budget.freeAt > performance.now()) return tookMs;
    this.#budget.spend(tookMs - lastMs);
    return lastMs;
  }
}
