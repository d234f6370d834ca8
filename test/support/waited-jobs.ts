/** An hour of jobs, one a second, and the ids of three of them. */
export const WAITED_JOBS = {
  sql: `CREATE TABLE jobs (id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending',
      payload jsonb NOT NULL DEFAULT '{"to": "someone@example.com"}',
      created_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, finished_at timestamptz);
    CREATE INDEX ON jobs (id) WHERE status = 'pending';
    INSERT INTO jobs (status, created_at, started_at, finished_at)
      SELECT 'done', at, at + wait, at + wait + interval '20 ms'
      FROM generate_series(1, 3600) n, LATERAL (SELECT now() - (3700 - n) * interval '1 s' AS at,
        CASE n WHEN 100 THEN interval '20 s' ELSE interval '5 ms' END AS wait) times;
    INSERT INTO jobs (created_at) VALUES (now() - interval '90 s');
    ANALYZE jobs`,
  prompt: '50',
  late: '100',
  ready: '3601',
};
