import { userInfo } from 'node:os';
import type { ConnectionOptions } from 'node:tls';
import { parse } from 'pg-connection-string';
import { UserError } from '../../../shared/user-error.ts';

/** Where to connect and as whom. It holds the password, so it never leaves the main process. */
export interface Target {
  host: string;
  port: number;
  database: string;
  user: string;
  password: string | undefined;
  ssl: boolean | ConnectionOptions;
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
    ssl: (url.ssl ?? false) as Target['ssl'],
  };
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

export function addressOf({ host, port }: Target): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function describeTarget(target: Target): string {
  return `${target.user}@${addressOf(target)}/${target.database}`;
}
