import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import { resolveTarget } from '../../../../../electron/engine/connect/target.ts';
import { Connection } from '../../../../../electron/engine/postgres/connection.ts';
import { programIn, requirePostgres } from '../../../../../electron/tools/lab/binaries.ts';
import { Cluster } from '../../../../../electron/tools/lab/cluster.ts';
import { homeWith, writeFiles } from './home.ts';

const WHO = `SELECT concat_ws('|', current_user, current_database(), CASE WHEN inet_client_addr() IS NULL THEN 'socket' END,
  current_setting('app.mark', true)) AS who`;
const REFUSED = 'refused';
const ODD = String.raw`p@:/ '\é`;
const PASSWORDS = { ann: 'a1', bob: 'b2', 'o d@d': ODD, hash: 'a#b?c:d+e' };
let cluster: Cluster;
const socketFolder = () => join(cluster.folder, 'data');

beforeAll(async () => {
  cluster = await Cluster.create();
  const admin = await Connection.open(cluster.target(), 'test');
  for (const [role, password] of Object.entries(PASSWORDS)) {
    await admin.script(`CREATE ROLE "${role}" LOGIN PASSWORD $$${password}$$`);
  }
  for (const name of ['one', 'two', 'ann', 'a b+c/#é']) await admin.script(`CREATE DATABASE "${name}"`);
  await admin.script(`ALTER SYSTEM SET unix_socket_directories = '${socketFolder()}'`);
  await admin.close();
  await cluster.restart();
});
afterAll(() => cluster?.remove());

const SERVICES =
  '# note\n[other]\nnonsense\n[app]\n  dbname=two\ndbname=one\nuser=bob\npassword=b2\n[last]\nuser=ann\n';
const services = { '.pg_service.conf': SERVICES };
const noPassword = { PGPASSWORD: '' };

// PGHOST and PGPORT name this test's cluster, and no case empties either, so nothing reaches a default address.
// <home> serves as a socket folder where nothing listens.
const CASES: [string, string, Record<string, string>?, Record<string, string>?, number?][] = [
  ['postgres://bob:b2@<tcp>/two', 'bob|two'],
  ['postgresql://', 'ann|ann'],
  ['postgresql:///one', 'ann|one'],
  ['postgresql://:<port>/one', 'ann|one'],
  ['postgresql://127.0.0.1:/one?', 'ann|one'],
  ['postgresql://:@<tcp>/', 'ann|two', { PGDATABASE: 'two' }],
  ['postgresql://[127.0.0.1]:<port>/one', 'ann|one'],
  [`postgres://o%20d%40d:${encodeURIComponent(ODD)}@<tcp>/a%20b+c%2F%23%C3%A9`, 'o d@d|a b+c/#é'],
  ['postgres://hash:a#b?c:d+e@<tcp>/a%20b+c/#é', 'hash|a b+c/#é'],
  ['postgres://<tcp>/one?user=hash&password=a#b?c:d+e', 'hash|one'],
  [`postgres://<tcp>/one?user=o%20d@d&password=${encodeURIComponent(ODD)}`, 'o d@d|one'],
  ['postgres://ann:no@<tcp>/one?dbname=ann&dbname=two&user=bob&password=b2&', 'bob|two'],
  ['postgres://<socket%>/one', 'ann|one|socket'],
  ['postgres://<tcp>/one?host=<socket>', 'ann|one|socket'],
  ['postgres://<home%>:<port>,<tcp>/one?target_session_attrs=read-write', 'ann|one'],
  ['postgres://<tcp>/one?options=-c%20app.mark%3Dx&application_name=y&keepalives=1', 'ann|one|x'],
  ['postgres://<tcp>/one?target_session_attrs=standby', REFUSED],
  ['postgres://<tcp>/one?ssl=true', REFUSED],
  ['postgres://<tcp>/one?sslmode', REFUSED],
  ['postgres://<tcp>/one?sslmode=', REFUSED],
  ['postgres://<tcp>/one?colour=red', REFUSED],
  ['postgres://<tcp>/one#x', REFUSED],
  ['postgres://<tcp>/one%', REFUSED],
  ['postgres://<tcp>/one%00', REFUSED],
  ['postgres://[::1/one', REFUSED],
  ['one', 'ann|one'],
  ['a b+c/#é', 'ann|a b+c/#é'],
  ['host=127.0.0.1 port=<port> dbname=two user=bob password=b2', 'bob|two'],
  [" dbname = 'one'user\t=\nbob  password=b2 dbname=two ", 'bob|two'],
  [String.raw`user='o d@d' password='p@:/ \'\\é' dbname=a\ b+c/#é`, 'o d@d|a b+c/#é'],
  ["dbname=''", 'ann|ann', { PGDATABASE: 'two' }],
  ['host=<home>,<socket> dbname=one', 'ann|one|socket'],
  ['host=<home> hostaddr=127.0.0.1', 'ann|ann'],
  ["options='-c app.mark=y' connect_timeout=30 sslmode=allow gssencmode=disable", 'ann|ann|y'],
  ["password=''", REFUSED],
  ["dbname='one", REFUSED],
  ['dbname=one two', REFUSED],
  ['port=<port>,<port>', REFUSED],
  ['port=<port>x', REFUSED],
  ['host=<socket>,<socket> hostaddr=127.0.0.1', REFUSED],
  ['connect_timeout=soon', REFUSED],
  ['requiressl=1', REFUSED],
  ['channel_binding=require', REFUSED],
  [
    '',
    'bob|two|socket|z',
    { PGHOST: '<socket>', PGUSER: 'bob', PGPASSWORD: 'b2', PGDATABASE: 'two', PGOPTIONS: '-c app.mark=z' },
  ],
  ['', REFUSED, { PGSSLMODE: 'require' }],
  ['', REFUSED, { PGREQUIRESSL: '1' }],
  ['', REFUSED, { PGTARGETSESSIONATTRS: 'read-only' }],
  ['sslmode=disable', 'ann|ann', { PGSSLMODE: 'require' }],
  ['sslmode=require host=<socket>', 'ann|ann|socket'],
  ['service=app', 'bob|two', { PGDATABASE: 'one' }, services],
  ['postgres:///one?service=app', 'bob|one', { PGSERVICE: 'last' }, services],
  ['', 'bob|two', { PGSERVICE: 'app', PGSERVICEFILE: '<home>/mine' }, { mine: SERVICES.replaceAll('\n', '\r\n') }],
  ['service=app', 'bob|two', {}, { '.pg_service.conf': '[x]\n', 'etc/pg_service.conf': SERVICES }],
  ['service=app', 'ann|ann', {}, { '.pg_service.conf': '[app]\n', 'etc/pg_service.conf': SERVICES }],
  ['service=app', REFUSED, { PGSERVICEFILE: '<home>/none' }, { 'etc/pg_service.conf': SERVICES }],
  ['service=other', REFUSED, {}, services],
  ['service=ap', REFUSED, {}, services],
  ['service=app', REFUSED, {}, { '.pg_service.conf': '[app]\ndbname = one\n' }],
  ['one', 'ann|one', noPassword, { '.pgpass': '#*:*:*:*:no\n*:*:two:*:no\n127.0.0.1:<port>:one:ann:a1\r\n*:*:*:*:no' }],
  ['one', 'ann|one', noPassword, { '.pgpass': '*:*:*:*:a1:comment' }],
  ['one', 'ann|one', {}, { '.pgpass': '*:*:*:*:no' }],
  ["user='o d@d' dbname=one", 'o d@d|one', noPassword, { '.pgpass': String.raw`*:*:*:o d@d:p@\:/ '\\é` }],
  ['host=<home>,<socket>', 'ann|ann|socket', noPassword, { '.pgpass': '<home>:*:*:*:no\n<socket>:*:*:*:a1' }],
  ['passfile=<home>/mine', 'ann|ann', { ...noPassword, PGPASSFILE: '<home>/none' }, { mine: '*:*:*:*:a1' }],
  ['one', REFUSED, noPassword, { '.pgpass': String.raw`\*:*:*:*:a1` }],
  ['one', REFUSED, noPassword, { '.pgpass': '*:*:*:*:a1' }, 0o644],
];

/** Before PostgreSQL 15, libpq takes no notice of HOME. */
function filesAtHome({ HOME }) {
  if (inject('serverVersion') >= 15) return {};
  const services = join(HOME, '.pg_service.conf');
  return { PGPASSFILE: join(HOME, '.pgpass'), ...(existsSync(services) && { PGSERVICEFILE: services }) };
}

async function whoInPsql(connection, env) {
  const psql = programIn(requirePostgres(), 'psql');
  const args = ['-XAtw', '-c', WHO, '-d', connection];
  try {
    return (
      await promisify(execFile)(psql, args, { env: { ...filesAtHome(env), ...env, PGCLIENTENCODING: 'UTF8' } })
    ).stdout.trim();
  } catch (error) {
    if (error.code === 2) return REFUSED;
    throw error;
  }
}

async function whoInDoorbell(text, env) {
  let connection: Connection;
  try {
    connection = await Connection.open(resolveTarget(text, env), 'test');
  } catch (error) {
    if (error instanceof TypeError) throw error;
    return REFUSED;
  }
  const { rows } = await connection.query(WHO);
  await connection.close();
  return rows[0].who;
}

test.for(CASES)('%$: psql and Doorbell agree on %j: %s', async ([written, expected, variables, files = {}, mode]) => {
  const home = homeWith();
  const { port } = cluster.target();
  const places = { tcp: `127.0.0.1:${port}`, port, socket: socketFolder(), home: home.HOME };
  const fill = (text) =>
    text.replace(/<(\w+)(%?)>/g, (_, name, encode) => (encode ? encodeURIComponent(places[name]) : places[name]));
  const fillAll = (texts) => Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, fill(text)]));
  writeFiles(home.HOME, fillAll(files), mode);
  const env = fillAll({
    ...home,
    PGHOST: '127.0.0.1',
    PGPORT: '<port>',
    PGUSER: 'ann',
    PGPASSWORD: 'a1',
    ...variables,
  });

  expect({ psql: await whoInPsql(fill(written), env), doorbell: await whoInDoorbell(fill(written), env) }).toEqual({
    psql: expected,
    doorbell: expected,
  });
});
