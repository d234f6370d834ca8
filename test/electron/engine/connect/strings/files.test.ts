import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addressesOf } from '../../../../../electron/engine/connect/strings/addresses.ts';
import { resolveTarget } from '../../../../../electron/engine/connect/target.ts';
import { explainConnectFailure } from '../../../../../electron/engine/postgres/errors.ts';
import { homeWith } from './home.ts';

const passwordAt = (host, env) => resolveTarget('host=db user=ann', env).passwordFor({ host, port: 5432 });

test.each(['\r\n', '\r'])('files with a BOM, capitals and lines that end in %j read like clean ones', async (end) => {
  const env = homeWith({
    '.pg_service.conf': ['\uFEFF[app]', 'Host=db', 'port=6000', ''].join(end),
    '.pgpass': `\uFEFFdb:*:*:ann:secret${end}`,
  });
  expect(resolveTarget('service=app', env)).toMatchObject({ host: 'db', port: 6000 });
  expect(await passwordAt('db', env)).toBe('secret');
});

test.for([
  ['#'.repeat(1024 * 1024 + 1), 'larger than 1 MB'],
  [Buffer.from('[app]\n', 'utf16le'), 'not UTF-8'],
])('unusable file %$ is refused', async ([content, cause]) => {
  const env = homeWith({ '.pg_service.conf': content, '.pgpass': content });
  expect(() => resolveTarget('service=app', env)).toThrow(cause);
  await expect(passwordAt('db', env)).rejects.toThrow(cause);
});

test('a password file that others can read is not used, and the message says how to mend it', async () => {
  await expect(passwordAt('db', homeWith({ '.pgpass': '*:*:*:*:secret' }, 0o640))).rejects.toMatchObject({
    code: 'password',
    message: expect.stringContaining('chmod 600'),
  });
});

test.each([
  ['port="5432"', 'is in quotes'],
  ["dbname='app'", 'is in quotes'],
  ['port=5432 # staging', 'not a number'],
  ['sslmode=always', 'sslmode (or PGSSLMODE) is unknown'],
  ['connect_timeout=5s', 'not a whole number'],
  ['hostaddr=db', 'not an IP address'],
  ['gssencmode=require', 'does not support GSSAPI'],
  ['port = 5432', 'no spaces'],
])('%s in a service is refused with its file and line', (line, cause) => {
  const env = homeWith({ '.pg_service.conf': `[app]\nhost=db\n${line}\nuser=ann\n` });
  expect(() => resolveTarget('service=app', env)).toThrow(`line 3 of ${join(env.HOME, '.pg_service.conf')}`);
  expect(() => resolveTarget('service=app', env)).toThrow(cause);
});

test('a service is not blamed for the string, nor for a line that the string overrides', () => {
  const env = homeWith({ '.pg_service.conf': '[app]\nhost=db\nport="5432"\npassword="quoted"' });
  expect(resolveTarget('service=app port=6000', env)).toMatchObject({ port: 6000, password: '"quoted"' });
  expect(() => resolveTarget('service=app port=x', env)).toThrow(/^The port is not/);
});

test.each(['db:5432:ann:hunter2', 'db:"5432":*:ann:hunter2', ' db : 5432 : * : ann : hunter2'])(
  '%j in a password file is named by its line, unless another line serves',
  async (line) => {
    const env = homeWith({ '.pgpass': `# staging\n${line}\nother:*:*:*:secret` });
    const { message, code } = await passwordAt('db', env).catch((error) => error);
    expect(message).toContain(`line 2 of ${join(env.HOME, '.pgpass')}`);
    expect([code, message.includes('hunter2')]).toEqual(['password', false]);
    expect(await passwordAt('other', env)).toBe('secret');
  },
);

test('a rejected password is traced to the line that it came from', () => {
  const env = homeWith({
    '.pgpass': '\ndb:*:*:*:old\nother:*:*:*:old ',
    '.pg_service.conf': '[app]\nhost=db\npassword=old',
  });
  const said = (text) => explainConnectFailure({ code: '28P01' }, resolveTarget(text, env)).message;
  expect(said('host=db')).toMatch(/is on line 2 of .*\.pgpass\.$/);
  expect(said('host=other')).toMatch(/line 3 of .* and ends in a space/);
  expect(said('service=app')).toMatch(/is on line 3 of .*\.pg_service\.conf\.$/);
  expect(said('service=app password=typed')).toMatch(/its password\.$/);
});

test('localhost in the password file covers the default socket folder and no other', async () => {
  const env = homeWith({ '.pgpass': 'localhost:*:*:*:secret' });
  expect(await passwordAt('/var/run/postgresql', env)).toBe('secret');
  expect(await passwordAt('/srv/sockets', env)).toBeUndefined();
});

test('with no host, the folder that has the socket is used, or else localhost', () => {
  const { HOME } = homeWith({ 'b/.s.PGSQL.6000': '' });
  const folders = [join(HOME, 'a'), join(HOME, 'b')];
  expect(addressesOf({ port: '6000' }, folders)).toEqual([{ host: folders[1], port: 6000 }]);
  expect(addressesOf({ port: '6001' }, folders)).toEqual([{ host: 'localhost', port: 6001 }]);
});

test("libpq's default certificate files are used where they exist, unless others are named", () => {
  const env = homeWith({ '.postgresql/root.crt': '', '.postgresql/postgresql.crt': '' });
  const usual = (name) => join(env.HOME, '.postgresql', name);
  expect(resolveTarget('host=db', env).tls).toEqual({
    mode: 'prefer',
    rootCert: usual('root.crt'),
    cert: usual('postgresql.crt'),
  });
  expect(resolveTarget('host=db sslcertmode=disable', { ...env, PGSSLROOTCERT: '/ca' }).tls).toEqual({
    mode: 'prefer',
    rootCert: '/ca',
  });
});
