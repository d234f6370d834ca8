import { discoverQueues } from '../../../../electron/engine/discovery/discover.ts';
import { openQueue } from '../../../../electron/engine/discovery/open-queue.ts';

export const [NOW, PAST, LATER] = ['now()', "now() - interval '10 minutes'", "now() + interval '1 day'"];
export const epoch = (time, unit = 1) => `floor(extract(epoch FROM ${time}) * ${unit})`;
export const UUID = 'gen_random_uuid()';

/**
 * Makes a shape's table in a schema of its own, and reads it as Doorbell does with no options.
 * Each of `rows` is a right state, and the SQL for the columns in which that row differs from `usual`.
 */
export async function readShape({ db, query }, schema, { table, columns, more = '', usual = {}, rows }) {
  const inserts = rows.map(([, own]) => {
    const values = Object.entries({ ...usual, ...own });
    if (values.length === 0) return `INSERT INTO ${table} DEFAULT VALUES`;
    return `INSERT INTO ${table} (${values.map(([name]) => `"${name}"`)}) VALUES (${values.map(([, sql]) => `${sql}`)})`;
  });
  const [before, after] = more.startsWith('CREATE TYPE') ? more.split(/;(.*)/s) : ['', more];
  await db.sql(`CREATE SCHEMA ${schema}; SET search_path = ${schema}; ${before};
    CREATE TABLE ${table} (${columns}); ${after ?? ''}; ${inserts.join(';')}`);
  const found = (await discoverQueues(query)).some(({ table, doubt }) => !doubt && table.startsWith(`${schema}.`));
  const { profile } = await openQueue(query, { table: `${schema}.${table}`, channels: [] });
  const read = await db.sql(
    `SELECT ${profile.state} AS state, (${profile.claimable}) IS TRUE AS claimable FROM ${table} j ORDER BY ctid`,
  );
  const disagree = read.filter(({ state, claimable }) => claimable !== (state === 'ready'));
  return { found, profile, states: read.map(({ state }) => state), disagree };
}
