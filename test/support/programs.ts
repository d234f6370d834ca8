import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { findPostgres, foldersOnPath, programIn } from '../../electron/tools/lab/binaries.ts';

function findProgram(names: string[], elsewhere: string[]) {
  const onPath = names.flatMap((name) => foldersOnPath(process.env).map((folder) => programIn(folder, name)));
  return [...onPath, ...elsewhere].find((path) => existsSync(path));
}

export function findPgBouncer() {
  return findProgram(['pgbouncer'], ['/usr/sbin/pgbouncer']);
}

export function findPgbench() {
  return findProgram(['pgbench'], [programIn(findPostgres() ?? '', 'pgbench')]);
}

/** A Python that has psycopg. */
export function findPsycopg() {
  return ['/usr/bin/python3', 'python3'].find((python) => spawnSync(python, ['-c', 'import psycopg']).status === 0);
}

export function findSshd() {
  return findProgram(['sshd'], ['/usr/sbin/sshd']);
}

export function findSshAgent() {
  return findProgram(['ssh-agent'], []);
}

/** Chromium's headless shell shows the same pages for a third of the CPU time. */
export function findTestBrowser() {
  return process.env.DOORBELL_CHROMIUM || findProgram(['chromium-headless-shell'], []) || findChromium();
}

export function findChromium() {
  return (
    process.env.DOORBELL_CHROMIUM ||
    findProgram(
      ['chromium', 'chromium-browser', 'google-chrome'],
      [
        '/Applications/Chromium.app/Contents/MacOS/Chromium',
        '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      ],
    )
  );
}
