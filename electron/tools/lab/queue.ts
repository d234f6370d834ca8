export const DATABASE = 'lab';
/** No superuser, so that a revoked privilege or a row policy really binds it. */
export const ROLE = 'app';
export const TABLE = 'jobs';
export const CHANNEL = 'til_jobs';

export const CREATE_QUEUE = `
CREATE TABLE ${TABLE} (
  id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  status      text NOT NULL DEFAULT 'pending',
  payload     jsonb NOT NULL DEFAULT '{}',
  run_at      timestamptz NOT NULL DEFAULT now(),
  created_at  timestamptz NOT NULL DEFAULT now(),
  claimed_at  timestamptz,
  finished_at timestamptz,
  lease_until timestamptz
);
CREATE INDEX ${TABLE}_claim ON ${TABLE} (run_at, id) WHERE status = 'pending'`;
