import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { freePort } from '../../electron/tools/lab/server-process.ts';
import { onTestFinished } from './current-test.ts';
import { findSshd } from './programs.ts';
import { until } from './until.ts';

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'doorbell-ssh-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

async function runUntilTestEnds(program: string, args: string[], isUp: (log: string) => boolean) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  await until(() => isUp(log) || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error(`${program} did not start:\n${log}`);
  return () => log;
}

/** A home folder of its own, with helpers that work in its .ssh. */
export function sshHome() {
  const home = scratchFolder();
  const path = (name: string) => join(home, '.ssh', name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  mkdirSync(path(''));
  return {
    env: { HOME: home },
    path,
    read,
    write(name: string, text: string) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), text, { mode: 0o600 });
    },
    /** Gives the public key, as "type base64". */
    keygen(name: string, { type = 'ed25519', passphrase = '' } = {}) {
      const size = type === 'rsa' ? ['-b', '2048'] : [];
      execFileSync('ssh-keygen', ['-q', '-t', type, ...size, '-N', passphrase, '-C', '', '-f', path(name)]);
      return read(`${name}.pub`).trim();
    },
  };
}

/** A real sshd on loopback for the current user, and a home whose default key it accepts and that knows its key. */
export async function sshd({ settings = '', hostKeyTypes = ['ed25519'] } = {}) {
  const server = sshHome();
  const home = sshHome();
  const port = await freePort();
  const program = findSshd() ?? 'sshd';
  const hostKeys = Object.fromEntries(hostKeyTypes.map((type) => [type, server.keygen(type, { type })]));
  const authorize = (key: string) => server.write('authorized_keys', `${key}\n`);
  const knownAs = `[127.0.0.1]:${port}`;
  authorize(home.keygen('id_ed25519'));
  home.write('known_hosts', `${knownAs} ${hostKeys[hostKeyTypes[0]]}\n`);
  server.write(
    'sshd_config',
    `${settings}
ListenAddress 127.0.0.1:${port}
${hostKeyTypes.map((type) => `HostKey ${server.path(type)}`).join('\n')}
AuthorizedKeysFile ${server.path('authorized_keys')}
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
ForceCommand false
`,
  );
  // As root, sshd needs the empty folder that its service unit would make.
  if (process.getuid?.() === 0 && process.platform === 'linux')
    mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
  const args = ['-e', '-f', server.path('sshd_config')];
  // From OpenSSH 9.8, an address is shut out after failed logins.
  const lenient = ['-o', 'PerSourcePenalties=no'];
  if (spawnSync(program, ['-t', ...args, ...lenient]).status === 0) args.push(...lenient);
  const log = await runUntilTestEnds(program, ['-D', ...args], (text) => text.includes('Server listening'));
  const user = userInfo().username;
  return {
    host: '127.0.0.1',
    port,
    user,
    destination: `${user}@127.0.0.1:${port}`,
    knownAs,
    hostKeys,
    server,
    home,
    authorize,
    log,
  };
}

/** A real ssh-agent that holds these keys. Gives its socket. */
export async function sshAgent(...keyFiles: string[]) {
  const socket = join(scratchFolder(), 'agent');
  await runUntilTestEnds('ssh-agent', ['-D', '-a', socket], () => existsSync(socket));
  const env = { PATH: process.env.PATH, SSH_AUTH_SOCK: socket };
  await until(() => spawnSync('ssh-add', ['-q', ...keyFiles], { env }).status === 0);
  return socket;
}
