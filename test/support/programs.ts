import { existsSync } from 'node:fs';
import { foldersOnPath, programIn } from '../../electron/tools/lab/binaries.ts';

function findProgram(names: string[], elsewhere: string[]) {
  const onPath = names.flatMap((name) => foldersOnPath(process.env).map((folder) => programIn(folder, name)));
  return [...onPath, ...elsewhere].find((path) => existsSync(path));
}

export function findPgBouncer() {
  return findProgram(['pgbouncer'], ['/usr/sbin/pgbouncer']);
}

export function findSshd() {
  return findProgram(['sshd'], ['/usr/sbin/sshd']);
}

export function findSshAgent() {
  return findProgram(['ssh-agent'], []);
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
