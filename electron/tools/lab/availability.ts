import { existsSync } from 'node:fs';
import type { LabAvailability } from '../../../shared/contract/lab.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { findPostgres, foldersOnPath, programIn } from './binaries.ts';

const LINUX_INSTALLS = {
  'apt-get': 'apt-get install postgresql',
  dnf: 'dnf install postgresql-server',
  pacman: 'pacman -S postgresql',
  zypper: 'zypper install postgresql-server',
  apk: 'apk add postgresql',
};

export function installCommand(env: Environment = process.env, platform = process.platform): string {
  if (platform === 'darwin') return 'brew install postgresql@17';
  if (platform === 'win32') return 'winget install PostgreSQL.PostgreSQL.17';
  const found = Object.entries(LINUX_INSTALLS).find(([manager]) =>
    foldersOnPath(env).some((folder) => existsSync(programIn(folder, manager))),
  );
  return `${process.getuid?.() === 0 ? '' : 'sudo '}${found?.[1] ?? LINUX_INSTALLS['apt-get']}`;
}

export function labAvailability(env: Environment = process.env): LabAvailability {
  return findPostgres(env) ? { available: true } : { available: false, installCommand: installCommand(env) };
}

export function requirePostgres(env: Environment = process.env): string {
  const binaries = findPostgres(env);
  if (binaries) return binaries;
  const cause = env.DOORBELL_PG_BIN
    ? `DOORBELL_PG_BIN (${env.DOORBELL_PG_BIN}) does not hold PostgreSQL's server binaries; correct it, or unset it and`
    : "The lab needs PostgreSQL's server binaries, and none were found;";
  throw new UserError(`${cause} install them with: ${installCommand(env)}`);
}
