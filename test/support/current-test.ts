import { AsyncLocalStorage } from 'node:async_hooks';
import type { TestContext } from 'vitest';

export const currentTest = new AsyncLocalStorage<TestContext>();

/** Vitest's own goes to whichever test began last, so tests that run side by side cannot use it. */
export function onTestFinished(cleanUp: () => unknown): void {
  const test = currentTest.getStore();
  if (!test) throw new Error('onTestFinished was called outside a test');
  test.onTestFinished(async () => void (await cleanUp()));
}
