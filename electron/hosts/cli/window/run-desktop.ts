import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { messageOf, UserError } from '../../../../shared/user-error.ts';
import type { Environment } from '../../../engine/connect/target.ts';
import { LAUNCH_VARIABLE, type Launch } from '../../workspace/launch.ts';

interface DesktopRun {
  binary: string;
  packageRoot: string;
  request: Launch;
  env: Environment;
  stopped: Promise<unknown>;
}

/** A failure this soon means that the window never opened. */
const START_MS = 10_000;
const KEPT_LOG_CHARACTERS = 4_000;

/** Resolves with null once the window has closed, or with the reason why Electron did not start. */
export async function runDesktop({ binary, packageRoot, request, env, stopped }: DesktopRun): Promise<string | null> {
  const startedAt = performance.now();
  const start = (launch: object, stderr: 'pipe' | 'ignore') =>
    spawn(binary, [packageRoot], {
      // The request can hold a password, and anyone can read a command line.
      env: { ...env, ELECTRON_RUN_AS_NODE: undefined, [LAUNCH_VARIABLE]: JSON.stringify(launch) },
      stdio: ['ignore', 'ignore', stderr],
      // Outside the terminal's job, Ctrl-Z cannot freeze it with its listener open.
      detached: true,
    });
  const electron = start(request, 'pipe');
  let log = '';
  electron.stderr?.setEncoding('utf8').on('data', (text: string) => {
    log = (log + text).slice(-KEPT_LOG_CHARACTERS);
  });
  let stopping = false;
  void stopped.then(() => {
    stopping = true;
    // On Windows a signal would end the app before it has stopped the lab, so a second start carries the request.
    if (process.platform !== 'win32') electron.kill('SIGTERM');
    else if (electron.exitCode === null)
      start({ kind: 'quit', pid: electron.pid }, 'ignore').on('error', () => electron.kill());
  });

  let status: number | string;
  try {
    const [code, signal] = await once(electron, 'close');
    status = code ?? signal;
  } catch (error) {
    return `Electron could not be run (${messageOf(error)})`;
  }
  if (status === 0 || stopping) return null;

  const ending = typeof status === 'number' ? `exit status ${status}` : status;
  const lastWords = log.trim().split('\n').at(-1);
  const cause = lastWords ? `${ending}: ${lastWords}` : ending;
  if (performance.now() - startedAt < START_MS) return `Electron did not start (${cause})`;
  throw new UserError(`The window closed unexpectedly (${cause}); start Doorbell again, or add --web.`);
}
