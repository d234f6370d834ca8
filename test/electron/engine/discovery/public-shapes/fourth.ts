import { epoch, LATER, NOW, PAST, UUID } from '../read-shape.ts';

const SOON = "now() + interval '5 minutes'";

export const FOURTH = {
  // A claim hands out a receipt and pushes the due time forward.
  pgjobq: {
    table: 'jobs',
    columns: `queue_id int, id uuid, expires_at timestamp NOT NULL, delivery_attempts int NOT NULL, available_at timestamp NOT NULL,
      receipt_handle bigint, body bytea NOT NULL, attributes jsonb, PRIMARY KEY (queue_id, id)`,
    more: 'CREATE INDEX ON jobs (available_at, expires_at)',
    usual: {
      queue_id: 1,
      id: UUID,
      expires_at: "now() + interval '7 days'",
      delivery_attempts: 0,
      available_at: PAST,
      body: "'x'",
    },
    rows: [
      ['ready', {}],
      ['scheduled', { available_at: LATER }],
      ['running', { available_at: SOON, receipt_handle: 17, delivery_attempts: 1 }, 'unknown'],
    ],
    fields: { dueAt: 'available_at', attempts: 'delivery_attempts' },
  },
  // It retries a failed job, which only its claim shows.
  rverton_pgjobs: {
    table: 'jobs',
    columns: `id serial PRIMARY KEY, type_name text NOT NULL, status text NOT NULL, queue text NOT NULL, data text NOT NULL, error text,
      attempt int DEFAULT 0, created_at timestamp NOT NULL DEFAULT now(), scheduled_at timestamp, started_at timestamp, finished_at timestamp`,
    more: 'CREATE INDEX ON jobs (status)',
    usual: { type_name: "'Mail'", status: "'new'", queue: "'default'", data: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { scheduled_at: LATER }],
      ['done', { status: "'finished'", attempt: 1, started_at: NOW, finished_at: NOW }],
      ['ready', { status: "'failed'", attempt: 1, error: "'no'", started_at: NOW, finished_at: NOW }, 'unknown'],
    ],
    fields: { dueAt: 'scheduled_at', queue: 'queue' },
  },
  pgjobserver: {
    table: 'jobs',
    columns:
      'channel_name text NOT NULL, status job_status NOT NULL, target_id int, payload json, updated timestamp NOT NULL, id serial',
    more: "CREATE TYPE job_status AS ENUM ('new', 'initializing', 'initialized', 'running', 'success', 'error');",
    usual: { channel_name: "'mail'", updated: NOW },
    rows: [
      ['ready', { status: "'new'" }],
      ['running', { status: "'initializing'" }, 'unknown'],
      ['running', { status: "'running'" }],
      ['done', { status: "'success'" }],
      ['failed', { status: "'error'" }],
    ],
    fields: { queue: 'channel_name' },
  },
  janet_pgjobq: {
    table: 'jobq',
    columns: 'jobid bigserial PRIMARY KEY, position bigserial, q text, data text, result text, completedat bigint',
    more: 'CREATE INDEX ON jobq (q); CREATE INDEX ON jobq (completedat)',
    usual: { q: "'mail'", data: "'{}'" },
    rows: [
      ['ready', {}],
      ['done', { result: "'ok'", completedat: epoch(NOW) }],
    ],
    fields: { finishedAt: 'completedat', value: 'data' },
  },
  pgtaskqueue: {
    table: 'task_queue',
    columns: 'id bigserial PRIMARY KEY, queued timestamp NOT NULL DEFAULT statement_timestamp()',
    rows: [['ready', {}]],
    fields: { createdAt: 'queued' },
  },
  // A "waiting" task waits for a signal, and not for a worker.
  pgtask: {
    table: 'tasks',
    columns: `id uuid PRIMARY KEY, queue_name text NOT NULL, task_name text NOT NULL, payload jsonb NOT NULL,
      state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'running', 'waiting', 'succeeded', 'failed', 'cancelled')),
      priority smallint NOT NULL DEFAULT 0, run_at timestamptz NOT NULL DEFAULT statement_timestamp(), attempt int NOT NULL DEFAULT 0,
      max_attempts int NOT NULL DEFAULT 5, lease_token uuid, lease_owner uuid, lease_expires_at timestamptz, cancel_requested_at timestamptz,
      completed_at timestamptz, error jsonb, scheduled_for timestamptz, parent_task_id uuid`,
    more: `CREATE INDEX ON tasks (queue_name, priority DESC, run_at, id) WHERE state = 'pending';
      CREATE INDEX ON tasks (queue_name, lease_expires_at, id) WHERE state = 'running';
      CREATE INDEX ON tasks (queue_name, id) WHERE state IN ('pending', 'running', 'waiting');
      CREATE FUNCTION claim() RETURNS SETOF uuid LANGUAGE sql AS $$ SELECT id FROM tasks
        WHERE state = 'pending' AND run_at <= now() AND attempt < max_attempts LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED $$`,
    usual: { id: UUID, queue_name: "'mail'", task_name: "'send'", payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { run_at: LATER }],
      ['running', { state: "'running'", attempt: 1, lease_token: UUID, lease_owner: UUID, lease_expires_at: SOON }],
      ['scheduled', { state: "'waiting'", attempt: 1 }, 'unknown'],
      ['done', { state: "'succeeded'", attempt: 1, completed_at: NOW }],
    ],
    fields: { dueAt: 'run_at', leaseUntil: 'lease_expires_at', owner: 'lease_owner' },
  },
  // Its numbers are in the application alone.
  airtrack: {
    table: 'email',
    columns: `id serial PRIMARY KEY, created_at timestamp NOT NULL, updated_at timestamp NOT NULL, retry_after timestamp, status int NOT NULL,
      retries int NOT NULL, job bytea NOT NULL`,
    more: 'CREATE INDEX ON email (status)',
    usual: { created_at: PAST, updated_at: PAST, status: 1, retries: 0, job: "'x'" },
    rows: [
      ['ready', {}, 'unknown'],
      ['scheduled', { retries: 1, retry_after: LATER }, 'unknown'],
      ['failed', { status: 0, retries: 4, retry_after: PAST }, 'unknown'],
    ],
    fields: { dueAt: 'retry_after', attempts: 'retries' },
  },
  // A mail that is given up has no next attempt.
  rems: {
    table: 'email_outbox',
    columns: `id serial PRIMARY KEY, email jsonb NOT NULL, created timestamptz NOT NULL DEFAULT now(), latest_attempt timestamptz,
      latest_error text NOT NULL DEFAULT '', next_attempt timestamptz DEFAULT now(), backoff interval NOT NULL DEFAULT '10 seconds',
      deadline timestamptz NOT NULL DEFAULT now()`,
    usual: { email: "'{}'", deadline: "now() + interval '2 days'" },
    rows: [
      ['ready', {}],
      ['scheduled', { latest_attempt: NOW, latest_error: "'no'", next_attempt: SOON }],
      ['failed', { latest_attempt: NOW, latest_error: "'no'", next_attempt: 'NULL', deadline: PAST }, 'unknown'],
    ],
    fields: { dueAt: 'next_attempt' },
  },
  zehelein_outbox: {
    table: 'outbox',
    columns: `id uuid PRIMARY KEY, aggregate_type text NOT NULL, message_type text NOT NULL, segment text, payload jsonb NOT NULL,
      locked_until timestamptz NOT NULL DEFAULT to_timestamp(0), created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      processed_at timestamptz, abandoned_at timestamptz, started_attempts smallint NOT NULL DEFAULT 0, finished_attempts smallint NOT NULL DEFAULT 0`,
    more: 'CREATE INDEX ON outbox (created_at); CREATE INDEX ON outbox (processed_at); CREATE INDEX ON outbox (locked_until)',
    usual: { id: UUID, aggregate_type: "'movie'", message_type: "'created'", payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['running', { locked_until: SOON, started_attempts: 1 }],
      ['done', { locked_until: PAST, processed_at: NOW, started_attempts: 1, finished_attempts: 1 }],
      ['failed', { locked_until: PAST, abandoned_at: NOW, started_attempts: 5, finished_attempts: 5 }],
    ],
    fields: { leaseUntil: 'locked_until', finishedAt: 'processed_at' },
  },
  // Its claim works out the wait from the last retry and the number of retries.
  crates_io: {
    table: 'background_jobs',
    columns: `id bigserial PRIMARY KEY, job_type text NOT NULL, data jsonb NOT NULL, retries int NOT NULL DEFAULT 0,
      last_retry timestamptz NOT NULL DEFAULT '1970-01-01', created_at timestamptz NOT NULL DEFAULT now(), priority smallint NOT NULL DEFAULT 0`,
    more: 'CREATE INDEX ON background_jobs (priority DESC, id)',
    usual: { job_type: "'render'", data: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { retries: 3, last_retry: NOW }, 'unknown'],
    ],
    fields: { task: 'job_type', attempts: 'retries' },
  },
};
