import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { cleanEnvironment, SHIPPED_CLI } from '../../../support/cli.ts';
import { until } from '../../../support/until.ts';

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs the built command on a pseudo-terminal of 80 columns, with `piped` as its stdin. Needs util-linux's `script`. */
export function onTerminal(args: string[], { piped = '', env = {} } = {}) {
  const command = `stty cols 80; printf %s ${quoted(piped)} | ${[process.execPath, SHIPPED_CLI, ...args].map(quoted).join(' ')}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: { ...cleanEnvironment(), NO_COLOR: '1', ...env },
  });
  onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  return {
    exited: once(child, 'close').then(([code]) => ({ code, screen })),
    shows: (text: string) => screen.includes(text),
    async answer(question: string, keys: string) {
      await until(() => screen.includes(question), 60_000);
      child.stdin.write(keys);
    },
  };
}
