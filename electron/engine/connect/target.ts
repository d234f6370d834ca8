import { userInfo } from 'node:os';
import type { Duplex } from 'node:stream';
import { parse } from 'pg-connection-string';
import { UserError } from '../../../shared/user-error.ts';

/** A host that starts with `/` is a socket folder. */
export interface Address {
  host: string;
  port: number;
  /** The IP address to dial; `host` then only names the server, for its certificate and the password file. */
  hostaddr?: string;
}

export const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
export const SESSION_ATTRS = ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'] as const;
export const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;

/** libpq's ssl* settings. Files are paths; libpq's default files are filled in where they exist. */
export interface TlsSettings {
  mode: (typeof SSL_MODES)[number];
  /** `system` stands for the system's authorities. */
  rootCert?: string;
  cert?: string;
  key?: string;
  keyPassword?: string;
  crl?: string;
  negotiation?: 'postgres' | 'direct';
  minVersion?: (typeof TLS_VERSIONS)[number];
  maxVersion?: (typeof TLS_VERSIONS)[number];
  sni?: boolean;
  channelBinding?: 'disable' | 'prefer' | 'require';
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

export type Environment = Record<string, string | undefined>;

export function namesDatabase(env: Environment): boolean {
  return Boolean(env.DATABASE_URL || env.PGHOST || env.PGDATABASE || env.PGPORT || env.PGUSER);
}

/** Without a connection string, DATABASE_URL is used; PG* variables fill in whatever is left unsaid. */
export function resolveTarget(connection: string | undefined, env: Environment): Target {
  const url = parseUrl((connection ?? env.DATABASE_URL)?.trim() || 'postgres://');
  const user = url.user || env.PGUSER || userInfo().username;
  const port = Number(url.port || env.PGPORT || 5432);
  if (!Number.isInteger(port) || port < 1 || port > 65535) {
    throw new UserError('The port is not a number from 1 to 65535; correct it in the connection string or PGPORT.');
  }
  return {
    host: url.host || env.PGHOST || 'localhost',
    port,
    database: url.database || env.PGDATABASE || user,
    user,
    password: url.password || env.PGPASSWORD,
  };
}

/** The same connection, cleaned of what was pasted around it, with no password in it. */
export function splitPassword(text: string): { connection: string; password: string | undefined } {
  const { password } = parseUrl(text.trim());
  return { connection: text.trim().replace(/(\/\/[^:@/]*):[^@/]*@/, '$1@'), password: password || undefined };
}

function parseUrl(text: string) {
  const advice = 'write it as postgres://user@host:5432/database.';
  if (!/^postgres(ql)?:\/\//i.test(text)) throw new UserError(`The connection string is not a URL; ${advice}`);
  try {
    return parse(text, { useLibpqCompat: true });
  } catch {
    throw new UserError(`The connection URL cannot be read; ${advice}`);
  }
}

export function addressOf({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function describeTarget(target: Target): string {
  return `${target.user}@${addressOf(target)}/${target.database}`;
}
