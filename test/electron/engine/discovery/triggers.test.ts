import { expect, test } from 'vitest';
import { triggersStatement } from '../../../../electron/engine/discovery/triggers.ts';
import { databaseWith } from './query.ts';

test("a partition's copy of a trigger is listed, and a foreign key's triggers are not", async () => {
  const { query } = await databaseWith(`CREATE TABLE owners (id int PRIMARY KEY);
    CREATE TABLE jobs (id int PRIMARY KEY, owner int REFERENCES owners) PARTITION BY RANGE (id);
    CREATE TABLE part PARTITION OF jobs DEFAULT;
    CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NOTIFY bell; RETURN NULL; END';
    CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`);
  const [triggers] = await query.read([triggersStatement('jobs')]);
  expect(triggers.map(({ name, table }) => `${name} on ${table}`)).toEqual(['ring on jobs', 'ring on part']);
});
