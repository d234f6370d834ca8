// A window without a page: it speaks the contract over either transport.
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { startWebHost } from '../../../electron/hosts/web/web-host.ts';
import { Workspace } from '../../../electron/hosts/workspace/workspace.ts';
import type { Frame, View } from '../../../shared/contract/frame.ts';
import { type AppEvent, type Bridge, SOCKET_PATH } from '../../../shared/contract/requests.ts';
import { viewOf } from '../../shared/view/fixtures.ts';
import { createDatabase } from '../../support/database.ts';
import { until } from '../../support/until.ts';

export const QUEUE = { table: 'jobs', channels: ['til_jobs'], payload: 'id' as const };

export const draftOf = (connection: string | null, more = {}) => ({
  name: '',
  colour: 'grey',
  environment: 'local',
  route: { connection: connection ?? undefined },
  queue: QUEUE,
  passive: false,
  workers: [],
  ...more,
});

export async function createQueue() {
  const database = await createDatabase();
  await database.sql(
    `CREATE TABLE jobs (id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending', payload jsonb)`,
  );
  const enqueue = (payload = '{}') =>
    database.sql(
      `WITH job AS (INSERT INTO jobs (payload) VALUES ($1) RETURNING id) SELECT pg_notify('til_jobs', id::text) FROM job`,
      [payload],
    );
  const backends = async () => {
    const ours = `datname = current_database() AND application_name LIKE 'doorbell%'`;
    return (await database.sql(`SELECT 1 FROM pg_stat_activity WHERE ${ours}`)).length;
  };
  return { ...database, enqueue, backends };
}

export async function startWeb(env = {}) {
  const workspace = new Workspace({ env });
  const host = await startWebHost({ workspace, port: 0, rendererDir: 'dist/renderer' });
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= host.close().then(() => workspace.close()));
  onTestFinished(stop);
  return { ...host, stop, workspace, origin: new URL(host.url).origin };
}

export const greetingIn = (url: string) => Object.fromEntries(new URLSearchParams(new URL(url).hash.slice(1)));

export function openSocket(origin: string, options: WebSocket.ClientOptions = { origin }) {
  return new WebSocket(origin.replace('http', 'ws') + SOCKET_PATH, options);
}

export async function socketBridge(url: string): Promise<Bridge> {
  const socket = openSocket(new URL(url).origin);
  await once(socket, 'open');
  socket.send(JSON.stringify(greetingIn(url)));
  await once(socket, 'message');
  socket.on('message', (data) => {
    const message = JSON.parse(String(data));
    if (message.type === 'reply') socket.emit(`reply ${message.id}`, message.reply);
    else socket.emit('event', message);
  });
  let lastId = 0;
  return {
    async request(name, input) {
      const id = ++lastId;
      socket.send(JSON.stringify({ id, name, input }));
      return (await once(socket, `reply ${id}`))[0];
    },
    subscribe(listener) {
      socket.on('event', listener);
      return () => socket.off('event', listener);
    },
  };
}

export function clientOf(bridge: Bridge) {
  const events: AppEvent[] = [];
  const frames: Frame[] = [];
  const client = {
    events,
    frames,
    acknowledges: true,
    request: bridge.request,
    // biome-ignore lint/suspicious/noExplicitAny: each test knows what it asked for
    async ask(name: string, input: unknown = {}): Promise<any> {
      const reply = await bridge.request(name, input);
      if (!reply.ok) throw new Error(reply.error);
      return reply.value;
    },
    show: (sessionId: string, view: Partial<View> = {}) => client.ask('view.set', { sessionId, view: viewOf(view) }),
    async open(connection: string | null, more = {}) {
      const { sessionId } = await client.ask('session.open', { draft: draftOf(connection, more) });
      await client.show(sessionId);
      await client.frame((frame) => frame.listener.phase === 'listening');
      return sessionId;
    },
    /** The newest frame, once it fits. */
    frame: (fits: (frame: Frame) => unknown) => until(() => frames.slice(-1).find(fits)) as Promise<Frame>,
  };
  bridge.subscribe((event) => {
    events.push(event);
    if (event.type !== 'frame') return;
    frames.push(event.frame);
    const { sessionId, number } = event.frame;
    if (client.acknowledges) void bridge.request('view.ack', { sessionId, number });
  });
  return client;
}
