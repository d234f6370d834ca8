import { createInterface } from 'node:readline';
import { parseStep } from '../../../shared/steps/script.ts';
import type { Step } from '../../../shared/steps/step.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

function decode(bytes: string): string {
  try {
    return utf8.decode(Buffer.from(bytes, 'latin1'));
  } catch {
    throw new UserError('This is not UTF-8; save the script as UTF-8.');
  }
}

/** Each step on stdin as its line arrives, until the input ends or `stop` is aborted. */
export async function* readSteps(stop: AbortSignal): AsyncGenerator<Step> {
  // Lines are cut as bytes and decoded one by one, so that a bad byte has a line number and never reaches a row.
  const lines = createInterface({ input: process.stdin.setEncoding('latin1'), crlfDelay: Infinity, signal: stop });
  let number = 0;
  try {
    for await (const line of lines) {
      if (stop.aborted) return;
      number++;
      const step = parseStep(decode(line));
      if (step) yield step;
    }
  } catch (error) {
    throw new UserError(`Line ${number}: ${messageOf(error)}`);
  } finally {
    process.stdin.destroy();
  }
}
