// Sets a fleet going on a real server: its database, its roles and its processes.
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { Logger, runMigrations } from 'graphile-worker';
import pg from 'pg';
import { PgBoss } from 'pg-boss';
import type { Target } from '../../../electron/engine/connect/target.ts';
import { addressFor } from '../../support/address.ts';
import { pgbouncer } from '../../support/pgbouncer.ts';
import type { Fleet, FleetEvent } from '../fleet.ts';
import { schemaOf } from '../table.ts';
import type { Part } from './process.ts';

/** Takes what must be undone when the fleet has ended. */
export type AtEnd = (undo: () => unknown) => void;

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

async function sql(target: Target, ...statements: string[]) {
  const client = new pg.Client(target);
  await client.connect();
  try {
    for (const statement of statements) await client.query(statement);
  } finally {
    await client.end();
  }
}

async function install({ library, table, jobs }: Fleet, app: Target) {
  const connectionString = addressFor(app).url;
  if (library === 'graphile-worker') {
    await runMigrations({ connectionString, logger: new Logger(() => () => {}) });
  } else if (library === 'pg-boss') {
    const boss = await new PgBoss({ connectionString, schedule: false, supervise: false }).start();
    for (const queue of new Set(jobs.map(({ queue }) => queue))) await boss.createQueue(queue, { notify: true });
    await boss.stop({ graceful: false });
  } else {
    await sql(app, schemaOf(table));
  }
}

/** Gives the targets of the application and of Doorbell. */
export async function createFleetDatabase(admin: Target, fleet: Fleet, atEnd: AtEnd) {
  const database = `fleet_${randomBytes(6).toString('hex')}`;
  const password = randomBytes(12).toString('hex');
  const [app, reader] = ['app', 'reader'].map((role) => ({
    ...admin,
    database,
    user: `${database}_${role}`,
    password,
  }));
  // Graphile Worker's tables have row-level security, which hides every row from a role that does not own them.
  const rights = `${fleet.library ? 'BYPASSRLS' : ''} ${fleet.role === 'monitor' ? 'IN ROLE pg_read_all_stats' : ''}`;
  await sql(
    admin,
    `CREATE ROLE ${app.user} LOGIN PASSWORD '${password}'; CREATE ROLE ${reader.user} LOGIN PASSWORD '${password}' ${rights}`,
    `CREATE DATABASE ${database} OWNER ${app.user}`,
  );
  atEnd(() => sql(admin, `DROP DATABASE ${database} WITH (FORCE)`, `DROP ROLE ${app.user}, ${reader.user}`));
  // PostgreSQL 13 has no pg_read_all_data.
  const grants = ['USAGE ON SCHEMAS', 'SELECT ON TABLES', 'SELECT ON SEQUENCES'];
  await sql(app, ...grants.map((grant) => `ALTER DEFAULT PRIVILEGES GRANT ${grant} TO ${reader.user}`));
  await install(fleet, app);
  return { app, doorbell: fleet.role === 'worker' ? app : reader };
}

/** Resolves at the fleet's time 0. `log` then grows as it runs, and `failed` rejects if a process does. */
export async function startProcesses(fleet: Fleet, direct: Target, atEnd: AtEnd) {
  // Bundled, since a fleet has dozens of processes and each would otherwise compile its own TypeScript.
  const outfile = pathOf(`../../../node_modules/.cache/${direct.database}.mjs`);
  const entryPoints = [pathOf(fleet.library ? 'library.ts' : 'hand-made.ts')];
  await build({ entryPoints, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  atEnd(() => rm(outfile));
  const queries = fleet.pooled ? (await pgbouncer({ target: direct }, 'transaction', atEnd)).target : direct;
  const log: FleetEvent[] = [];
  const children = [null, ...fleet.workers.keys()].map((worker) => {
    const child = fork(outfile, [fleet.library ?? ''], { execArgv: [], stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
    const closed = once(child, 'close');
    atEnd(() => (child.kill('SIGKILL') ? closed : undefined));
    createInterface({ input: child.stdout as NodeJS.ReadableStream }).on('line', (line) => log.push(JSON.parse(line)));
    return { worker, child, closed };
  });
  const failed = new Promise<never>((_, reject) => {
    for (const { worker, closed } of children)
      closed.then(
        ([code]) => code && reject(new Error(`${worker === null ? 'The application' : `Worker ${worker}`} failed.`)),
      );
  });
  await Promise.race([failed, Promise.all(children.map(({ child }) => once(child, 'message')))]);
  const origin = Date.now();
  for (const { worker, child } of children) child.send({ fleet, worker, direct, queries, origin } satisfies Part);
  return { log, origin, failed };
}
