import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** They change what a module loads as. All other files take turns in a worker, which loads the source once. */
const NEEDS_ISOLATION = ['test/**/process-tree.test.ts', 'test/**/settings/production.test.ts'];

/** These wait long on real clocks. Started late, they would be left to run alone. */
const FIRST =
  /drill|soak|install|busy-queues|terminal-and-pipes|(lab|wire|pg-boss|graphile-worker|tunnel|notifications)\.test/;
/** These grow a worker's heap, which slows every process that it starts, or need a machine that is not busy. */
const LAST = /fleet|recording\/replay|report\/report|ledger\/|renderer|shared\/(view|workers|steps)/;

class Sequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => {
      const path = moduleId.slice(this.ctx.config.root.length);
      return Number(LAST.test(path)) - Number(FIRST.test(path));
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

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
    // Tests wait on timers for most of their time. More workers than this only starve those that race a clock.
    maxWorkers: 5,
    sequence: { sequencer: Sequencer },
    globalSetup: ['test/support/setup-build.ts', 'test/support/setup-servers.ts'],
    projects: [
      { name: 'all', include: ['test/**/*.test.{ts,tsx}'], exclude: NEEDS_ISOLATION },
      { name: 'stubbed', include: NEEDS_ISOLATION, isolate: true },
    ].map((project) => ({ test: { ...everyTest, ...project } })),
  },
});
