import type { Profile } from '../../../shared/profiles/profile.ts';
import { POSITION_CAP, type Position } from '../../../shared/why/job-lookup.ts';
import { firstInLine, oneLane } from '../inspection/lanes.ts';
import { keyOf, takeable } from '../inspection/row-columns.ts';
import { causeOf } from '../postgres/errors.ts';
import { explain, planIn } from '../postgres/explain.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

/** In the planner's units: reading some 100,000 rows before the first comes out, or five for each row counted. */
const DEAREST = { startup: 5_000, total: 5 * POSITION_CAP };

/** How many ready jobs a claim would take before this one. It is not worth reading a large table for. */
export async function findPosition(
  query: QueryConnection,
  profile: Profile,
  key: string,
  tooDear = isTooDear(query, profile),
): Promise<Position> {
  const head = firstInLine(profile, keyOf(profile), takeable(profile), POSITION_CAP);
  try {
    if (await tooDear) {
      return { uncounted: 'not counted: no index serves the claim order, and the table is too large to scan' };
    }
    const [line] = await query.rows(
      `WITH head AS MATERIALIZED (SELECT ARRAY(${head}) AS keys)
       SELECT cardinality(keys) AS size, array_position(keys, $1) AS place FROM head`,
      [key],
    );
    if (line?.place) return { ahead: Number(line.place) - 1, capped: false };
    if (Number(line?.size) === POSITION_CAP) return { ahead: POSITION_CAP, capped: true };
    return { uncounted: 'not found in the claim order; it may have just been taken' };
  } catch (error) {
    return { uncounted: `not counted: ${causeOf(error)}` };
  }
}

export async function isTooDear(query: QueryConnection, profile: Profile): Promise<boolean> {
  // Without the gates: the planner charges every row for subqueries that few rows reach.
  const [explained] = await query.read([explain(oneLane(profile, keyOf(profile), profile.claimable, POSITION_CAP))]);
  const plan = planIn(explained);
  return plan['Startup Cost'] > DEAREST.startup || plan['Total Cost'] > DEAREST.total;
}
