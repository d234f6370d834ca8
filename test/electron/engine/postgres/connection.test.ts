import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../../../electron/engine/postgres/connection.ts';
import { createDatabase } from '../../../support/database.ts';

/** Passes everything on, but renames the severity as lc_messages would. That needs a locale, which few machines have. */
async function translated(target) {
  const relay = createServer((client) => {
    const server = connect(target.port, target.host).on('error', () => {});
    client.on('error', () => {}).pipe(server);
    server.on('data', (chunk) => client.write(chunk.toString('latin1').replace('SFATAL\0', 'SZGUBA\0'), 'latin1'));
    server.on('close', () => client.end());
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  return { ...target, port: relay.address().port };
}

test("an error leaves the connection open and a fatal one ends it, whatever the server's language", async () => {
  const connection = await Connection.open(await translated((await createDatabase()).target), 'test');
  const failure = (sql) => connection.query(sql).catch(({ code }) => ({ code, isOpen: connection.isOpen }));
  expect(await failure('SELECT 1/0')).toEqual({ code: '22012', isOpen: true });
  expect(await failure('SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(9)')).toEqual({
    code: '57P01',
    isOpen: false,
  });
  expect(await connection.ended).toMatchObject({ code: '57P01', severity: 'ZGUBA' });
});
