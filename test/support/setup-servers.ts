import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import type { Target } from '../../electron/engine/connect/target.ts';
import { findPostgres } from '../../electron/tools/lab/binaries.ts';
import { Cluster } from '../../electron/tools/lab/cluster.ts';
import { findPgBouncer, findPgbench, findPsycopg, findSshAgent, findSshd, findTestBrowser } from './programs.ts';

declare module 'vitest' {
  interface ProvidedContext {
    sharedCluster: Target;
    /** PostgreSQL's major version. */
    serverVersion: number;
  }
}

const NEEDED = [
  // A wrong DOORBELL_PG_BIN is reported when the cluster starts; no package would mend it.
  { find: () => process.env.DOORBELL_PG_BIN || findPostgres(), debian: 'postgresql', homebrew: 'postgresql@17' },
  { find: findPgBouncer, debian: 'pgbouncer', homebrew: 'pgbouncer' },
  { find: findSshd, debian: 'openssh-server', homebrew: 'openssh' },
  { find: findSshAgent, debian: 'openssh-client', homebrew: 'openssh' },
  { find: findTestBrowser, debian: 'chromium-headless-shell', homebrew: 'google-chrome' },
  { find: () => process.env.DOORBELL_PG_BIN || findPgbench(), debian: 'postgresql', homebrew: 'postgresql@17' },
  { find: findPsycopg, debian: 'python3-psycopg', homebrew: 'python && pip3 install psycopg' },
];

const SHARED_SERVER = {
  max_connections: 400,
  max_prepared_transactions: 5,
  // The rest only saves CPU time on data that is thrown away.
  shared_buffers: '128MB',
  jit: 'off',
  max_wal_size: '4GB',
  wal_init_zero: 'off',
  checkpoint_flush_after: 0,
  bgwriter_lru_maxpages: 0,
  log_checkpoints: 'off',
};

function installWhatIsMissing() {
  const missing = NEEDED.filter(({ find }) => !find());
  if (missing.length === 0) return;
  const packages = [...new Set(missing.map(({ debian }) => debian))];
  if (process.getuid?.() !== 0 || !existsSync('/usr/bin/apt-get')) {
    const command =
      process.platform === 'darwin'
        ? `brew install ${missing.map(({ homebrew }) => homebrew).join(' ')}`
        : `sudo apt-get install ${packages.join(' ')}`;
    throw new Error(`The tests need ${packages.join(', ')}. Install with: ${command}`);
  }
  const options = { stdio: 'inherit', env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } } as const;
  execFileSync('apt-get', ['update'], options);
  execFileSync('apt-get', ['install', '--yes', '--no-install-recommends', ...packages], options);
}

export default async function setup(project: TestProject) {
  // Only the tests that need nothing but PostgreSQL run on Windows.
  if (process.platform !== 'win32') installWhatIsMissing();
  const cluster = await Cluster.create(SHARED_SERVER);
  project.provide('sharedCluster', cluster.target());
  project.provide('serverVersion', Number(readFileSync(join(cluster.dataFolder, 'PG_VERSION'), 'utf8')));
  return () => cluster.remove();
}
