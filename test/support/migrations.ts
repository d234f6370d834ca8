import { setTimeout as pause } from 'node:timers/promises';

/** Jobs go to the first of 60 partitions, and ring `bell` with their id. */
export const PARTITIONED_JOBS = `
  CREATE TABLE jobs (id bigserial, status text NOT NULL DEFAULT 'pending', part int NOT NULL DEFAULT 0,
    PRIMARY KEY (id, part)) PARTITION BY LIST (part);
  ${Array.from({ length: 60 }, (_, n) => `CREATE TABLE p${n} PARTITION OF jobs FOR VALUES IN (${n})`).join('; ')}`;

const ENQUEUE = `WITH job AS (INSERT INTO p0 DEFAULT VALUES RETURNING id) SELECT pg_notify('bell', id::text) FROM job`;

/** Locks a partition and then its parent, the opposite order to a read's, while 50 jobs a second come in. */
export async function migrateBesideTraffic(connect, migrations: number) {
  const [migrator, producer] = [await connect(), await connect()];
  const outcome = { deadlocks: 0, jobs: 0, longestMs: 0 };
  let migrating = true;
  const producing = (async () => {
    for (; migrating; outcome.jobs++) await Promise.all([producer.query(ENQUEUE), pause(20)]);
  })();
  for (let done = 0; done < migrations; done++) {
    const began = performance.now();
    try {
      await migrator.query('BEGIN; TRUNCATE p59');
      await pause(Math.random() * 10);
      await migrator.query('ALTER TABLE jobs DETACH PARTITION p59; COMMIT');
      await migrator.query('ALTER TABLE jobs ATTACH PARTITION p59 FOR VALUES IN (59)');
    } catch (error) {
      if (error.code !== '40P01') throw error;
      outcome.deadlocks++;
      await migrator.query('ROLLBACK');
    }
    outcome.longestMs = Math.max(outcome.longestMs, performance.now() - began);
    await pause(20);
  }
  migrating = false;
  await producing;
  return outcome;
}
