import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../../../electron/engine/postgres/connection.ts';
import { HeadStart } from '../../../../electron/engine/session/head-start.ts';
import { createDatabase } from '../../../support/database.ts';
import { relayTo } from '../../../support/relay.ts';

const { signal } = new AbortController();

async function begun() {
  const { relay, target } = await relayTo(await createDatabase());
  const logins = [];
  const headStart = new HeadStart((stop) => {
    logins.push(Connection.open(target, 'early', stop));
    return logins.at(-1);
  });
  onTestFinished(async () => {
    await Promise.allSettled(logins.map(async (login) => (await login).close()));
  });
  headStart.begin();
  return { relay, headStart, logins };
}

test('the early connection is handed over once, and is then left to its taker', async () => {
  const { headStart, logins } = await begun();
  const first = await headStart.take(signal);
  expect(first).toBe(await logins[0]);
  expect(await headStart.take(signal)).not.toBe(first);
  await headStart.cancel();
  expect(first.isOpen).toBe(true);
});

test('one that died while it waited is replaced', async () => {
  const { relay, headStart, logins } = await begun();
  const early = await logins[0];
  relay.cut();
  await early.ended;
  expect((await headStart.take(signal)).isOpen).toBe(true);
});

test('one that nobody took is closed', async () => {
  const { headStart, logins } = await begun();
  const early = await logins[0];
  await headStart.cancel();
  expect(early.isOpen).toBe(false);
});

test('cancelling stops a login that somebody is waiting for', async () => {
  const { relay, headStart } = await begun();
  relay.blackHole();
  await Promise.all([expect(headStart.take(signal)).rejects.toThrow('Stopped while connecting'), headStart.cancel()]);
});
