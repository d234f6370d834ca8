// A page of a million pg-boss jobs, from @pg-boss/dashboard's server and from Doorbell's web host, taking turns.

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import type { Target } from '../../electron/engine/connect/target.ts';
import { SOCKET_PATH } from '../../shared/contract/requests.ts';
import { addressFor } from '../support/address.ts';
import { pgBossBacklog } from '../support/backlogs.ts';
import { until } from '../support/until.ts';
import { doorbell, launch } from './command.ts';
import { inScratchDatabase } from './database.ts';
import { medians, printMedians, report, scaled, timeOf } from './figures.ts';

const PACKAGES = ['@pg-boss/dashboard@1.9.0', 'pg-boss@12.33.2'];
const JOBS = scaled(1_000_000);
const ROUNDS = 9;
/** The dashboard's page holds this many. */
const PAGE = 20;
/** The dashboard's query string, and Doorbell's filter. */
const QUESTIONS = {
  'All jobs': ['state=all', {}],
  'Waiting jobs': ['state=pending', { state: 'ready' }],
  'Failed jobs, 1 in 20,000': ['state=failed', { state: 'failed' }],
} as const;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Asks for the page's data, as its own router does on a click, so neither side is charged for rendering. */
function dashboardPages(port: number) {
  return async (query: string) => (await fetch(`http://127.0.0.1:${port}/jobs.data?${query}`)).text();
}

async function doorbellPages(url: URL) {
  const socket = new WebSocket(`ws://${url.host}${SOCKET_PATH}`, { origin: url.origin });
  const exchange = (message: object, type: string) =>
    new Promise<{ reply }>((resolve) => {
      socket.on('message', function listen(data) {
        const answer = JSON.parse(data.toString());
        if (answer.type !== type) return;
        socket.off('message', listen);
        resolve(answer);
      });
      socket.send(JSON.stringify(message));
    });
  const request = async (name: string, input: object) => (await exchange({ id: 1, name, input }, 'reply')).reply.value;
  await once(socket, 'open');
  await exchange({ token: new URLSearchParams(url.hash.slice(1)).get('token') }, 'welcome');
  const sessionId = await until(async () => (await request('app.state', {})).sessions[0]?.sessionId);
  const page = (filter: object) =>
    request('browse.page', { sessionId, purpose: 'list', callId: 'bench', filter, limit: PAGE });
  await until(() => page({}));
  return page;
}

async function compare(target: Target, folder: string, measure: string, cause?: string) {
  const port = await freePort();
  const peer = launch([join(folder, 'node_modules/@pg-boss/dashboard/bin/cli.js')], target, {
    HOST: '127.0.0.1',
    PORT: String(port),
  });
  const host = launch(doorbell(addressFor({ ...target, password: '' }).url, '--web', '--no-open'), target);
  try {
    const ours = await doorbellPages(new URL(await host.line('http')));
    const theirs = dashboardPages(port);
    await until(() => theirs('').catch(() => false));
    for (const [question, [query, filter]] of Object.entries(QUESTIONS)) {
      const [text, { jobs, order }] = [await theirs(query), await ours(filter)];
      if (jobs.length === 0 || !text.includes('queue')) throw new Error(`${question}: a side listed no page.`);
      const shared = jobs.filter(({ id }) => text.includes(id)).length;
      const [baseline, own] = await medians(ROUNDS, [
        () => timeOf(() => theirs(query)),
        () => timeOf(() => ours(filter)),
      ]);
      console.log(
        `${question}: Doorbell lists ${order}, and ${shared} of its ${jobs.length} are on the dashboard's page`,
      );
      if (shared === jobs.length)
        report(measure, { own, baseline, most: 0.25, cause: query === 'state=failed' ? cause : '' });
      else printMedians('other jobs, so no comparison', [baseline, own]);
    }
  } finally {
    await Promise.all([peer.stop(), host.stop()]);
  }
}

export async function dashboard(server: Target) {
  const folder = mkdtempSync(join(tmpdir(), 'doorbell-dashboard-'));
  try {
    execFileSync('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', ...PACKAGES], {
      stdio: 'pipe',
    });
    await inScratchDatabase(server, async (client, address) => {
      await pgBossBacklog.install((text) => client.query(text), address.url);
      await client.query(pgBossBacklog.fill(1, JOBS));
      await client.query('VACUUM ANALYZE');
      console.log(`\nJob list on ${JOBS.toLocaleString('en')} pg-boss jobs in four queues (${ROUNDS} times a side)`);
      await compare(address.target, folder, 'A million pg-boss jobs listed; its dashboard');
      await client.query('DROP INDEX pgboss.job_common_i14, pgboss.job_common_i15');
      console.log('\nThe same without the indexes on state and creation time, which pg-boss 12.33 lacks');
      await compare(address.target, folder, 'The same on pg-boss 12.33', 'no index finds failed jobs');
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
