import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, aroundEach, beforeEach } from 'vitest';
import { currentTest } from './current-test.ts';

aroundEach((runTest, context) => currentTest.run(context, runTest));

// No test, and no program that it starts, reaches the real user's settings or another test's.
const root = mkdtempSync(join(tmpdir(), 'doorbell-settings-'));
process.env.DOORBELL_HOME = join(root, 'outside-tests');
beforeEach(({ task }) => {
  process.env.DOORBELL_HOME = join(root, task.id);
});
afterAll(() => rmSync(root, { recursive: true, force: true }));
