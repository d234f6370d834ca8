import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addressesOf } from '../../../../../electron/engine/connect/strings/addresses.ts';
import { resolveTarget } from '../../../../../electron/engine/connect/target.ts';
import { homeWith } from './home.ts';

const passwordAt = (host, env) => resolveTarget('host=db user=ann', env).passwordFor({ host, port: 5432 });

test('files saved on Windows read like clean ones', async () => {
  const env = homeWith({
    '.pg_service.conf': '\uFEFF[app]\r\nhost=db\r\nport=6000\r\n',
    '.pgpass': '\uFEFFdb:*:*:ann:secret\r\n',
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
