import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject } from 'vitest';
import type { Target } from '../../electron/engine/connect/target.ts';
import { addressFor } from './address.ts';
import { onTestFinished } from './current-test.ts';

export type Database = Awaited<ReturnType<typeof createDatabase>>;

const randomName = (prefix: string) => `${prefix}_${randomBytes(6).toString('hex')}`;

async function open(config: pg.ClientConfig) {
  const client = new pg.Client(config);
  client.on('error', () => {});
  await client.connect();
  return client;
}

async function runOnce(target: Target, text: string) {
  const client = await open(target);
  return (await client.query(text).finally(() => client.end())).rows;
}

let sharedAdmin: pg.Pool | undefined;

/** A login costs more than the statement, so the shared cluster's is kept. */
async function onSharedCluster(text: string) {
  sharedAdmin ??= new pg.Pool({ ...inject('sharedCluster'), max: 2, allowExitOnIdle: true }).on('error', () => {});
  return (await sharedAdmin.query(text)).rows;
}

async function dropDatabase(target: Target) {
  const prepared = await onSharedCluster(`SELECT gid FROM pg_prepared_xacts WHERE database = '${target.database}'`);
  for (const { gid } of prepared) await runOnce(target, `ROLLBACK PREPARED ${pg.escapeLiteral(gid)}`);
  await onSharedCluster(`DROP DATABASE IF EXISTS ${target.database} WITH (FORCE)`);
}

/** A fresh database for this test, on the shared cluster unless another is given. */
export async function createDatabase(cluster?: { target(database?: string): Target }) {
  const admin = cluster?.target() ?? inject('sharedCluster');
  const name = randomName('test');
  const target = { ...admin, database: name };
  const clients: pg.Client[] = [];
  let session: pg.Client | undefined;
  let lastStatement: Promise<unknown> = Promise.resolve();

  // Copying the template's files takes half the CPU time of logging each page, which is the default since 15.
  const create = `CREATE DATABASE ${name}${inject('serverVersion') >= 15 ? ' STRATEGY file_copy' : ''}`;
  await (cluster ? runOnce(admin, create) : onSharedCluster(create));
  onTestFinished(async () => {
    // end() would wait for ever on a connection that the test has black-holed.
    for (const client of clients) client.connection.stream.destroy();
    // A private cluster goes as a whole, and may be stopped by now.
    if (cluster) return;
    await dropDatabase(target);
  });

  async function connect(overrides: pg.ClientConfig = {}) {
    const client = await open({ ...target, ...overrides });
    clients.push(client);
    return client;
  }

  /** One session, opened again after a restart or a terminated backend. */
  async function liveSession() {
    session ??= (await connect()).once('error', () => {
      session = undefined;
    });
    return session;
  }

  /** The rows of the last statement. Calls run in turn, on one session. */
  function sql(text: string, values?: unknown[]): Promise<pg.QueryResultRow[]> {
    const rows = lastStatement.then(async () => {
      const results = await (await liveSession()).query(text, values);
      return [results].flat().at(-1)?.rows ?? [];
    });
    lastStatement = rows.catch(() => {});
    return rows;
  }

  /** A role that may log in. In `grants`, %ROLE% stands for its name. */
  async function createRole(grants = '') {
    const role = { user: randomName('role'), password: randomName('password') };
    await sql(`CREATE ROLE ${role.user} LOGIN PASSWORD '${role.password}'; ${grants.replaceAll('%ROLE%', role.user)}`);
    return { name: role.user, ...addressFor({ ...target, ...role }) };
  }

  return { name, ...addressFor(target), sql, connect, createRole };
}
