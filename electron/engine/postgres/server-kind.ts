import type pg from 'pg';
import type { Wanted } from '../connect/attempts.ts';
import { Refusal } from '../connect/refusal.ts';

/** Made before the login, during which PostgreSQL 14 and later say what they are. Others have to be asked. */
export function watchServerKind(client: pg.Client): (wanted: Wanted) => Promise<void> {
  const reported = new Map<string, boolean>();
  client.connection.on('parameterStatus', ({ parameterName, parameterValue }) => {
    reported.set(parameterName, parameterValue === 'on');
  });
  const ask = async (condition: string) => (await client.query(`SELECT ${condition} AS yes`)).rows[0].yes === 't';

  async function kindOf(wanted: Wanted): Promise<Wanted> {
    const standby = reported.get('in_hot_standby');
    if (wanted === 'primary' || wanted === 'standby') {
      return (standby ?? (await ask('pg_catalog.pg_is_in_recovery()'))) ? 'standby' : 'primary';
    }
    const byDefault = reported.get('default_transaction_read_only');
    const readOnly =
      standby === undefined || byDefault === undefined
        ? await ask("pg_catalog.current_setting('transaction_read_only')::boolean")
        : standby || byDefault;
    return readOnly ? 'read-only' : 'read-write';
  }

  return async (wanted) => {
    const kind = wanted === 'any' ? wanted : await kindOf(wanted);
    if (kind === wanted) return;
    throw new Refusal(
      'SERVER_KIND',
      `the server is ${kind.startsWith('read') ? kind : `a ${kind}`}, but target_session_attrs is ${wanted}`,
      'name another host, or change target_session_attrs',
    );
  };
}
