import { userInfo } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import type { Duplex } from 'node:stream';
import { UserError } from '../../../shared/user-error.ts';
import { addressesOf } from './strings/addresses.ts';
import { inheritedProtection } from './strings/inherited.ts';
import { writeKeywords } from './strings/keywords.ts';
import {
  type Environment,
  lacking,
  oneOf,
  type Parameters,
  parametersFromEnvironment,
  refuseMisplacedPassword,
} from './strings/parameters.ts';
import { passwordInFile } from './strings/password-file.ts';
import { refuseLackingProtection, requiredAuthOf, type TlsSettings, tlsSettingsOf } from './strings/protection.ts';
import { readConnection } from './strings/read.ts';
import { parametersFromService } from './strings/service-file.ts';
import { userFile } from './strings/user-files.ts';

export type { Environment, TlsSettings };

const SESSION_ATTRS = ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'] as const;
const NAMING_VARIABLES = ['DATABASE_URL', 'PGHOST', 'PGHOSTADDR', 'PGPORT', 'PGDATABASE', 'PGUSER', 'PGSERVICE'];
const FILES = ['sslrootcert', 'sslcert', 'sslkey', 'sslcrl', 'passfile', 'servicefile'] as const;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A host that starts with `/` is a socket folder. */
export interface Address {
  host: string;
  port: number;
  /** The IP address to dial; `host` then only names the server, for its certificate and the password file. */
  hostaddr?: string;
}

/** Where to connect and as whom. It holds the password, so it never leaves the main process. */
export interface Target extends Address {
  database: string;
  user: string;
  password: string | undefined;
  /** Further hosts, tried in order after the first. */
  fallbacks?: Address[];
  shuffleHosts?: boolean;
  sessionAttrs?: (typeof SESSION_ATTRS)[number];
  /** Absent means no TLS. */
  tls?: TlsSettings;
  /** The start-up parameter `options`. */
  options?: string;
  /** libpq's `require_auth`, already checked: methods joined by commas, all or none with a leading `!`. */
  requireAuth?: string;
  /** For each host. Absent means Doorbell's own limit. */
  connectTimeoutMs?: number;
  /** A stream in place of a socket. */
  dial?: (address: Address, signal: AbortSignal) => Promise<Duplex>;
  /** Asked on every connect, before `passwordFor`. */
  passwordSource?: () => Promise<string>;
  /** Looks in the password file. Throws a UserError with the code `password` if the file has to be ignored. */
  passwordFor?: (address: Address) => Promise<string | undefined>;
}

export function namesDatabase(env: Environment): boolean {
  return NAMING_VARIABLES.some((name) => env[name]);
}

/**
 * Without a connection string, DATABASE_URL is used. A service, then the PG* variables, fill in what is unsaid.
 * The protection that `main` demands holds here too, unless the string or the service it names says otherwise.
 */
export function resolveTarget(connection: string | undefined, env: Environment, main?: Target): Target {
  const parameters = gatherParameters(connection ?? env.DATABASE_URL ?? '', env, main);
  const addresses = addressesOf(parameters);
  refuseLackingProtection(
    parameters,
    addresses.some(({ host }) => host.startsWith('/')),
  );
  const [first, ...fallbacks] = addresses;
  const user = parameters.user || systemUser();
  const database = parameters.dbname || user;
  return {
    ...first,
    database,
    user,
    password: parameters.password || undefined,
    fallbacks,
    shuffleHosts: oneOf(parameters, 'load_balance_hosts', ['disable', 'random']) === 'random',
    sessionAttrs: oneOf(parameters, 'target_session_attrs', SESSION_ATTRS),
    tls: tlsSettingsOf(parameters, env),
    options: optionsOf(parameters),
    requireAuth: requiredAuthOf(parameters),
    connectTimeoutMs: timeoutOf(parameters),
    passwordFor: async ({ host, port }) => {
      const path = parameters.passfile || userFile(env, '.pgpass', 'pgpass.conf');
      return path && passwordInFile(path, { host, port, database, user });
    },
  };
}

/** The same connection, cleaned of what was pasted around it, with no password in it. */
export function splitPassword(text: string): { connection: string; password: string | undefined } {
  const { parameters, withoutPassword } = readConnection(text);
  if (parameters.sslpassword) {
    throw new UserError('A string with sslpassword cannot be kept, as it holds a secret; move that to a service file.');
  }
  // Where the @ is missing, the password sits in the place of the port.
  if (parameters.host || !parameters.port?.includes(',')) addressesOf(parameters);
  return { connection: withoutPassword, password: parameters.password || undefined };
}

/** The string as it will mean the same from any folder. One with a relative path comes back as key=value pairs. */
export function withAbsolutePaths(text: string): string {
  const { parameters } = readConnection(text);
  const moved = FILES.flatMap((name) => {
    const path = parameters[name];
    return !path || isAbsolute(path) || (name === 'sslrootcert' && path === 'system') ? [] : [[name, resolve(path)]];
  });
  return moved.length > 0 ? writeKeywords({ ...parameters, ...Object.fromEntries(moved) }) : text;
}

function gatherParameters(connection: string, env: Environment, main?: Target): Parameters {
  const stated = readConnection(connection).parameters;
  const inherited = parametersFromEnvironment(env);
  const service = parametersFromService({ ...inherited, ...stated }, env);
  const own = stated.service ? { ...service, ...stated } : stated;
  const parameters = { ...inherited, ...service, ...(main && inheritedProtection(main, own)), ...own };
  refuseMisplacedPassword(parameters);
  if (Object.values(parameters).some((value) => value.includes('\0'))) {
    throw new UserError('The connection string holds a zero byte (%00), which PostgreSQL forbids; take it out.');
  }
  if (!/^(|0|off|no|false)$/i.test(parameters.replication ?? '')) {
    throw lacking('replication connections', 'the parameter replication');
  }
  return parameters;
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    throw new UserError('No role is named, and this system user has no name; give one in the string or PGUSER.');
  }
}

function optionsOf({ options, search_path: path }: Parameters): string | undefined {
  const setPath = path && `-c search_path=${path.replace(/[\s\\]/g, '\\$&')}`;
  return [options, setPath].filter(Boolean).join(' ') || undefined;
}

/** To libpq, zero or less means for ever, which Doorbell never waits. */
function timeoutOf({ connect_timeout: seconds }: Parameters): number | undefined {
  if (seconds === undefined) return undefined;
  if (!/^[+-]?\d+$/.test(seconds.trim())) {
    throw new UserError(
      'The value of connect_timeout (or PGCONNECT_TIMEOUT) is not a whole number; give it in seconds.',
    );
  }
  return Number(seconds) > 0 ? Math.min(Number(seconds) * 1000, LONGEST_TIMER_MS) : undefined;
}

export function addressOf({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function describeTarget(target: Target): string {
  return `${target.user}@${addressOf(target)}/${target.database}`;
}
