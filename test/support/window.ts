import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { type Browser, type BrowserContextOptions, expect as baseExpect, type Page } from '@playwright/test';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startWeb } from '../electron/hosts/client.ts';
import { launchChromium } from './chromium.ts';
import { CLI } from './cli.ts';
import { createDatabase } from './database.ts';
import { findTestBrowser } from './programs.ts';

export const expect = baseExpect.configure({ timeout: 30_000 });

/** A page lives for seconds, so more processes and the top compiler cost more CPU time than they save. */
const SHORT_LIVED = [
  '--in-process-gpu',
  '--enable-features=NetworkServiceInProcess2',
  '--disable-software-rasterizer',
  '--js-flags=--max-opt=2',
];

/** The built command, serving the window. It inherits no database from the environment. */
export async function serveWindow(args: string[], env: Record<string, string> = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(PG|DATABASE_URL$|NODE_EXTRA_CA_CERTS$)/.test(name),
  );
  const child = spawn(process.execPath, [CLI, ...args, '--web', '--no-open'], {
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const closed = once(child, 'close');
  async function stop() {
    child.kill('SIGTERM');
    await closed;
  }
  onTestFinished(stop);
  const [url] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    closed.then(() => Promise.reject(new Error(`Doorbell exited without an address: ${stderr}`))),
  ]);
  return { url: url as string, stop };
}

export async function createQueue() {
  const database = await createDatabase();
  await database.sql(
    `CREATE TABLE jobs (id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending', payload jsonb)`,
  );
  /** Jobs that each ring with their own id, in one transaction. */
  const enqueue = (count = 1) =>
    database.sql(
      `WITH added AS (INSERT INTO jobs (payload) SELECT '{}' FROM generate_series(1, $1) RETURNING id)
       SELECT pg_notify('bell', id::text) FROM added`,
      [count],
    );
  return { ...database, enqueue };
}

function partsOf(page: Page) {
  function column(name: string) {
    const region = page.getByRole('region', { name, exact: true });
    return {
      region,
      list: region.getByRole('listbox'),
      count: region.locator('.count'),
      entries: region.locator('[role=option]:not(.gap)'),
      gaps: region.locator('[role=option].gap'),
      related: region.locator('[data-related=true]'),
      selected: region.getByRole('option', { selected: true }),
    };
  }
  return {
    page,
    hints: column('Hints received'),
    rows: column('Rows found'),
    actions: column('Permitted next actions'),
    attention: page.getByRole('region', { name: 'Needs attention' }).getByRole('button'),
    status: page.getByRole('region', { name: 'Status' }),
    phase: page.getByRole('status', { name: 'Listener' }),
    banner: page.getByRole('region', { name: 'Most important finding' }),
    tab: (name: string) => page.getByRole('tab', { name }),
    panel: page.getByRole('tabpanel'),
    button: (name: string | RegExp) => page.getByRole('button', { name, exact: true }),
  };
}

/** One Chromium for the file. A script error or a breach of the content policy fails the test. */
export function windowOpener() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium(findTestBrowser(), SHORT_LIVED);
  });
  afterAll(() => browser.close());

  async function open(url: string, options: BrowserContextOptions = {}) {
    const page = await browser.newPage({
      ...options,
      viewport: { width: 1280, height: 800 },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return partsOf(page);
  }

  async function watch(connection: string, payload = 'id', options?: BrowserContextOptions) {
    const host = await startWeb({ DOORBELL_HOME: process.env.DOORBELL_HOME });
    await host.workspace.connect({ route: { connection }, queue: { table: 'jobs', channels: ['bell'], payload } });
    const window = await open(host.url, options);
    await expect(window.phase).toHaveText('listening');
    return { ...window, host };
  }

  return { open, watch };
}
