import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../../../shared/user-error.ts';
import { type Environment, isParameter, lacking, type Pair, type Parameters, parametersOf } from './parameters.ts';
import { readLines, userFile } from './user-files.ts';

/** libpq has one compiled in: Debian's, Red Hat's, Homebrew's two, and that of a build from source. */
const SYSTEM_FOLDERS = [
  '/etc/postgresql-common',
  '/etc/sysconfig/pgsql',
  '/opt/homebrew/etc/postgresql',
  '/usr/local/etc/postgresql',
  '/usr/local/pgsql/etc',
];

/** The first file that defines the service supplies all of it. */
export function parametersFromService({ service, servicefile }: Parameters, env: Environment): Parameters {
  if (!service) return {};
  const own = servicefile || userFile(env, '.pg_service.conf', '.pg_service.conf');
  const shared = (env.PGSYSCONFDIR ? [env.PGSYSCONFDIR] : SYSTEM_FOLDERS)
    .map((folder) => join(folder, 'pg_service.conf'))
    .filter((path) => existsSync(path));
  const paths = own ? [own, ...shared] : shared;
  for (const path of paths) {
    const pairs = sectionOf(path, service);
    // In a service, the first of two equal names wins.
    if (pairs) return parametersOf(pairs.reverse());
  }
  const where = paths.join(' or ') || '~/.pg_service.conf, which does not exist';
  throw new UserError(`The service "${service}" is not defined in ${where}; check its name, or set PGSERVICEFILE.`);
}

function sectionOf(path: string, service: string): Pair[] | undefined {
  let pairs: Pair[] | undefined;
  for (const [index, written] of readLines(path, 'service file').entries()) {
    const line = written.trim();
    if (line.startsWith('[')) {
      if (pairs) break;
      if (line.startsWith(`[${service}]`)) pairs = [];
    } else if (pairs && line && !line.startsWith('#')) {
      pairs.push(pairOf(line, `line ${index + 1} of ${path}`));
    }
  }
  return pairs;
}

function pairOf(line: string, place: string): Pair {
  if (line.startsWith('ldap')) throw lacking('looking a service up in LDAP', place);
  const [, name = '', value = ''] = /^(\w+)=(.*)$/.exec(line) ?? [];
  if (name === 'service') throw new UserError(`A service cannot name another, as ${place} does; copy its settings in.`);
  if (isParameter(name)) return [name, value];
  throw new UserError(`The setting on ${place} is unknown; write it as name=value, with no spaces around the "=".`);
}
