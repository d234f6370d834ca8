import type pg from 'pg';
import type { Target } from '../../electron/engine/connect/target.ts';
import { type Address, addressFor } from '../support/address.ts';
import { connect } from './queue.ts';

/** Runs a measure in a database of its own, and drops that afterwards. */
export async function inScratchDatabase(
  server: Target,
  measure: (client: pg.Client, address: Address) => Promise<void>,
) {
  const admin = await connect(server);
  await admin.query('CREATE DATABASE scratch');
  const address = addressFor({ ...server, database: 'scratch' });
  const client = await connect(address.target);
  try {
    await measure(client, address);
  } finally {
    await client.end();
    await admin.query('DROP DATABASE scratch WITH (FORCE)');
    await admin.end();
  }
}
