import { messageOf, UserError } from '../../../shared/user-error.ts';
import { addressOf, type Target } from '../connect/target.ts';

export const SQLSTATE = {
  insufficientPrivilege: '42501',
  undefinedTable: '42P01',
  lockNotAvailable: '55P03',
  queryCanceled: '57014',
} as const;

/** The SQLSTATE, or Node's code for a socket error. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | null)?.code;
}

/** What went wrong with a connection, as a clause. */
export function causeOf(error: unknown): string {
  if (codeOf(error) === 'ECONNREFUSED') return 'the connection was refused';
  if (codeOf(error) === 'ECONNRESET' || codeOf(error) === 'EPIPE') return 'the connection was reset';
  return messageOf(error).replace(
    /^Connection terminated unexpectedly$/,
    'the connection was closed from the other end',
  );
}

export function explainConnectFailure(error: unknown, target: Target): UserError {
  return error instanceof UserError ? error : new UserError(explanation(error, target));
}

function explanation(error: unknown, target: Target): string {
  const { host, user, database } = target;
  const address = addressOf(target);
  switch (codeOf(error)) {
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return `The host "${host}" was not found; check its spelling, and your VPN if it is a private name.`;
    case 'ECONNREFUSED':
    case 'ENOENT':
      return `Nothing accepts connections at ${address}; check the host and port, and that PostgreSQL is running there.`;
    case 'NO_PASSWORD':
      return `The server asks for a password for the role "${user}"; give one in the connection string, the form or PGPASSWORD.`;
    case '28P01':
      return `The password for the role "${user}" was rejected at ${address}; check the role's name and its password.`;
    case '3D000':
      return `The database "${database}" does not exist at ${address}; check its name (psql -l lists them).`;
    case '53300':
      return `The server at ${address} has no free connection; close some, or try again later.`;
  }
  if (messageOf(error) === 'timeout expired') {
    return `No answer came from ${address}; check the host and port, and any firewall or VPN between.`;
  }
  return `Could not connect to ${address} (${causeOf(error)}); check the connection settings and try again.`;
}
