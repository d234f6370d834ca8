import { expect, onTestFinished, test } from 'vitest';
import { launch } from '../../../../electron/hosts/workspace/launch.ts';
import { Workspace } from '../../../../electron/hosts/workspace/workspace.ts';
import { UserError } from '../../../../shared/user-error.ts';
import { createQueue, QUEUE } from '../client.ts';

function workspaceIn(env = {}) {
  const workspace = new Workspace({ env });
  onTestFinished(() => workspace.close());
  return workspace;
}

test.each([
  ['nothing is named', {}, { channels: [] }, [{ lab: true }]],
  ['the environment names a database', { PGDATABASE: 'app' }, { channels: [] }, []],
  ['a table is named', {}, { table: 'jobs', channels: [] }, []],
  ['a channel is named', {}, { channels: ['til_jobs'] }, []],
])('the default launch when %s', async (_case, env, queue, sessions) => {
  const workspace = workspaceIn(env);
  await launch(workspace, { kind: 'default', queue }, env);
  expect(workspace.state).toMatchObject({ sessions, opening: null, startupError: null });
});

test('a launch that fails rejects, and leaves nothing open', async () => {
  const queue = await createQueue();
  const workspace = workspaceIn();
  const request = { kind: 'database', connection: queue.url, queue: { ...QUEUE, table: 'absent' }, passive: false };
  await expect(launch(workspace, request, {})).rejects.toThrow(UserError);
  expect(workspace.state).toMatchObject({ sessions: [], opening: null });
});

test('an unusable DATABASE_URL is named, and not quoted', () => {
  const { state } = workspaceIn({ DATABASE_URL: 'mysql://app:hunter2@db/app' });
  expect(state).toMatchObject({ environment: null, startupError: expect.stringContaining('DATABASE_URL') });
  expect(state.startupError).not.toContain('hunter2');
});

test('closing during an opening leaves no connection behind', async () => {
  const queue = await createQueue();
  const workspace = workspaceIn();
  const opening = expect(workspace.connect({ route: { connection: queue.url }, queue: QUEUE })).rejects.toThrow(
    'shutting down',
  );
  await workspace.close();
  await opening;
  await expect.poll(queue.backends).toBe(0);
});
