import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { settingsPath } from '../../../../electron/engine/settings/settings-file.ts';
import { guardProduction } from '../../../../electron/hosts/workspace/production.ts';
import { SavedConnections } from '../../../../electron/hosts/workspace/saved-connections.ts';

const SHOP = 'postgres://db.invalid/shop';

test.each([
  [SHOP, 'is a production', expect.objectContaining({ name: 'p' })],
  ['service=undefined-anywhere', 'may be', null],
])('with %s saved as production, arming needs its name', async (connection, reason, label) => {
  const path = settingsPath({});
  mkdirSync(dirname(path), { recursive: true });
  const connections = [{ name: 'p', environment: 'production', route: { connection } }];
  writeFileSync(path, JSON.stringify({ version: 1, connections }));
  const tab = { origin: { route: { connection: SHOP }, env: {} }, label: null, armingName: null };
  expect(await guardProduction(tab, new SavedConnections({}, null))).toContain(reason);
  expect(tab).toMatchObject({ label, armingName: 'p' });
});
