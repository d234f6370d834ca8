import { spawn } from 'node:child_process';
import { UserError } from '../../../shared/user-error.ts';

const DEADLINE_MS = 30_000;
const LONGEST_BYTES = 65_536;

/** No error repeats the command or its output: either may hold the password. */
export function runPasswordCommand(command: string, deadlineMs = DEADLINE_MS): Promise<string> {
  const hasGroups = process.platform !== 'win32';
  return new Promise((resolve, reject) => {
    const child = spawn(command, {
      shell: (hasGroups && process.env.SHELL) || true,
      stdio: ['ignore', 'pipe', 'ignore'],
      // In a group of its own, so that a whole pipeline can be ended.
      detached: hasGroups,
      windowsHide: true,
    });
    const deadline = setTimeout(() => abandon(`did not finish within ${deadlineMs / 1000} s`), deadlineMs);
    let output = Buffer.alloc(0);

    function fail(cause: string) {
      clearTimeout(deadline);
      reject(new UserError(`The password command ${cause}; run it in a shell to see why.`));
    }
    function abandon(cause: string) {
      fail(cause);
      child.stdout.destroy();
      try {
        if (child.pid) process.kill(hasGroups ? -child.pid : child.pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
    }

    child.stdout.on('data', (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]);
      if (output.length > LONGEST_BYTES) abandon('printed more than 64 kB');
    });
    child.on('error', (error: NodeJS.ErrnoException) => fail(`could not be started (${error.code})`));
    child.on('close', (status, signal) => {
      const password = new TextDecoder().decode(output).replace(/\r?\n$/, '');
      if (status !== 0) return fail(`ended with ${signal ?? `exit status ${status}`}`);
      if (password === '') return fail('printed nothing');
      if (password.includes('\n')) return fail('printed more than one line');
      clearTimeout(deadline);
      resolve(password);
    });
  });
}
