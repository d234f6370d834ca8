import type { BackendFact } from '../../../shared/evidence/backend.ts';
import type { Fact } from '../../../shared/evidence/evidence.ts';
import { toMs } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { reduceStatement } from './statement-kind.ts';

// A hidden row has no backend_type, so it is told from the server's own processes by having a role and a database.
const BACKENDS = `
  SELECT pid, application_name AS name, usename AS role, host(client_addr) AS address, datname AS database,
    datname = current_database() AS here, state, wait_event, query,
    date_part('epoch', backend_start) AS started, date_part('epoch', xact_start) AS transaction,
    date_part('epoch', query_start) AS statement, date_part('epoch', state_change) AS changed
  FROM pg_stat_activity
  WHERE coalesce(backend_type, 'client backend') = 'client backend' AND usename IS NOT NULL
    AND pid <> pg_backend_pid() AND application_name NOT LIKE 'doorbell %'
    AND (datname = current_database() OR (datname IS NOT NULL AND (query ~* 'listen' OR pid = ANY ($1::int[]))))
  ORDER BY pid`;
const CLOCK = `SELECT date_part('epoch', now()) AS time, pg_has_role('pg_read_all_stats', 'USAGE') AS sees_all`;

/** Everyone in this database, and listeners elsewhere: those whose last statement shows it, and the `known` pids. */
export async function sampleBackends(query: QueryConnection, table: string | null, known: number[]): Promise<Fact> {
  const [rows = [], [clock] = []] = await query.read([
    { text: BACKENDS, values: [known.map(String)] },
    { text: CLOCK },
  ]);
  return {
    type: 'backends',
    serverTime: toMs(clock?.time) as number,
    seesAll: clock?.sees_all === 't',
    backends: rows
      .map((row) => toBackend(row, table))
      .filter(({ here, kind, pid }) => here || kind === 'listen' || known.includes(pid)),
  };
}

function toBackend(row: TextRow, table: string | null): BackendFact {
  const hidden = row.started === null || row.state === 'disabled';
  return {
    pid: Number(row.pid),
    name: row.name ?? '',
    role: row.role ?? '',
    address: row.address ?? null,
    database: row.database ?? '',
    here: row.here === 't',
    startedAt: toMs(row.started),
    state: hidden ? null : (row.state ?? null),
    waitEvent: row.wait_event ?? null,
    transactionAt: toMs(row.transaction),
    statementAt: toMs(row.statement),
    stateAt: toMs(row.changed),
    ...(hidden ? { kind: 'hidden', channels: [], claimStyle: null } : reduceStatement(row.query ?? '', table)),
  };
}
