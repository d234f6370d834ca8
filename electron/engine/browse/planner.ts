import type { Profile } from '../../../shared/profiles/profile.ts';
import { quoteTable } from '../../../shared/quote.ts';
import { explain, planIn } from '../postgres/explain.ts';
import type { Read } from './cancellable.ts';
import { readyCondition } from './conditions.ts';
import type { Layout } from './layout.ts';

/** In the planner's units: about a quarter of a million rows read. */
const MAX_COST = 20_000;
/** One plain scan of a few million rows, which ends well within a statement's time. */
const MAX_SCAN_COST = 100_000;

/** What the server knows without reading the table. */
export async function estimateSize(
  read: Read,
  { profile, from }: Layout,
): Promise<{ rows: number; rowSecurity: boolean }> {
  const [plan, security] = await read(explain(`SELECT FROM ${from}`), {
    text: 'SELECT row_security_active($1::regclass) AS active',
    values: [quoteTable(profile.table)],
  });
  return { rows: planIn(plan)['Plan Rows'], rowSecurity: security?.[0]?.active === 't' };
}

export async function isCheap(read: Read, sql: string): Promise<boolean> {
  const [plan] = await read(explain(sql));
  return planIn(plan)['Total Cost'] <= MAX_COST;
}

/** Selects the ready rows at little cost: all of them if it can, or else those that a claim would. */
export async function cheapReadyCondition(read: Read, profile: Profile): Promise<string | null> {
  for (const condition of new Set([readyCondition(profile), `(${profile.claimable})`])) {
    if (await isCheap(read, `SELECT FROM ${quoteTable(profile.table)} j WHERE ${condition}`)) return condition;
  }
  return null;
}

/** Whether it yields at most this many rows, for no more than one scan of a table that is not huge. */
export async function yieldsFew(read: Read, sql: string, most: number): Promise<boolean> {
  const [explained] = await read(explain(sql));
  const plan = planIn(explained);
  return plan['Plan Rows'] <= most && plan['Total Cost'] <= MAX_SCAN_COST;
}
