import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installCommand, labAvailability } from '../../../../electron/tools/lab/availability.ts';
import { findPostgres } from '../../../../electron/tools/lab/binaries.ts';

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
