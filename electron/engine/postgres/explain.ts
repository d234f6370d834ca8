import type { TextRow } from './connection.ts';
import type { Statement } from './query-connection.ts';

export interface PlanNode {
  'Node Type': string;
  'Relation Name'?: string;
  'Index Name'?: string;
  'Index Cond'?: string;
  'Startup Cost': number;
  'Total Cost': number;
  'Plan Rows': number;
  Filter?: string;
  Plans?: PlanNode[];
}

/** Plans a query, and never runs it. */
export function explain(sql: string): Statement {
  return { text: `EXPLAIN (FORMAT JSON) ${sql}` };
}

/** The top of the plan, from the rows that `explain` gave. */
export function planIn(rows: readonly TextRow[] = []): PlanNode {
  return JSON.parse(rows[0]?.['QUERY PLAN'] as string)[0].Plan;
}
