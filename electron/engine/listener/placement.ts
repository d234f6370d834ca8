import { UserError } from '../../../shared/user-error.ts';
import { describeTarget, type Target } from '../connect/target.ts';
import { Connection } from '../postgres/connection.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

const NAME = 'doorbell listener';
// A standby shares its primary's system identifier, but not its start time.
const IDENTITY = `SELECT current_database() AS database, date_part('epoch', pg_postmaster_start_time())::numeric(20, 3) AS started`;

/** Hints stay within one database of one server, so the listener has to be where the rows are read. */
export async function openListener(
  target: Target,
  own: Target | undefined,
  query: QueryConnection,
  signal: AbortSignal,
) {
  if (!own) return Connection.open(target.fallbacks?.length ? await beside(query, target) : target, NAME, signal);
  const connection = await Connection.open(own, NAME, signal);
  try {
    const [here] = (await connection.query(IDENTITY)).rows;
    // The query connection can fail alone, and that must not keep the listener away.
    const [there = here] = await query.rows(IDENTITY).catch(() => []);
    if (here?.database === there?.database && here?.started === there?.started) return connection;
    const differs =
      here?.database === there?.database
        ? 'on another server'
        : `the database "${here?.database}", not "${there?.database}"`;
    throw new UserError(
      `The listener's address ${describeTarget(own)} is ${differs}, and hints do not cross; point both addresses at the same database.`,
    );
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Of several hosts, the one that the query connection has chosen. */
async function beside(query: QueryConnection, target: Target): Promise<Target> {
  const address = await query.rows('SELECT').then(
    () => query.current?.address,
    () => undefined,
  );
  return address ? { ...target, hostaddr: undefined, ...address, fallbacks: [] } : target;
}
