import type { Profile } from '../../../shared/profiles/profile.ts';
import type { Statement } from '../postgres/query-connection.ts';
import { quoteTable } from '../postgres/quote.ts';

/**
 * Which of these xmax values belong to an open transaction that has touched the table. An xmax outlives its lock, and
 * may be a multixact's id, so it proves nothing alone. A prepared transaction has no pid.
 */
export function holdersStatement(profile: Profile, lockers: readonly string[]): Statement {
  return {
    text: `WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
      SELECT own.transactionid AS locker, own.pid FROM locks own
      WHERE own.locktype = 'transactionid' AND own.mode = 'ExclusiveLock' AND own.transactionid = ANY ($1::xid[])
        AND EXISTS (SELECT FROM locks touch
          WHERE touch.virtualtransaction = own.virtualtransaction AND touch.mode IN ('RowShareLock', 'RowExclusiveLock')
            AND touch.database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND touch.relation IN (SELECT $2::regclass UNION SELECT relid FROM pg_partition_tree($2::regclass)))`,
    values: [lockers, quoteTable(profile.table)],
  };
}
