import { chromium } from '@playwright/test';
import { findChromium } from './programs.ts';

/** The caller closes the browser. */
export function launchChromium(executablePath = findChromium(), flags: string[] = []) {
  if (!executablePath) throw new Error('Chromium was not found; install it, or give its path in DOORBELL_CHROMIUM.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      ...flags,
    ],
  });
}
