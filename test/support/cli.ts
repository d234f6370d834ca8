import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject } from 'vitest';
import { onTestFinished } from './current-test.ts';
import { until } from './until.ts';

/** The command as it ships. Most tests run the same code from a cache. */
export const SHIPPED_CLI = fileURLToPath(new URL('../../dist/cli/doorbell.js', import.meta.url));
export const CLI = inject('cachedCli');

type Variables = Record<string, string | undefined>;

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'doorbell-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** No display, no database and nobody's settings. */
export function cleanEnvironment(): Variables {
  const { PATH, DOORBELL_HOME, DOORBELL_PG_BIN, TMPDIR } = process.env;
  return { PATH, DOORBELL_HOME, DOORBELL_PG_BIN, TMPDIR, HOME: temporaryFolder(), TZ: 'UTC' };
}

/** Starts the built command. It is stopped when the test ends. */
export function startCli(args: string[], env: Variables = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { env: { ...cleanEnvironment(), ...env } });
  const lines: string[] = [];
  const parsed: Record<string, unknown>[] = [];
  let unfinishedLine = '';
  let stderr = '';
  let ended = false;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    const pieces = (unfinishedLine + text).split('\n');
    unfinishedLine = pieces.pop() ?? '';
    for (const line of pieces) lines.push(line);
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr += text;
  });

  const exited = once(child, 'close').then(([code, signal]) => {
    ended = true;
    return { code, signal, stderr, lines: unfinishedLine ? [...lines, unfinishedLine] : lines };
  });

  onTestFinished(async () => {
    // Politely first, so that a lab is removed.
    child.stdout.resume();
    child.kill('SIGCONT');
    child.kill('SIGTERM');
    const impatience = setTimeout(() => child.kill('SIGKILL'), 20_000);
    await exited;
    clearTimeout(impatience);
  });

  /** The JSON Lines so far, of one type or all. */
  function events(type?: string) {
    while (parsed.length < lines.length) parsed.push(JSON.parse(lines[parsed.length]));
    return parsed.filter((event) => type === undefined || event.type === type);
  }

  /** Like `until`, but fails at once, with stderr, if the command ends first. */
  function waitFor<Value>(condition: () => Value | Promise<Value>) {
    return until(async () => {
      const wasEnded = ended;
      const value = await condition();
      if (!value && wasEnded) throw new Error(`doorbell ended before this held: ${condition}\n${stderr}`);
      return value;
    }, 60_000);
  }

  return {
    child,
    lines,
    events,
    exited,
    waitFor,
    stderr: () => stderr,
    /** The first line of stdout, which with --web is the window's URL. */
    url: () => waitFor(() => lines[0]),
    stop(signal: NodeJS.Signals = 'SIGINT') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs the built command to its end. */
export function runCli(args: string[], env?: Variables) {
  return startCli(args, env).exited;
}
