import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ConnectionStore } from '../../../../electron/engine/settings/connection-store.ts';
import { checkTypedName, productionGuard } from '../../../../electron/engine/settings/production.ts';
import { settingsPath } from '../../../../electron/engine/settings/settings-file.ts';

// No name server is asked.
vi.mock('node:dns/promises', () => ({
  async lookup(host) {
    const hosts = { 'db.invalid': '192.0.2.1', 'alias.invalid': '192.0.2.1', 'staging.invalid': '192.0.2.2' };
    if (host.endsWith('.invalid') && !hosts[host]) throw new Error('ENOTFOUND');
    return [{ address: hosts[host] ?? host }];
  },
}));

function guardWith(connection) {
  const path = settingsPath({});
  mkdirSync(dirname(path), { recursive: true });
  const connections = [{ name: 'p', environment: 'production', route: { connection } }];
  writeFileSync(path, JSON.stringify({ version: 1, connections }));
  return productionGuard(new ConnectionStore({}, null), { connection: SHOP });
}

const SHOP = 'postgres://db.invalid/shop';

test.each([
  [SHOP, 'is saved as', expect.objectContaining({ name: 'p' })],
  ['postgres://alias.invalid/shop', 'may be', null],
  ['postgres://192.0.2.1/shop', 'may be', null],
  ['service=undefined-anywhere', 'may be', null],
])('with %s saved as production, arming needs its name', async (connection, reason, label) => {
  const guard = await guardWith(connection);
  expect(guard).toEqual({ name: 'p', reason: expect.stringContaining(reason), label });
  expect(() => checkTypedName(guard, ' P ')).not.toThrow();
  for (const typed of [undefined, '', 'q']) expect(() => checkTypedName(guard, typed)).toThrow(reason);
});

test.each(['staging.invalid/shop', 'gone.invalid/shop', 'alias.invalid/other', 'alias.invalid:5433/shop'])(
  'with %s saved as production, arming needs no name',
  async (place) => expect(await guardWith(`postgres://${place}`)).toBeNull(),
);
