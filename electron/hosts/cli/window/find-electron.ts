// Importing `electron` would start a download with no deadline, so the package is only ever read as files.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../engine/connect/target.ts';

export interface Machine {
  packageRoot: string;
  platform: NodeJS.Platform;
  env: Environment;
  isRoot: boolean;
  /** Someone is at the terminal to see a download and to cancel it. */
  interactive: boolean;
  tell(message: string): void;
}

const DOWNLOAD_MS = 120_000;

/** An obstacle completes the sentence "Using the browser, because …". */
export async function findElectron(
  { packageRoot, platform, env, isRoot, interactive, tell }: Machine,
  downloadMs = DOWNLOAD_MS,
): Promise<{ binary: string } | { obstacle: string }> {
  if (platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY) return { obstacle: 'there is no display' };
  if (platform === 'linux' && isRoot) return { obstacle: 'Electron does not run as root' };

  const folder = electronFolder(packageRoot);
  if (!folder) return { obstacle: 'this installation has no desktop app, which comes with a checkout or an installer' };

  const installer = join(folder, 'install.js');
  let problem = "Electron's binary is not downloaded";
  if (!installedBinary(folder) && interactive && !env.CI) {
    tell(`Downloading Electron once, for at most ${downloadMs / 1000} s. To skip it, press Ctrl-C and add --web.`);
    await promisify(execFile)(process.execPath, [installer], { env, timeout: downloadMs }).catch((error) => {
      problem = `the download of Electron ${error.killed ? 'took too long' : 'failed'}`;
    });
  }
  const binary = installedBinary(folder);
  return binary ? { binary } : { obstacle: `${problem}; to get it, run: node "${installer}"` };
}

function electronFolder(packageRoot: string): string | null {
  // The npm package has no preload (npm always packs `main`), yet may sit beside another project's Electron.
  if (!existsSync(join(packageRoot, 'dist/desktop/preload.cjs'))) return null;
  try {
    return dirname(createRequire(join(packageRoot, 'package.json')).resolve('electron/package.json'));
  } catch {
    return null;
  }
}

function installedBinary(folder: string): string | null {
  const read = (file: string) => readFileSync(join(folder, file), 'utf8').trim();
  try {
    const binary = join(folder, 'dist', read('path.txt'));
    const isCurrent = read('dist/version').replace(/^v/, '') === JSON.parse(read('package.json')).version;
    return isCurrent && existsSync(binary) ? binary : null;
  } catch {
    return null;
  }
}
