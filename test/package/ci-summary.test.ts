import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/cli.ts';

const SMOKE = 'test/electron/hosts/desktop/smoke.test.ts';

const fileOf = (name: string, statuses: string[]) => ({
  name: resolve(name),
  status: statuses.includes('failed') ? 'failed' : 'passed',
  assertionResults: statuses.map((status) => ({ fullName: 'a test', status })),
});

test.each([
  [SMOKE, ['skipped'], '1 passed, 0 failed, 1 skipped', 0],
  [SMOKE, ['passed'], '2 passed, 0 failed', 0],
  [SMOKE, ['failed'], '1 passed, 1 failed', 1],
  [SMOKE, ['skipped', 'skipped'], '1 passed, 2 failed', 1],
  ['test/other.test.ts', ['skipped'], '1 passed, 1 failed', 1],
])('%s with %j ends in "%s"', (name, statuses, lastLine, exitCode) => {
  const results = join(temporaryFolder(), 'results.json');
  const testResults = [fileOf('test/first.test.ts', ['passed']), fileOf(name, statuses)];
  writeFileSync(results, JSON.stringify({ testResults }));
  const { stdout, status } = spawnSync(process.execPath, ['.ci/summary.js', results, '0'], { encoding: 'utf8' });
  expect([stdout.trim().split('\n').at(-1), status]).toEqual([lastLine, exitCode]);
});
