import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTunnel } from '../../../../../electron/engine/connect/ssh/tunnel.ts';
import { resolveTarget } from '../../../../../electron/engine/connect/target.ts';
import { Connection } from '../../../../../electron/engine/postgres/connection.ts';
import { freePort } from '../../../../../electron/tools/lab/server-process.ts';
import { createDatabase } from '../../../../support/database.ts';
import { relayTo } from '../../../../support/relay.ts';
import { ENQUEUE, JOBS, NO_RECONCILING, watching } from '../../../../support/session.ts';
import { sshAgent, sshd } from '../../../../support/sshd.ts';
import { createTlsCluster } from '../../../../support/tls.ts';

function tunnelTo({ destination, home }, { env = {}, answer = false, ...options } = {}) {
  const trust = vi.fn(async () => answer);
  const tunnel = openTunnel({ destination, env: { ...home.env, ...env }, trust, ...options });
  onTestFinished(() => tunnel.close());
  return { ...tunnel, trust };
}

const failure = (promise) => promise.then(() => 'no failure').catch((error) => `${error.name}: ${error.message}`);
const savedOnWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

async function echoAt(address) {
  const server = createServer((socket) => socket.on('error', () => {}).pipe(socket)).listen(address);
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { host: '127.0.0.1', port: server.address().port };
}

async function expectEcho(tunnel, address, bytes = 4) {
  const stream = await tunnel.dial(address ?? (await echoAt({ host: '127.0.0.1', port: 0 })));
  const sent = Buffer.alloc(bytes, 'doorbell');
  stream.end(sent);
  expect(Buffer.concat(await stream.toArray()).equals(sent)).toBe(true);
}

test('streams share one login, and carry more than a window of data, to a port or a Unix socket', async () => {
  const ssh = await sshd();
  const tunnel = tunnelTo(ssh);
  await echoAt(ssh.server.path('.s.PGSQL.5432'));
  await Promise.all([
    expectEcho(tunnel, undefined, 6e6),
    expectEcho(tunnel, { host: ssh.server.path(''), port: 5432 }),
  ]);
  expect(ssh.log().match(/Accepted publickey/g)).toHaveLength(1);
  expect(tunnel.trust).not.toHaveBeenCalled();
});

test('closing ends every stream, for good', async () => {
  const tunnel = tunnelTo(await sshd());
  const address = await echoAt({ host: '127.0.0.1', port: 0 });
  const stream = await tunnel.dial(address);
  await tunnel.close();
  expect(stream.destroyed).toBe(true);
  expect(await failure(tunnel.dial(address))).toMatch(/tunnel was closed/);
});

test('an idle tunnel lives on keepalives, and a silent one is replaced', async () => {
  const ssh = await sshd();
  const { relay } = await relayTo({ target: ssh });
  const tunnel = tunnelTo(ssh, { destination: `127.0.0.1:${relay.port}`, answer: true, silenceMs: 2_000 });
  const stream = await tunnel.dial(await echoAt({ host: '127.0.0.1', port: 0 }));
  await pause(3_000);
  expect(stream.destroyed).toBe(false);
  relay.blackHole();
  expect((await once(stream, 'error'))[0].message).toMatch(/tunnel through 127.0.0.1 dropped: no answer came/);
  expect(await failure(tunnel.connect())).toMatch(/^UserError: Could not log in .*no answer came/);
  relay.restore();
  await expectEcho(tunnel);
});

test.each(['refuse', 'blackHole'])('a session hears hints, and a tunnel under %s is a gap', async (fault) => {
  const [ssh, db] = await Promise.all([sshd(), createDatabase()]);
  await db.sql(JOBS);
  const { relay } = await relayTo({ target: ssh });
  const { dial } = tunnelTo(ssh, { destination: `127.0.0.1:${relay.port}`, answer: true, silenceMs: 3_000 });
  const queue = { payload: { kind: 'id' } };
  const watch = await watching({ target: { ...db.target, dial } }, { queue, intervals: NO_RECONCILING });
  await db.sql(ENQUEUE);
  await watch.row(1);
  expect(watch.ledger.totals).toEqual({ hints: 1, rows: 1, gaps: 0 });
  relay[fault]();
  await watch.phase('lost');
  await db.sql(ENQUEUE);
  relay.restore();
  expect(await watch.verdict(2)).toMatchObject({ wake: 'in-gap' });
  await watch.phase('listening');
  await db.sql(ENQUEUE);
  await watch.row(3);
  expect(watch.ledger.totals).toEqual({ hints: 2, rows: 3, gaps: 1 });
});

test('an unknown key asks once, with the fingerprint that ssh shows, and waits for a slow reader', async () => {
  const [ssh, db] = await Promise.all([sshd({ settings: 'LoginGraceTime 5' }), createDatabase()]);
  ssh.home.write('known_hosts', '# no line end');
  const trust = vi.fn(() => pause(11_000, true));
  const target = { ...db.target, dial: tunnelTo(ssh, { trust }).dial };
  for (const connection of await Promise.all([Connection.open(target, 'a'), Connection.open(target, 'b')])) {
    await connection.close();
  }
  const fingerprint = `${execFileSync('ssh-keygen', ['-lf', ssh.server.path('ed25519.pub')])}`.split(' ')[1];
  expect(trust.mock.calls).toEqual([[{ host: ssh.knownAs, keyType: 'ssh-ed25519', fingerprint }]]);
  expect(ssh.home.read('known_hosts')).toBe(`# no line end\n${ssh.knownAs} ${ssh.hostKeys.ed25519}\n`);
});

test('a declined key is not stored, not logged in to and not asked about again', async () => {
  const ssh = await sshd();
  rmSync(ssh.home.path('known_hosts'));
  const tunnel = tunnelTo(ssh);
  expect(await failure(tunnel.connect())).toMatch(/^UserError: .*was not accepted/);
  expect(await failure(tunnel.connect())).toMatch(/was not accepted/);
  expect(tunnel.trust).toHaveBeenCalledOnce();
  expect(existsSync(ssh.home.path('known_hosts'))).toBe(false);
  expect(ssh.log()).not.toContain('Accepted');
});

test('known_hosts decides, without asking, between known, changed and revoked', async () => {
  const ssh = await sshd({ hostKeyTypes: ['ed25519', 'rsa', 'ecdsa'] });
  const { knownAs: name, hostKeys: keys, home } = ssh;
  const other = home.keygen('other');
  for (const [text, outcome] of [
    [`${name} ${keys.rsa}`, /no failure/],
    [`elsewhere,${name} ${keys.ecdsa} comment`, /no failure/],
    [`[127.0.?.*]:${ssh.port} ${keys.ed25519}`, /no failure/],
    [`127.0.0.1 ${keys.ed25519}`, /no failure/],
    [`${name} ${other}\n${name} ${keys.ed25519}`, /no failure/],
    [`#\n${name} ${other}`, /^UserError: .*has changed to SHA256:.*known_hosts, line 2/],
    [`${name} ${keys.ed25519}\n@revoked * ${keys.ed25519}`, /^UserError: .*is revoked/],
  ]) {
    home.write('known_hosts', `${text}\n`);
    const tunnel = tunnelTo(ssh, { answer: true });
    expect(await failure(tunnel.connect()), text).toMatch(outcome);
    expect(tunnel.trust, text).not.toHaveBeenCalled();
  }
  for (const text of [`*,!${name},!127.0.0.1 ${keys.ed25519}`, `${name}? ${keys.ed25519}`, `127.0.0.1 ${other}`]) {
    home.write('known_hosts', `${text}\n`);
    expect(await failure(tunnelTo(ssh).connect()), text).toMatch(/is unknown/);
  }
});

test('hashed entries are read, and written so that ssh finds them', async () => {
  const ssh = await sshd();
  const file = ssh.home.path('known_hosts');
  execFileSync('ssh-keygen', ['-Hf', file], { stdio: 'ignore' });
  await expectEcho(tunnelTo(ssh));
  ssh.home.write('config', 'HostKeyAlias bastion\n');
  await tunnelTo(ssh, { answer: true }).connect();
  expect(ssh.home.read('known_hosts')).not.toContain('bastion');
  expect(`${execFileSync('ssh-keygen', ['-F', 'bastion', '-f', file])}`).toContain(ssh.hostKeys.ed25519);
});

test.each(['ed25519', 'rsa'])('a locked %s key needs the agent, which IdentitiesOnly narrows', async (type) => {
  const ssh = await sshd();
  const { home } = ssh;
  const keyFile = home.path('work');
  ssh.authorize(home.keygen('work', { type }));
  const env = { SSH_AUTH_SOCK: await sshAgent(keyFile) };
  execFileSync('ssh-keygen', ['-q', '-p', '-N', 'a passphrase', '-f', keyFile]);
  rmSync(`${keyFile}.pub`);
  expect(await failure(tunnelTo(ssh, { keyFile }).connect())).toContain(
    `passphrase; load it into your agent with: ssh-add ${keyFile}`,
  );
  await expectEcho(tunnelTo(ssh, { env }));
  home.write('config', `IdentitiesOnly yes\nIdentityAgent ${env.SSH_AUTH_SOCK}\n`);
  expect(await failure(tunnelTo(ssh).connect())).toMatch(/accepted no key \(1 found\)/);
  await expectEcho(tunnelTo(ssh, { keyFile }));
});

test('an alias goes through its jump host, with every file saved on Windows', async () => {
  const [jump, inner] = await Promise.all([sshd(), sshd()]);
  const { home } = jump;
  const files = {
    config: `Include conf.d/*\nHost jump\n  HostName 127.0.0.1\n  Port ${jump.port}\n`,
    'conf.d/staging': `Host staging\n  hostname=127.0.0.1\n  Port ${inner.port}\n  User ${inner.user}\n  ProxyJump jump
  IdentityFile "~/.ssh/my key"\n  HostKeyAlias inner\n  UserKnownHostsFile %d/.ssh/staging_hosts\n`,
    'my key': inner.home.read('id_ed25519'),
    staging_hosts: `inner ${inner.hostKeys.ed25519}\n`,
    known_hosts: home.read('known_hosts'),
  };
  for (const [name, text] of Object.entries(files)) home.write(name, savedOnWindows(text));
  await expectEcho(tunnelTo({ destination: 'staging', home }));
  expect([jump.log(), inner.log()]).toEqual([expect.stringContaining('Accepted'), expect.stringContaining('Accepted')]);
});

test('each failure names its cause', async () => {
  const [ssh, closed, twoStep] = await Promise.all([
    sshd(),
    sshd({ settings: 'AllowTcpForwarding no' }),
    sshd({ settings: 'PasswordAuthentication yes\nAuthenticationMethods publickey,password' }),
  ]);
  const nowhere = { host: '127.0.0.1', port: await freePort() };
  const dial = (server, options) => failure(tunnelTo(server, options).dial(nowhere));
  expect(await dial(ssh)).toMatch(/^UserError: .*could not reach 127.0.0.1 port \d+ \(Connection refused\)/);
  expect(await dial(closed)).toMatch(/does not allow forwarding/);
  expect(await dial(twoStep)).toMatch(/a second factor/);
  const SSH_AUTH_SOCK = await sshAgent(twoStep.home.path('id_ed25519'));
  rmSync(twoStep.home.path('id_ed25519'));
  expect(await dial(twoStep, { env: { SSH_AUTH_SOCK } })).toMatch(/a second factor/);
  expect(await dial(ssh, { destination: `127.0.0.1:${nowhere.port}` })).toMatch(/Nothing accepts SSH/);
  expect(await dial(ssh, { keyFile: '~/absent' })).toMatch(/absent does not exist/);
  expect(await dial(ssh, { keyFile: '~/.ssh/id_ed25519.pub' })).toMatch(/only the public half/);
  ssh.home.write('id_ed25519', '');
  expect(await dial(ssh)).toMatch(/not in a format/);
  rmSync(ssh.home.path('id_ed25519'));
  expect(await dial(ssh)).toMatch(/no key was found/);
  expect(await dial(ssh, { env: { SSH_AUTH_SOCK: ssh.home.path('gone') } })).toMatch(/no agent answers/);
  ssh.home.write('config', 'UserKnownHostsFile none\nStrictHostKeyChecking yes\n');
  expect(await dial(ssh, { answer: true })).toMatch(/StrictHostKeyChecking is on/);
});

test('TLS is verified inside the tunnel', async () => {
  const [ssh, { cluster, authority }] = await Promise.all([sshd(), createTlsCluster()]);
  onTestFinished(() => cluster.remove());
  const { port, user, password, database } = cluster.target();
  const text = `host=localhost port=${port} user=${user} dbname=${database} sslmode=verify-full sslrootcert=${authority.rootCert}`;
  const target = { ...resolveTarget(text, ssh.home.env), password, dial: tunnelTo(ssh).dial };
  const connection = await Connection.open(target, 'test');
  expect(connection.security).toEqual({ encrypted: true, verified: 'full' });
  expect((await connection.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).rows).toEqual([
    { ssl: 't' },
  ]);
  await connection.close();
});
