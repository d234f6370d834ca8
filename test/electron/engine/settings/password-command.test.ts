import { expect, test } from 'vitest';
import { runPasswordCommand } from '../../../../electron/engine/settings/password-command.ts';

test.each([' two words ', ' two words \\n', ' two words \\r\\n'])(
  'only the line ending of %j is dropped',
  async (text) => {
    expect(await runPasswordCommand(`printf '${text}' | cat`)).toBe(' two words ');
  },
);

test.each([
  ['echo sesame; echo sesame >&2; exit 3', /exit status 3/],
  ['true sesame', /printed nothing/],
  ['echo sesame; echo sesame', /more than one line/],
  ['yes sesame', /more than 64 kB/],
  ['echo sesame; sleep 600 | cat', /did not finish/, 100],
])('%s fails without repeating anything', async (command, cause, deadlineMs = undefined) => {
  const { message } = await runPasswordCommand(command, deadlineMs).catch((error) => error);
  expect(message).toMatch(cause);
  expect(message).not.toContain('sesame');
});
