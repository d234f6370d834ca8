import { defineConfig } from 'vitest/config';

const NEEDS_BUILD = [
  'test/browser/**/*.test.ts',
  'test/electron/hosts/**/*.test.ts',
  'test/**/password-command.test.ts',
];
/** They change what a module loads as. All other files take turns in a worker, which loads the source once. */
const NEEDS_ISOLATION = ['test/**/process-tree.test.ts', 'test/**/settings/production.test.ts'];

const everyTest = {
  testTimeout: 120_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000 } },
  // With this, a stray import of `electron` gives a path, where it would start a download.
  env: { ELECTRON_OVERRIDE_DIST_PATH: 'no-electron' },
  setupFiles: 'test/support/setup-settings.ts',
  isolate: false,
  maxConcurrency: 3,
};

export default defineConfig({
  test: {
    // Tests wait on timers for about half of their time. More workers than this only starve those that race a clock.
    maxWorkers: 5,
    globalSetup: 'test/support/setup-servers.ts',
    projects: [
      { name: 'built', include: NEEDS_BUILD, globalSetup: 'test/support/setup-build.ts' },
      { name: 'source', include: ['test/**/*.test.{ts,tsx}'], exclude: [...NEEDS_BUILD, ...NEEDS_ISOLATION] },
      { name: 'stubbed', include: NEEDS_ISOLATION, isolate: true },
    ].map((project) => ({ test: { ...everyTest, ...project } })),
  },
});
