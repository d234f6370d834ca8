// The built command, timed from outside as a user would time it.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Browser, Page } from '@playwright/test';
import type { Target } from '../../electron/engine/connect/target.ts';
import { addressFor } from '../support/address.ts';
import { timeOf } from './figures.ts';

const CLI = fileURLToPath(new URL('../../dist/cli/doorbell.js', import.meta.url));
const PATIENCE_MS = 60_000;

export const queueFlags = (name: string) => ['--table', name, '--channel', name, '--payload', 'id'];
export const doorbell = (...args: string[]) => [CLI, ...args];

/** Starts Node, with `target` as its DATABASE_URL. */
export function launch(args: string[], target?: Target, more = {}) {
  const env = { ...process.env, ...more, DATABASE_URL: target && addressFor(target).url, PGPASSWORD: target?.password };
  const child = spawn(process.execPath, args, { env });
  let said = '';
  child.stderr.on('data', (chunk) => {
    said += chunk;
  });
  const closed = once(child, 'close');
  const failure = () => new Error(`${args.join(' ')} ended with ${child.exitCode}: ${said}`);
  let lines: AsyncIterator<string>;
  return {
    stdout: child.stdout,
    type: (line: string) => child.stdin.write(`${line}\n`),
    /** Reads on to the next line that holds `text`. */
    async line(text: string) {
      lines ??= createInterface(child.stdout)[Symbol.asyncIterator]();
      for (let next = await lines.next(); !next.done; next = await lines.next()) {
        if (next.value.includes(text)) return next.value;
      }
      throw failure();
    },
    /** Doctor exits with 1 when a check fails. */
    async finished() {
      child.stdout.resume();
      const [code] = await closed;
      if (code !== 0 && !(code === 1 && args.includes('doctor'))) throw failure();
    },
    async stop() {
      child.stdout.resume();
      child.kill();
      await closed;
    },
  };
}

export const toExit = (args: string[], target?: Target) => timeOf(() => launch(args, target).finished());

export async function toLine(text: string, args: string[], target?: Target) {
  const command = launch(args, target);
  return timeOf(() => command.line(text)).finally(command.stop);
}

export async function answerOf(args: string[], target: Target) {
  const command = launch(doorbell(...args, '--json'), target);
  const [answer] = await Promise.all([json(command.stdout), command.finished()]);
  return answer;
}

export const ROW_LINE = '"type":"row"';

/** Serves the window, shows it in a running browser, and gives what `use` gives. */
export async function withWindow<Value>(
  browser: Browser,
  args: string[],
  target: Target | undefined,
  use: (page: Page, launchedAt: number) => Promise<Value>,
) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const launchedAt = performance.now();
  const address = target ? [addressFor({ ...target, password: '' }).url] : [];
  const host = launch(doorbell(...address, ...args, '--web', '--no-open'), target);
  try {
    await page.goto(await host.line('http'), { waitUntil: 'commit' });
    return await use(page, launchedAt);
  } finally {
    await Promise.all([page.close(), host.stop()]);
  }
}

export const untilListening = (page: Page) =>
  page.getByRole('status', { name: 'Listener' }).getByText('listening').waitFor();

/** Playwright's own waiting backs off to half a second, which would blur the time. */
export async function untilTrue(page: Page, condition: string) {
  await page.evaluate(`(async () => {
    const deadline = performance.now() + ${PATIENCE_MS};
    while (!${condition}) {
      if (performance.now() > deadline) throw new Error('Never shown; the page says: ' + document.body.innerText);
      await new Promise(requestAnimationFrame);
    }
    await new Promise(requestAnimationFrame);
  })()`);
}

export const untilShown = (page: Page, text: string) =>
  untilTrue(page, `document.body?.textContent.includes(${JSON.stringify(text)})`);

export function toWindow(browser: Browser, text: string, args: string[], target?: Target) {
  return withWindow(browser, args, target, async (page, launchedAt) => {
    await untilShown(page, text);
    return performance.now() - launchedAt;
  });
}
