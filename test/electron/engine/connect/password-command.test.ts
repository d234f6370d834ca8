import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runPasswordCommand } from '../../../../electron/engine/connect/password-command.ts';
import { CLI, cleanEnvironment, temporaryFolder } from '../../../support/cli.ts';
import { createDatabase } from '../../../support/database.ts';
import { until } from '../../../support/until.ts';

test.each([' two words ', ' two words \\n', ' two words \\r\\n'])(
  'only the line ending of %j is dropped',
  async (text) => {
    expect(await runPasswordCommand(`printf '${text}' | cat`, process.env)).toBe(' two words ');
  },
);

test.each([
  ['echo sesame; echo sesame >&2; exit 3', /exit status 3/],
  ['no-such-sesame', /not on PATH; give its full path/],
  ['true sesame', /printed nothing/],
  ['echo sesame; echo sesame', /more than one line/],
  ['yes sesame', /more than 64 kB/],
  ['echo sesame; sleep 600 | cat', /did not finish/, 100],
])('%s fails without repeating anything', async (command, cause, deadlineMs = undefined) => {
  const { message } = await runPasswordCommand(command, process.env, deadlineMs).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toContain('sesame');
});

test.each(['SIGINT', 'SIGTERM'] as const)('%s ends Doorbell and all that the command started', async (signal) => {
  const url = (await createDatabase()).url.replace(/:[^:@/]+@/, '@');
  const file = join(temporaryFolder(), 'pid');
  const command = `sleep 120 & echo $! > '${file}'; wait`;
  const args = [CLI, 'connections', 'test', url, '--password-command', command];
  const doorbell = spawn(process.execPath, args, { env: cleanEnvironment(), stdio: 'ignore' });
  const pid = await until(() => existsSync(file) && readFileSync(file, 'utf8').trim());
  const isRunning = () => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout);
  expect(isRunning()).toBe(true);
  doorbell.kill(signal);
  expect(await once(doorbell, 'exit')).toEqual([null, signal]);
  await until(() => !isRunning());
});
