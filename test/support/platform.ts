import { onTestFinished } from 'vitest';

/** Until the test ends. */
export function pretendPlatform(platform: NodeJS.Platform) {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value: platform });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
}
