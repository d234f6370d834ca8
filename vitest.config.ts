import { defineConfig } from 'vitest/config';

const NEEDS_BUILD = [
  'test/browser/**/*.test.ts',
  'test/electron/hosts/**/*.test.ts',
  'test/**/password-command.test.ts',
];
const patience = { testTimeout: 120_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000 } } };
// With this, a stray import of `electron` gives a path, where it would start a download.
const env = { ELECTRON_OVERRIDE_DIST_PATH: 'no-electron' };
const everyTest = { ...patience, env, setupFiles: 'test/support/setup-settings.ts' };

export default defineConfig({
  test: {
    // Most tests wait on timers, so more files than cores can run at once.
    maxWorkers: 4,
    globalSetup: 'test/support/setup-servers.ts',
    projects: [
      { test: { ...everyTest, name: 'source', include: ['test/**/*.test.{ts,tsx}'], exclude: NEEDS_BUILD } },
      { test: { ...everyTest, name: 'built', include: NEEDS_BUILD, globalSetup: 'test/support/setup-build.ts' } },
    ],
  },
});
