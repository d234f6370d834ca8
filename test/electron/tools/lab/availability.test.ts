import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findPostgres, installCommand, labAvailability } from '../../../../electron/tools/lab/binaries.ts';

const SERVER = ['postgres', 'initdb', 'pg_ctl'];

function folderWith(programs) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'doorbell-bin-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of programs) writeFileSync(join(folder, name), '');
  return folder;
}

test('a client-only installation on PATH is passed over', () => {
  const server = folderWith(SERVER);
  expect(findPostgres({ PATH: [folderWith(['initdb', 'pg_ctl']), server].join(delimiter) })).toBe(server);
});

test.each([
  ['links to the manager, as mise makes', symlinkSync],
  ['scripts, as asdf makes', (manager, shim) => writeFileSync(shim, `#!/bin/sh\nexec ${manager}`, { mode: 0o755 })],
])('shims that are %s lead to the version in use, or are passed over', (_, makeShim) => {
  const [home, chosen, next] = [folderWith([]), folderWith(SERVER), folderWith(SERVER)];
  const [manager, shims] = [join(home, 'manager'), join(home, 'shims')];
  writeFileSync(manager, '#!/bin/sh\n[ -n "$IN_USE" ] && echo "$IN_USE"', { mode: 0o755 });
  mkdirSync(shims);
  for (const name of [...SERVER, 'pg_config']) makeShim(manager, join(shims, name));
  const PATH = [shims, next].join(delimiter);
  expect(findPostgres({ PATH, IN_USE: chosen })).toBe(chosen);
  expect(findPostgres({ PATH })).toBe(next);
});

test('DOORBELL_PG_BIN wins, and a wrong one is not replaced by another version', () => {
  const [chosen, PATH] = [folderWith(SERVER), folderWith(SERVER)];
  expect(findPostgres({ DOORBELL_PG_BIN: chosen, PATH })).toBe(chosen);
  expect(labAvailability({ PATH })).toEqual({ available: true });
  expect(labAvailability({ DOORBELL_PG_BIN: folderWith([]), PATH })).toEqual({
    available: false,
    installCommand: expect.stringMatching(/postgresql/i),
  });
});

test.each([
  ['linux', 'apt-get', 'apt-get install postgresql'],
  ['linux', 'dnf', 'dnf install postgresql-server'],
  ['darwin', 'brew', 'brew install postgresql@17'],
])('on %s with %s the command is %s', (platform, manager, command) => {
  expect(installCommand({ PATH: folderWith([manager]) }, platform).replace(/^sudo /, '')).toBe(command);
});
