const table = (key: string) => `
  CREATE TABLE jobs (id ${key} PRIMARY KEY, status text NOT NULL DEFAULT 'pending', queue text NOT NULL DEFAULT 'mail',
    payload jsonb DEFAULT '{"to": "someone@example.com"}', created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz, finished_at timestamptz);
  CREATE INDEX ON jobs (created_at) WHERE status = 'pending';
  CREATE INDEX ON jobs (created_at)`;

export const BUSY_JOBS = { integer: table('bigserial'), uuid: table('uuid DEFAULT gen_random_uuid()') };

const PRODUCERS = 6;
const BATCH = 5;

/** Each transaction stays open for a moment, so that they commit out of order. */
const produce = (batches: number, everyMs: number) => `DO $$ DECLARE began timestamptz := clock_timestamp(); BEGIN
  FOR batch IN 1..${batches} LOOP
    FOR job IN 1..${BATCH} LOOP
      DECLARE key text; BEGIN
        INSERT INTO jobs DEFAULT VALUES RETURNING id INTO key;
        PERFORM pg_notify('bell', key);
      END;
    END LOOP;
    PERFORM pg_sleep(extract(epoch FROM began - clock_timestamp()) + (batch - random()) * ${everyMs / 1000});
    COMMIT;
  END LOOP; END $$`;

const WORK = `UPDATE jobs SET status = 'done', started_at = now(), finished_at = clock_timestamp()
  WHERE id = ANY (ARRAY(SELECT id FROM jobs WHERE status = 'pending' ORDER BY created_at LIMIT 200 FOR UPDATE SKIP LOCKED))`;

/** Producers that ring each job's id, and a worker that finishes jobs within milliseconds. */
export async function runBusyQueue(connect, jobsASecond: number, seconds: number) {
  const [worker, ...producers] = await Promise.all(Array.from({ length: PRODUCERS + 1 }, () => connect()));
  const batches = Math.round((jobsASecond * seconds) / PRODUCERS / BATCH);
  const began = performance.now();
  let tookMs = 0;
  const producing = Promise.all(
    producers.map((each) => each.query(produce(batches, (seconds * 1000) / batches))),
  ).finally(() => {
    tookMs = performance.now() - began;
  });
  const working = async () => {
    for (let isLast = false, taken = 1; !isLast || taken > 0; ) {
      isLast = tookMs > 0;
      taken = (await worker.query(`${WORK}; SELECT pg_sleep(0.003)`))[0].rowCount;
    }
  };
  await Promise.all([producing, working()]);
  await Promise.all([worker, ...producers].map((each) => each.end()));
  const jobs = batches * PRODUCERS * BATCH;
  return { jobs, perSecond: (1000 * jobs) / tookMs };
}
