import { startDesktop } from '../../../support/fake-electron.ts';
import { until } from '../../../support/until.ts';
import { clientOf, createQueue, QUEUE } from '../client.ts';

/** A database in the environment keeps the default launch from opening the lab. */
export const FORM_ONLY = { env: { PGDATABASE: 'unused' } };

export const launching = (connection: string, more = {}) => ({
  DOORBELL_LAUNCH: JSON.stringify({ kind: 'database', connection, queue: QUEUE, passive: false, ...more }),
});

/** The app, once its first session is listening. */
export async function listening(options: Parameters<typeof startDesktop>[0]) {
  const desktop = startDesktop(options);
  const window = await desktop.window();
  const client = clientOf(window.world.doorbell);
  const commands: unknown[] = [];
  window.world.doorbell.onCommand((command: unknown) => commands.push(command));
  const { sessionId } = await until(async () => {
    const { sessions, startupError } = await client.ask('app.state');
    if (startupError) throw new Error(startupError);
    return sessions[0];
  }, 60_000);
  await client.show(sessionId);
  await client.frame(({ listener }) => listener.phase === 'listening');
  return { desktop, window, client, commands, sessionId };
}

export async function watching(launchOptions = {}) {
  const queue = await createQueue();
  return { queue, ...(await listening({ env: launching(queue.url, launchOptions) })) };
}
