import type pg from 'pg';

/**
 * A SQL_ASCII database holds bytes of any encoding, and cuts text by the byte. Asked for UTF-8, it fails a whole
 * statement over one byte that is none. So its bytes are taken as they are, and a bad one shows as U+FFFD.
 * Call this before the login, and what it returns after.
 */
export function watchEncoding(client: pg.Client): () => Promise<void> {
  let isRaw = false;
  client.connection.on('parameterStatus', ({ parameterName, parameterValue }) => {
    if (parameterName === 'server_encoding') isRaw = parameterValue === 'SQL_ASCII';
  });
  return async () => {
    // PgBouncer keeps this setting for each client, so it does not leak to others.
    if (isRaw) await client.query("SET client_encoding = 'SQL_ASCII'");
  };
}
