import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { resolveTarget } from '../../../../electron/engine/connect/target.ts';
import { ConnectionStore } from '../../../../electron/engine/settings/connection-store.ts';
import { openRoute } from '../../../../electron/engine/settings/open-route.ts';
import { temporaryFolder } from '../../../support/cli.ts';

const VERSION_1 = readFileSync(new URL('version-1.json', import.meta.url), 'utf8');
const SHOP = 'postgres://app@db.invalid/shop';
const keychain = {
  encrypt: async (text) => Buffer.from(text).toString('base64'),
  decrypt: async (blob) => Buffer.from(blob, 'base64').toString(),
};

const draftOf = (more = {}) => ({
  name: 'shop',
  colour: 'grey',
  environment: 'local',
  route: { connection: SHOP },
  queue: { channels: [] },
  passive: false,
  workers: [],
  ...more,
});

function storeWith(contents?: string | Buffer, chain = keychain) {
  const store = new ConnectionStore({ DOORBELL_HOME: join(temporaryFolder(), 'doorbell') }, chain);
  if (contents !== undefined) {
    mkdirSync(dirname(store.path));
    writeFileSync(store.path, contents);
  }
  return store;
}

test("a test that names no folder still cannot reach the user's settings", () => {
  expect(new ConnectionStore({}, null).path).toContain('doorbell-settings-');
});

test.each([
  ['as written', VERSION_1],
  ['saved on Windows', `\uFEFF${VERSION_1.replaceAll('\n', '\r\n')}`],
])('a version 1 file opens, %s', async (_, text) => {
  const store = storeWith(text);
  const { encryptedPassword: _blob, passwordCommand, ...shown } = JSON.parse(VERSION_1).connections[0];
  expect(await store.list()).toEqual([{ ...shown, hasPassword: true, hasPasswordCommand: true }]);
  expect(await store.secretsOf(shown.id)).toEqual({ password: 'sesame', passwordCommand });
});

test('the file and its folder are private, and nothing else is left there', async () => {
  const store = storeWith();
  await store.save(draftOf());
  expect([store.path, dirname(store.path)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(readdirSync(dirname(store.path))).toEqual(['settings.json']);
});

test.each([
  ['cut short', VERSION_1.slice(0, 200), /not valid JSON/],
  ['empty', '', /not valid JSON/],
  ['with an unquoted secret', '{"password": sesame}', /not valid JSON/],
  ['in UTF-16', Buffer.from(`\uFEFF${VERSION_1}`, 'utf16le'), /not UTF-8/],
  ['newer', '{"version": 2, "connections": {}}', /newer release/],
  ['too large', VERSION_1.padEnd(1_000_001), /larger than 1 MB/],
  ['too deep', `{"version":1,"x":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, /nested more than 64/],
  ['with a wrong value', VERSION_1.replace('production', 'sesame'), /connections\[0\]\.environment/],
  ['with a name twice', '{"version":1,"connections":[{"name":"a","route":{}},{"name":"A","route":{}}]}', /same name/],
])('a file that is %s is reported and left untouched', async (_, contents, cause) => {
  const store = storeWith(contents);
  for (const use of [() => store.list(), () => store.save(draftOf()), () => store.remove('a')]) {
    const { message } = await use().catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).toContain(store.path);
    expect(message).not.toContain('sesame');
  }
  expect(readFileSync(store.path).equals(Buffer.from(contents))).toBe(true);
});

test('a save that would pass the limit is refused, so that the file stays readable', async () => {
  const store = storeWith(VERSION_1);
  await expect(store.save(draftOf({ name: 'big', workers: Array(200).fill('w'.repeat(9000)) }))).rejects.toThrow(
    '1 MB',
  );
  expect(await store.list()).toHaveLength(1);
});

test('fields added by hand survive a save, and cleared ones go', async () => {
  const entry = {
    name: 'shop',
    note: 1,
    route: { connection: SHOP, ssh: 'b', note: 2 },
    queue: { table: 't', note: 3 },
  };
  const store = storeWith(JSON.stringify({ version: 1, note: 0, connections: [entry] }));
  await store.save(draftOf({ id: (await store.find('SHOP')).id, name: 'renamed' }));
  const { note, connections } = JSON.parse(readFileSync(store.path, 'utf8'));
  expect([note, connections.length, connections[0].note]).toEqual([0, 1, 1]);
  expect(connections[0].route).toEqual({ connection: SHOP, note: 2 });
  expect(connections[0].queue).toEqual({ channels: [], note: 3 });
});

test('names are unique in any letter case', async () => {
  const store = storeWith();
  await store.save(draftOf({ name: 'Étage' }));
  await expect(store.save(draftOf({ name: ' e\u0301TAGE ' }))).rejects.toThrow('saved already');
});

test('the lock of a killed copy is taken over', async () => {
  const store = storeWith(VERSION_1);
  mkdirSync(`${store.path}.lock`);
  utimesSync(`${store.path}.lock`, 0, 0);
  await store.save(draftOf({ name: 'other' }));
  expect(await store.list()).toHaveLength(2);
});

test.each([
  { connection: 'postgres://app:sesame@db.invalid/shop' },
  { connection: `${SHOP}?password=sesame` },
  { connection: "host=db.invalid user=app password='sesame'" },
  { connection: SHOP, listenConnection: 'postgres://app:sesame@direct.invalid/shop' },
])('the password in %j is stored as ciphertext, or not at all', async (route) => {
  for (const chain of [keychain, { ...keychain, encrypt: async () => null }, null]) {
    const store = storeWith(undefined, chain);
    const saved = await store.save(draftOf({ route }));
    expect(readFileSync(store.path, 'utf8') + JSON.stringify(saved)).not.toContain('sesame');
    expect((await store.secretsOf(saved.id)).password).toBe(chain === keychain ? 'sesame' : undefined);
  }
});

test("a client key's passphrase is never stored", async () => {
  const store = storeWith(VERSION_1);
  await store.save(draftOf({ name: 'tls', route: { connection: `${SHOP}?sslpassword=sesame` } })).catch(() => {});
  expect(readFileSync(store.path, 'utf8')).not.toContain('sesame');
});

test.each(['postgres://app:sesame@db.invalid/shop', 'app:sesame@db.invalid/shop', "password='sesame"])(
  'a password typed into the file as %s is not listed',
  async (connection) => {
    const store = storeWith(JSON.stringify({ version: 1, connections: [{ name: 'a', route: { connection } }] }));
    expect(JSON.stringify(await store.list())).not.toContain('sesame');
  },
);

test.each([
  [{ connection: SHOP }, true],
  [{ connection: 'postgres://app@DB.invalid:5432/other' }, true],
  [{ connection: 'postgres://app@other.invalid/shop' }, false],
  [{ connection: 'postgres://app@db.invalid:5433/shop' }, false],
  [{ connection: 'postgres://admin@db.invalid/shop' }, false],
  [{ connection: 'postgres://app@db.invalid,other.invalid/shop' }, false],
  [{ connection: `${SHOP}?hostaddr=192.0.2.1` }, false],
  [{ connection: SHOP, listenConnection: 'postgres://app@other.invalid/shop' }, false],
  [{ connection: SHOP, ssh: 'bastion.invalid' }, false],
])('after a change to %j, secrets are kept: %s', async (route, kept) => {
  const store = storeWith();
  const { id } = await store.save(draftOf(), 'sesame', 'print-token');
  await store.save(draftOf({ id, route, passwordCommand: 'from-a-page' }));
  expect(await store.secretsOf(id)).toEqual(kept ? { password: 'sesame', passwordCommand: 'print-token' } : {});
});

test.each([
  [{ connection: 'host=DB.invalid user=other dbname=shop' }, 'Shop'],
  [{ connection: 'postgres://pool.invalid:6432/shop' }, 'Shop'],
  [{ connection: 'postgres://db.invalid/other' }, undefined],
  [{ connection: 'postgres://127.0.0.1/app', ssh: 'me@bastion.invalid' }, 'tunnelled'],
  [{ connection: 'postgres://localhost/app' }, undefined],
])('%j is the production connection %s', async (route, name) => {
  const store = storeWith(VERSION_1);
  const tunnelled = { connection: 'postgres://localhost/app', ssh: 'bastion.invalid' };
  await store.save(draftOf({ name: 'tunnelled', environment: 'production', route: tunnelled }));
  expect((await store.productionAt(route))?.name).toBe(name);
});

const handWritten = (route) =>
  storeWith(JSON.stringify({ version: 1, connections: [{ name: 'p', environment: 'production', route }] }));
const routeIn = (store) => JSON.parse(readFileSync(store.path, 'utf8')).connections[0].route;

test.each([
  { connection: `${SHOP}?sslpassword=k`, ssh: 'bastion.invalid' },
  { connection: SHOP, listenConnection: `${SHOP}?sslpassword=k` },
  { connection: SHOP, ssh: 'me:k@bastion.invalid' },
  { connection: `${SHOP}?password=a`, listenConnection: `${SHOP}?password=b` },
])('the unreadable route %j is neither opened nor overwritten, and still guards', async (route) => {
  const store = handWritten(route);
  const [saved] = await store.list();
  expect(() => openRoute(saved.route, { env: {}, trust: async () => false })).toThrow('cannot be read');
  await expect(store.secretsOf(saved.id)).rejects.toThrow('cannot be read');
  await expect(store.save({ ...saved, colour: 'red' })).rejects.toThrow('cannot be read');
  expect(routeIn(store)).toEqual(route);
  expect(await store.productionAt({ connection: SHOP })).toMatchObject({ name: 'p', inDoubt: false });
});

test('giving an unreadable address anew keeps the rest of the route', async () => {
  const store = handWritten({ connection: "password='k", ssh: 'bastion.invalid' });
  const [saved] = await store.list();
  await store.save({ ...saved, route: { ...saved.route, connection: SHOP } });
  expect(routeIn(store)).toEqual({ connection: SHOP, ssh: 'bastion.invalid' });
});

test.each(['service=p', 'host=db.invalid dbname=shop'])(
  '%s stays guarded in another environment',
  async (connection) => {
    const home = { DOORBELL_HOME: temporaryFolder(), HOME: temporaryFolder() };
    const PGSERVICEFILE = join(home.HOME, 'services');
    writeFileSync(PGSERVICEFILE, '[p]\nhost=db.invalid\ndbname=shop\n');
    const draft = draftOf({ environment: 'production', route: { connection } });
    const saved = await new ConnectionStore({ ...home, PGSERVICEFILE, PGPORT: '6000' }, null).save(draft);
    const later = new ConnectionStore(home, null);
    await later.save({ ...saved, colour: 'red' });
    expect(await later.productionAt({ connection: `${SHOP}?port=6000` })).toMatchObject({ inDoubt: false });
    expect(await later.productionAt({ connection: `${SHOP}?port=6001` })).toBeUndefined();
  },
);

test('a production connection that was never resolved may be any database', async () => {
  const store = handWritten({ connection: 'service=undefined-anywhere' });
  expect(await store.productionAt({ connection: SHOP })).toMatchObject({ name: 'p', inDoubt: true });
});

test.each([
  ['localhost', '::ffff:127.0.0.1', 'p'],
  ['localhost', '0:0:0:0:0:0:0:1', 'p'],
  ['localhost', '2130706433', 'p'],
  ['192.0.2.1', '::FFFF:c000:201', 'p'],
  ['2001:db8::1', '2001:0DB8:0::1', 'p'],
  ['192.0.2.1', '::ffff:192.0.2.2', undefined],
])('with production at %s, %s is the connection %s', async (saved, host, name) => {
  const store = handWritten({ connection: `host=${saved} dbname=shop` });
  expect((await store.productionAt({ connection: `host=${host} dbname=shop` }))?.name).toBe(name);
});

test('relative paths are saved as absolute ones', async () => {
  const connection = `${SHOP}?sslrootcert=ca.pem&sslcrl=x/crl&ssl=true&password=sesame`;
  const { route } = await storeWith().save(draftOf({ route: { connection, ssh: 'b', sshKey: 'id' } }));
  expect(route.sshKey).toBe(resolve('id'));
  expect(resolveTarget(route.connection, {})).toMatchObject({
    host: 'db.invalid',
    password: undefined,
    tls: { mode: 'require', rootCert: resolve('ca.pem'), crl: resolve('x/crl') },
  });
});

test('a name that holds a password is refused and not repeated', async () => {
  const { message } = await storeWith()
    .save(draftOf({ name: 'app:sesame@db/shop' }))
    .catch((error) => error);
  expect(message).toBe('The name looks like a connection string; choose a short name.');
});

test('a change of colour leaves a hand-written route as it is, and dropping its password does not', async () => {
  const route = { connection: 'postgres://app:sesame@db.invalid/shop?sslrootcert=ca.pem' };
  const store = handWritten(route);
  const saved = await store.save({ ...(await store.find('p')), colour: 'red' });
  expect(routeIn(store)).toEqual(route);
  await store.save(saved, null);
  expect(routeIn(store)).toEqual({ connection: `${SHOP}?sslrootcert=ca.pem` });
});
