// Job tables in the shapes of public programs, filled by each program's own steps (see staging.ts).
import { expect, test } from 'vitest';
import { discoverQueues } from '../../../../electron/engine/discovery/discover.ts';
import { openQueue } from '../../../../electron/engine/discovery/open-queue.ts';
import { databaseWith, IN_UTC } from './query.ts';
import { APPLICATIONS } from './staged-shapes/applications.ts';
import { LIBRARIES } from './staged-shapes/libraries.ts';
import { stage } from './staging.ts';

// A shape's `unknown` lists the true states that the table cannot always show, and a `doubted` one is not taken for a queue.
test.each(Object.entries({ LIBRARIES, APPLICATIONS }))(
  'the %s are found, and no row has a wrong state',
  async (_, shapes) => {
    const { db, query } = await databaseWith(IN_UTC);
    for (const [schema, shape] of Object.entries(shapes)) {
      const staged = await stage(db, schema, shape);
      const found = (await discoverQueues(query)).some(
        ({ table, doubt }) => !doubt && table === `${schema}.${shape.table.replaceAll('"', '')}`,
      );
      const { profile } = await openQueue(query, { table: `${schema}.${shape.table}`, channels: [] });
      const rows = await staged.rows(`${profile.state} AS state, (${profile.claimable}) IS TRUE AS claimable`);
      const misread = rows.filter(
        ({ state, truth }) => state !== truth && !(state === 'unknown' && shape.unknown?.includes(truth)),
      );
      const disagree = rows.filter(({ state, claimable }) => claimable !== (state === 'ready'));
      expect.soft({ found, misread, disagree }, schema).toEqual({ found: !shape.doubted, misread: [], disagree: [] });
      await staged.remove();
    }
  },
);
