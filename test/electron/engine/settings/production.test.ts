import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { ConnectionStore } from '../../../../electron/engine/settings/connection-store.ts';
import { checkTypedName, productionGuard } from '../../../../electron/engine/settings/production.ts';
import { settingsPath } from '../../../../electron/engine/settings/settings-file.ts';

const SHOP = 'postgres://db.invalid/shop';

test.each([
  [SHOP, 'is saved as', expect.objectContaining({ name: 'p' })],
  ['service=undefined-anywhere', 'may be', null],
])('with %s saved as production, arming needs its name', async (connection, reason, label) => {
  const path = settingsPath({});
  mkdirSync(dirname(path), { recursive: true });
  const connections = [{ name: 'p', environment: 'production', route: { connection } }];
  writeFileSync(path, JSON.stringify({ version: 1, connections }));
  const guard = await productionGuard(new ConnectionStore({}, null), { connection: SHOP });
  expect(guard).toEqual({ name: 'p', reason: expect.stringContaining(reason), label });
  expect(() => checkTypedName(guard, ' P ')).not.toThrow();
  for (const typed of [undefined, '', 'q']) expect(() => checkTypedName(guard, typed)).toThrow(reason);
});
