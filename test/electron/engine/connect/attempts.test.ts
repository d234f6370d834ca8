import { expect, onTestFinished, test } from 'vitest';
import type { Address } from '../../../../electron/engine/connect/strings/addresses.ts';
import type { Target } from '../../../../electron/engine/connect/target.ts';
import { Connection } from '../../../../electron/engine/postgres/connection.ts';
import { explainConnectFailure } from '../../../../electron/engine/postgres/errors.ts';
import { Relay } from '../../../../electron/engine/relay/relay.ts';
import { privateCluster, standbyOf } from '../../../support/cluster.ts';
import { createDatabase } from '../../../support/database.ts';
import { pgbouncer } from '../../../support/pgbouncer.ts';

const at = ({ host, port }: Address) => ({ host, port });

async function reached(target: Target) {
  const connection = await Connection.open(target, 'test').catch((error) => explainConnectFailure(error, target));
  if (connection instanceof Error) return connection.message;
  await connection.close();
  return connection.address.port;
}

test('picks the host that target_session_attrs asks for, and follows a failover', async () => {
  const first = await privateCluster();
  const second = await standbyOf(first);
  const [primary, standby] = [first.target(), second.target()];
  const both = (sessionAttrs: Target['sessionAttrs'], head: Target, tail: Target) => ({
    ...head,
    fallbacks: [at(tail)],
    sessionAttrs,
  });
  const wants = { primary, 'read-write': primary, standby, 'read-only': standby, 'prefer-standby': standby };
  for (const [attrs, { port }] of Object.entries(wants) as [Target['sessionAttrs'], Target][]) {
    expect(await reached(both(attrs, primary, standby))).toBe(port);
    expect(await reached(both(attrs, standby, primary))).toBe(port);
  }
  expect(await reached(both('any', standby, primary))).toBe(standby.port);
  expect(await reached({ ...primary, sessionAttrs: 'prefer-standby' })).toBe(primary.port);
  const readOnly = { sessionAttrs: 'read-write', options: '-c default_transaction_read_only=on' } as const;
  expect(await reached({ ...primary, ...readOnly })).toMatch(/is read-only/);

  const shuffled = { ...both('any', primary, standby), shuffleHosts: true };
  const ports = await Promise.all(Array.from({ length: 8 }, () => reached({ ...shuffled })));
  expect([[primary.port], [standby.port]]).toContainEqual([...new Set(ports)]);

  const passwordFor = async ({ port }: Address) => (port === standby.port ? standby.password : 'wrong');
  const wrongOnFirst = { ...both('any', primary, standby), password: undefined, passwordFor };
  expect(await reached(wrongOnFirst)).toContain(`rejected at 127.0.0.1:${primary.port}`);

  const writable = both('read-write', primary, standby);
  await first.stop();
  expect(await reached(wrongOnFirst)).toBe(standby.port);
  expect(await reached(writable)).toMatch(/^None of the hosts.*was refused; .*is read-only/);
  await second.promote();
  expect(await reached(writable)).toBe(standby.port);
}, 60_000);

test('passes over a silent host, unless the target is routed through it', async () => {
  const { target } = await createDatabase();
  const relay = await Relay.start(target);
  onTestFinished(() => relay.close());
  relay.blackHole();
  const fallbacks = [at(target)];
  expect(await reached({ ...relay.route(target), fallbacks, connectTimeoutMs: 2_000 })).toBe(target.port);
  const routed = relay.route({ ...target, fallbacks, connectTimeoutMs: 100 });
  expect(await reached(routed)).toMatch(/^No answer came/);

  const stop = new AbortController();
  const opening = Connection.open(
    { ...routed, fallbacks },
    'test',
    stop.signal,
    (stage) => stage === 'login' && stop.abort(),
  );
  await expect(opening).rejects.toThrow('Stopped while connecting');
});

test('asks a pooler what its server is, and knows its word for a wrong password', async () => {
  const { target } = await pgbouncer(await createDatabase(), 'transaction');
  expect(await reached({ ...target, sessionAttrs: 'primary' })).toBe(target.port);
  expect(await reached({ ...target, sessionAttrs: 'read-write' })).toBe(target.port);
  expect(await reached({ ...target, sessionAttrs: 'standby' })).toMatch(/is a primary/);
  expect(await reached({ ...target, password: 'wrong' })).toMatch(/password .* was rejected/);
});
