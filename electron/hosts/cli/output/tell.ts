import { write } from 'node:fs';
import { isatty } from 'node:tty';
import { printable } from './printable.ts';

const STDERR = 2;
let earlier = Promise.resolve();

/** One line on stderr, in order, without blocking the thread that reads the listener's socket. */
export function tell(message: string): void {
  earlier = earlier.then(() => new Promise((done) => write(STDERR, `${printable(message)}\n`, () => done())));
}

/** For a person who is waiting. A log or a pipe is spared it. */
export function tellProgress(message: string): void {
  if (isatty(STDERR)) tell(message);
}
