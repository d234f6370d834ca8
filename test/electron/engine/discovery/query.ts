import { onTestFinished } from 'vitest';
import { QueryConnection } from '../../../../electron/engine/postgres/query-connection.ts';
import { createDatabase } from '../../../support/database.ts';

export const IN_UTC = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = UTC', current_database()); END $$;
  SET timezone = UTC`;

export function queryOn({ target }) {
  const query = new QueryConnection(target, 'doorbell test');
  onTestFinished(() => query.disconnect());
  return query;
}

export async function databaseWith(setup) {
  const db = await createDatabase();
  await db.sql(setup);
  return { db, query: queryOn(db) };
}
