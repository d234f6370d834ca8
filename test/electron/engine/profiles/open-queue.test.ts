import { expect, test } from 'vitest';
import { explainJob } from '../../../../electron/engine/why/explain-job.ts';
import { definitionSchema } from '../../../../shared/profiles/definition.ts';
import { createDatabase } from '../../../support/database.ts';
import { watching } from '../../../support/session.ts';
import { until } from '../../../support/until.ts';

const SCHEMA = 'odd {{table}} "one"';
const QUOTED = '"odd {{table}} ""one"""';

const DEFINITION = {
  version: 1,
  name: 'example',
  detect: {
    table: '*_work',
    columns: ['id', 'lane'],
    siblings: ['{{match}}_lanes'],
    version: { sql: 'SELECT 3', from: 1, to: 3 },
  },
  key: { column: 'id', type: 'integer' },
  state: "CASE WHEN j.due <= now() THEN 'ready' ELSE 'scheduled' END",
  claimable: 'j.due <= now()',
  order: 'j.id',
  newest: 'key',
  gates: [{ name: 'limit', reason: 'a limit in the code is reached' }],
  variants: [
    {
      when: { table: '*_lanes', column: 'paused' },
      gates: [
        {
          name: 'paused',
          reason: 'its lane is paused',
          by: 'j.lane',
          blocked: '(SELECT paused FROM {{relation:*_lanes}} l WHERE l.name = j.lane)',
        },
      ],
    },
    { when: { column: 'absent' }, state: 'j.absent' },
  ],
  channelsSql: "SELECT {{matchText}} || '_' || name FROM {{relation:*_lanes}}",
  payload: 'id',
  payloadField: 'job',
  messages: [{ contains: '"cancel"', class: 'control' }],
  promise: { on: ['insert'], when: "j.lane <> 'quiet'", otherwise: 'its lane has not opted in' },
  ring: { payload: '{}' },
  actions: { claim: { sql: null }, complete: { sql: 'DELETE FROM {{table}} WHERE id = $1' } },
};

async function opened(changes = {}, options = {}) {
  const db = await createDatabase();
  await db.sql(`CREATE SCHEMA ${QUOTED}; SET search_path = ${QUOTED};
    CREATE TABLE mail_work (id bigserial PRIMARY KEY, lane text DEFAULT 'a', due timestamptz DEFAULT now());
    CREATE TABLE mail_lanes (name text, paused bool DEFAULT false); INSERT INTO mail_lanes VALUES ('a'), ('quiet');
    CREATE TABLE lone_work (id bigint, lane text)`);
  const definition = definitionSchema.parse({ ...DEFINITION, ...changes });
  const watch = await watching(db, { queue: { table: undefined, channels: [], definition }, ...options });
  await watch.stepper.arm(true);
  return { db, ...watch, step: (step) => watch.stepper.run(step) };
}

test('a template finds its table, its variants and its channels', async () => {
  const { ledger } = await opened();
  expect(ledger.profile).toMatchObject({
    table: { schema: SCHEMA, name: 'mail_work' },
    channels: ['mail_a', 'mail_quiet'],
  });
  expect(ledger.profile.gates.map(({ name }) => name)).toEqual(['limit', 'paused']);
  expect(ledger.profile.library).toBeUndefined();
});

test('a gate holds a ready row back in the ledger, in why and in the stepper', async () => {
  const { db, row, session, step } = await opened();
  await db.sql("UPDATE mail_lanes SET paused = name = 'a'; INSERT INTO mail_work (lane) VALUES ('a'), ('quiet')");
  const held = await row(1);
  expect(held.decision).toEqual({ next: 'wait', reason: 'its lane is paused (a)' });
  expect((await row(2)).decision).toEqual({ next: 'claim', reason: 'ready, and no lock seen; cannot tell: limit' });
  const why = await explainJob(session, '1');
  expect(why.standing).toContain('held back: its lane is paused');
  expect(why.gates.slice(-2)).toMatchObject([
    { name: 'limit', status: 'unknown' },
    { name: 'paused', status: 'fail' },
  ]);
  expect(await step({ actor: 'A', step: 'claim', job: '1' })).toMatchObject({ outcome: 'refused' });
  expect(await step({ actor: 'A', step: 'claim' })).toMatchObject({ jobs: ['2'] });
  await db.sql('UPDATE mail_lanes SET paused = false');
  await until(() => held.decision.next === 'claim');
});

test('a JSON payload names its job exactly, a control message names none, and an unowed hint is not missed', async () => {
  const { db, verdict, ledger } = await opened();
  await db.sql(`INSERT INTO mail_work VALUES (9007199254740993); NOTIFY mail_a, '{"job" : 9007199254740993}'`);
  expect(await verdict('9007199254740993')).toMatchObject({ wake: 'named' });
  await db.sql(`INSERT INTO mail_work (lane) VALUES ('a'), ('quiet'); NOTIFY mail_a, '{"type":"cancel","job":1}'`);
  expect(await verdict(1)).toMatchObject({ wake: 'no-hint' });
  expect(await verdict(2)).toMatchObject({ wake: 'silent-by-design', reason: expect.stringContaining('not opted in') });
  expect(ledger.hints.at(1)).toMatchObject({ class: 'control', key: null, outcome: 'not-inspected' });
});

test('a job that rang on a channel which has only just appeared is not accused', async () => {
  const { db, verdict, ledger } = await opened();
  await db.sql(
    `INSERT INTO mail_lanes VALUES ('b'); INSERT INTO mail_work (lane) VALUES ('b'); NOTIFY mail_b, '{"job":1}'`,
  );
  expect(await verdict(1)).toMatchObject({ wake: 'unknown' });
  expect(ledger.listener.channels).toContain('mail_b');
});

test('a hint that a throttle may have swallowed is not missed', async () => {
  const { db, verdict, ledger } = await opened({ payload: 'opaque', promise: { on: ['insert'], throttleMs: 60_000 } });
  await db.sql('NOTIFY mail_a');
  await until(() => ledger.hints.at(0)?.outcome === 'nothing-found');
  await db.sql('INSERT INTO mail_work DEFAULT VALUES');
  expect(await verdict(1)).toMatchObject({ wake: 'silent-by-design', basis: 'inferred' });
});

test('only the fixed payload is rung, on the profile’s channels', async () => {
  const { step } = await opened();
  const notify = (more) => step({ actor: 'P', step: 'notify', ...more });
  expect(await notify({ payload: '{"type":"cancel"}' })).toMatchObject({ outcome: 'refused' });
  expect(await notify({ channel: 'mail_control' })).toMatchObject({ outcome: 'refused' });
  expect((await notify()).sql.at(-1)).toContain("$1 = 'mail_a', $2 = '{}'");
});

test('with an unknown schema version it says so, writes nothing, and concludes at most inferred', async () => {
  const { db, ledger, verdict, step } = await opened({
    detect: { ...DEFINITION.detect, version: { sql: 'SELECT 9', from: 1, to: 3 } },
  });
  expect(ledger.profile.library.caveat).toBe('unknown schema version 9; the profile knows 1 to 3');
  await db.sql(`INSERT INTO mail_work DEFAULT VALUES; NOTIFY mail_a, '{"job":1}'`);
  expect(await verdict(1)).toMatchObject({ wake: 'named', basis: 'inferred' });
  expect(await step({ actor: 'A', step: 'claim' })).toMatchObject({ outcome: 'refused', sql: [] });
});

test.each([
  [{ state: 'j.nope' }, /cannot read .* \(column j.nope does not exist\); correct the profile/],
  [{ order: '{{nope}}' }, /uses \{\{nope\}\}, which is no placeholder/],
  [{ order: 'j.id; COMMIT; DELETE FROM {{table}}; SELECT 1' }, /multiple commands/],
  [{ detect: { table: 'other', columns: [] } }, /No example queue was found/],
])('a profile with %j is refused with the cause', async (changes, message) => {
  await expect(opened(changes)).rejects.toThrow(message);
});
