import { setTimeout as pause } from 'node:timers/promises';

const RETRY_MS = { first: 10, longest: 50 };

/** Resolves with the condition's first truthy value. */
export async function until<Value>(condition: () => Value | Promise<Value>, timeoutMs = 20_000) {
  // Made here, so that its stack points at the caller.
  const failure = new Error(`Still not true after ${timeoutMs / 1000} s: ${condition}`);
  const deadline = performance.now() + timeoutMs;
  for (let retryMs = RETRY_MS.first; ; retryMs = Math.min(retryMs + 1, RETRY_MS.longest)) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw failure;
    await pause(retryMs);
  }
}
