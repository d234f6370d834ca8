import { expect, test } from 'vitest';
import { watching } from './desktop.ts';

const CODE = 'table-locked';

async function watchingLocks() {
  const watched = await watching({ reconcileMs: 200 });
  const { queue, client, sessionId, desktop } = watched;
  const migration = await queue.connect();
  const finding = () =>
    client.frames.findLast(({ findings }) => findings)?.findings.list.find(({ code }) => code === CODE);
  async function run(sql: string, active: boolean) {
    await migration.query(sql);
    await expect
      .poll(async () => {
        await client.ask('doctor.run', { sessionId });
        return finding()?.active;
      })
      .toBe(active);
  }
  return {
    ...watched,
    lock: () => run('BEGIN; LOCK jobs IN EXCLUSIVE MODE', true),
    unlock: () => run('ROLLBACK', false),
    notifications: () => desktop.seen.notifications.filter(({ options }) => options.body.startsWith(CODE)),
  };
}

test('a finding in the background notifies once, with nothing from a job, and a click shows it', async () => {
  const { queue, window, commands, sessionId, lock, unlock, notifications } = await watchingLocks();
  Object.assign(window, { focused: false, minimized: true });
  await queue.enqueue('{"card": "4111"}');
  await lock();
  await unlock();
  await lock();
  expect(notifications().map(({ options }) => options)).toEqual([
    {
      title: expect.stringMatching(new RegExp(`^A finding in \\S*${queue.name}\\S*$`)),
      body: expect.stringMatching(/^table-locked \(\w+\)\. Click to see the evidence\.$/),
    },
  ]);

  notifications()[0].events.emit('failed');
  expect(window.seen.flashing).toBe(true);
  notifications()[0].events.emit('click');
  expect(window).toMatchObject({ focused: true, minimized: false, seen: { flashing: false } });
  expect(notifications()[0].closed).toBe(true);
  await expect.poll(() => commands).toEqual([{ type: 'show', sessionId, finding: expect.stringContaining(CODE) }]);
});

test('a finding that the user is there to see notifies only when it begins again', async () => {
  const { window, lock, unlock, notifications } = await watchingLocks();
  await lock();
  window.focused = false;
  await unlock();
  expect(notifications()).toEqual([]);
  await lock();
  expect(notifications()).toHaveLength(1);
});
