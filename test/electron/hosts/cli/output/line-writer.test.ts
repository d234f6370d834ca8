import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { LineWriter } from '../../../../../electron/hosts/cli/terminal/stdout.ts';
import { temporaryFolder } from '../../../../support/cli.ts';

test('a non-blocking pipe gets every line, whole and in order', async () => {
  const path = join(temporaryFolder(), 'pipe');
  execFileSync('mkfifo', [path]);
  const received = text(new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false }));
  const fd = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  const lines = Array.from({ length: 100_000 }, (_, n) => `é${n}`);

  const writer = new LineWriter(fd, (count) => `${count} dropped`);
  for (const line of lines) writer.write(line);
  await writer.end('last');
  closeSync(fd);
  expect(await received).toBe(`${lines.join('\n')}\nlast\n`);
});

test('a failed write is an error, unlike a closed pipe', async () => {
  const path = join(temporaryFolder(), 'read-only');
  writeFileSync(path, '');
  const fd = openSync(path, 'r');
  await expect(new LineWriter(fd, String).end('last')).rejects.toThrow('The output could not be written (EBADF');
  closeSync(fd);
});
