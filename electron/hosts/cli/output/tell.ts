import { write } from 'node:fs';
import { isatty } from 'node:tty';
import { printable } from './printable.ts';

const STDERR = 2;
let earlier = Promise.resolve();

/** One line on stderr, in order, without blocking the thread that reads the listener's socket. */
export function tell(message: string): void {
  earlier = earlier.then(() => new Promise((done) => write(STDERR, `${printable(message)}\n`, () => done())));
}

export function allTold(): Promise<void> {
  return earlier;
}

export function someoneIsWatching(): boolean {
  return isatty(STDERR);
}
