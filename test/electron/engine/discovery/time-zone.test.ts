import { expect, test } from 'vitest';
import { propose } from '../../../../electron/engine/discovery/propose.ts';
import { parseDefinition } from '../../../../shared/profiles/definition.ts';
import { watching } from '../../../support/session.ts';
import { until } from '../../../support/until.ts';
import { databaseWith } from './query.ts';

const insert = (zone, jobs) => `INSERT INTO jobs (status, "runAt", "lockedUntil", "createdAt")
  SELECT status, clock + due::interval, clock + lease::interval, clock
  FROM (SELECT now() AT TIME ZONE '${zone}' AS clock) c, (VALUES ${jobs}) job (status, due, lease)`;

/** A ready job, one that is due in half an hour, and one under a live lease, written in `zone`. */
function jobsIn(zone, databaseZone, more = '') {
  return databaseWith(`DO $$ BEGIN
      EXECUTE format('ALTER DATABASE %I SET timezone = %L', current_database(), '${databaseZone}'); END $$;
    CREATE TABLE jobs (id serial PRIMARY KEY, status text DEFAULT 'pending', "runAt" timestamp(3), "lockedUntil" timestamp(3), "createdAt" timestamp(3));
    ${insert(zone, "('pending', '0', NULL), ('pending', '30 min', NULL), ('running', '0', '5 min')")}; ${more}`);
}

const RIGHT = ['ready', 'scheduled', 'running'];
const facts = ({ ledger }) => ledger.rows.list.map(({ fact }) => fact).slice(0, 3);

function expectRight(watch) {
  expect(facts(watch).map(({ state }) => state)).toEqual(RIGHT);
  expect(facts(watch)[2].leaseExpired).toBe(false);
  for (const { createdAt } of facts(watch)) expect(Math.abs(Date.now() - createdAt)).toBeLessThan(240_000);
}

test.each([
  ['UTC', 'America/New_York', ''],
  ['Europe/Berlin', 'Europe/Berlin', ''],
  ['Asia/Tokyo', 'UTC', ''],
  ['UTC', 'Europe/Berlin', 'CREATE TABLE _prisma_migrations ()'],
])('times in %s on a database in %s are read right at once %s', async (zone, databaseZone, more) => {
  expectRight(await watching((await jobsIn(zone, databaseZone, more)).db));
});

test.each([
  ['UTC', 'Europe/Berlin'],
  ['America/New_York', 'America/New_York'],
])('times in %s on a database in %s are in doubt until a new row tells', async (zone, databaseZone) => {
  const { db } = await jobsIn(zone, databaseZone);
  const watch = await watching(db);
  expect(facts(watch).map(({ state, leaseExpired }) => [state, leaseExpired])).toEqual([
    ['ready', false],
    ['unknown', false],
    ['running', false],
  ]);
  await watch.stepper.arm(true);
  const run = (step, job) => watch.stepper.run({ actor: 'A', step, job });
  expect(await run('claim', '1')).toMatchObject({ outcome: 'refused', message: expect.stringContaining('no zone') });
  expect(await run('release', '3')).toMatchObject({ outcome: 'refused' });
  await db.sql(insert(zone, "('pending', '0', NULL)"));
  await watch.row(2, 'scheduled');
  expectRight(watch);
  expect(watch.changes('profile')).toMatchObject([{ reason: `its times are in ${zone}` }]);
  await db.sql(watch.ledger.profile.actions.claim.sql, [1]);
  const { fact } = await watch.row(1, 'running');
  expect(Math.abs(fact.leaseUntil - Date.now() - 300_000)).toBeLessThan(240_000);
});

test("the setting of a role that writes settles the zone, and a reader's does not", async () => {
  const { db } = await jobsIn('UTC', 'Europe/Berlin');
  const reader = await db.createRole('GRANT SELECT ON jobs TO %ROLE%; ALTER ROLE %ROLE% SET timezone = UTC');
  expect((await watching(reader)).ledger.profile.timeZone).toMatchObject({ name: 'UTC', or: 'Europe/Berlin' });
  await db.createRole('GRANT INSERT ON jobs TO %ROLE%; ALTER ROLE %ROLE% SET timezone = UTC');
  expectRight(await watching(db));
});

test('a correction states the zone, and so does one edit of a saved profile', async () => {
  const { db, query } = await jobsIn('UTC', 'Europe/Berlin');
  const { request } = await propose(query, 'jobs', { timeZone: 'UTC' });
  expectRight(await watching(db, { queue: request }));
  const definition = parseDefinition((await propose(query, 'jobs')).text, 'saved');
  const inDoubt = await watching(db, { queue: { definition } });
  await until(() => facts(inDoubt)[1].state === 'unknown');
  expectRight(await watching(db, { queue: { definition: { ...definition, timeZone: { name: 'UTC' } } } }));
});
