import { LATER, NOW, PAST, UUID } from '../read-shape.ts';

export const THIRD = {
  luckygc_pg_queue: {
    table: 'pgmq_pending_queue',
    columns: `id bigserial PRIMARY KEY, create_time timestamp NOT NULL DEFAULT now(), topic varchar(100) NOT NULL,
      priority int NOT NULL DEFAULT 0, payload varchar NOT NULL, attempt int NOT NULL DEFAULT 0`,
    more: 'CREATE INDEX ON pgmq_pending_queue (topic, priority DESC, id)',
    usual: { topic: "'mail'", payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['ready', { attempt: 2 }, 'unknown'],
    ],
    fields: { queue: 'topic', createdAt: 'create_time' },
  },
  // It claims failed jobs too, and moves them to another table when no retry remains.
  andymitchell_pg_queue: {
    table: 'job_queue',
    columns: `job_id serial PRIMARY KEY, queue_name text NOT NULL, payload jsonb NOT NULL, status job_status NOT NULL DEFAULT '',
      start_after timestamptz NOT NULL DEFAULT now(), retries_remaining int NOT NULL DEFAULT 10, created_at timestamptz NOT NULL DEFAULT now(),
      status_updated_at timestamptz NOT NULL DEFAULT now(), custom_timeout_milliseconds int, last_keep_alive_at timestamptz NOT NULL DEFAULT now()`,
    more: `CREATE TYPE job_status AS ENUM ('', 'processing', 'failed'); CREATE INDEX ON job_queue (status);
      CREATE FUNCTION pick() RETURNS SETOF int LANGUAGE sql AS $$ SELECT job_id FROM job_queue
        WHERE (status = '' OR status = 'failed') AND start_after <= now() LIMIT 1 FOR UPDATE SKIP LOCKED $$`,
    usual: { queue_name: "'mail'", payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { start_after: LATER }],
      ['running', { status: "'processing'" }],
      ['scheduled', { status: "'failed'", retries_remaining: 9, start_after: LATER }],
    ],
    fields: { dueAt: 'start_after', queue: 'queue_name' },
  },
  sub0xdai_pg_queue: {
    table: 'queue_emails',
    columns: `id bigserial PRIMARY KEY, payload jsonb NOT NULL, status text NOT NULL DEFAULT 'pending',
      created_at timestamptz NOT NULL DEFAULT now(), processed_at timestamptz`,
    more: "CREATE INDEX ON queue_emails (created_at) WHERE status = 'pending'",
    usual: { payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['running', { status: "'processing'", processed_at: NOW }],
      ['done', { status: "'completed'", processed_at: NOW }],
    ],
    fields: { value: 'payload' },
  },
  // A job runs in the transaction that stamps it, so a stamp that others can see is its end.
  asyncpg_queue: {
    table: 'queue',
    columns:
      'id uuid PRIMARY KEY DEFAULT gen_random_uuid(), enqueued timestamp DEFAULT now(), dequeued timestamp, name text, data jsonb',
    more: 'CREATE INDEX ON queue (enqueued) WHERE dequeued IS NULL',
    usual: { name: "'mail'", data: "'{}'" },
    rows: [
      ['ready', {}],
      ['done', { dequeued: NOW }, 'unknown'],
    ],
    fields: { createdAt: 'enqueued', task: 'name' },
  },
  // Its tries count down.
  billenstein_pg_queue: {
    table: 'job',
    columns: `id text PRIMARY KEY DEFAULT gen_random_uuid(), queue text NOT NULL DEFAULT 'default', created_at timestamp NOT NULL DEFAULT now(),
      delayed_until timestamp NOT NULL DEFAULT now(), started_at timestamp, ended_at timestamp, tries int DEFAULT 1,
      retry_delay int DEFAULT 10, timeout int DEFAULT 3600, worker_id text, payload jsonb, result jsonb`,
    more: `CREATE FUNCTION reserve() RETURNS SETOF job LANGUAGE sql AS $$ UPDATE job SET started_at = now(), worker_id = 'w' WHERE id IN (
      SELECT id FROM job WHERE now() >= delayed_until AND started_at IS NULL AND tries > 0 FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING * $$`,
    usual: { payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { delayed_until: LATER }],
      ['running', { started_at: NOW, worker_id: "'w'" }],
      ['done', { started_at: NOW, worker_id: "'w'", ended_at: NOW, result: "'{}'" }],
      ['failed', { tries: 0, result: "'{}'" }],
    ],
    fields: { dueAt: 'delayed_until', finishedAt: 'ended_at' },
  },
  orkon_pg_queue: {
    table: '__pg_queue_jobs',
    columns: 'id bigserial, queue varchar(255) NOT NULL, data json NOT NULL',
    more: 'CREATE INDEX ON __pg_queue_jobs (queue)',
    rows: [['ready', { queue: "'mail'", data: "'{}'" }]],
    fields: { queue: 'queue', value: 'data' },
  },
  django_postgres_queue: {
    table: 'dpq_job',
    columns: `id bigserial PRIMARY KEY, created_at timestamptz NOT NULL, execute_at timestamptz NOT NULL, priority int NOT NULL,
      task varchar(255) NOT NULL, args jsonb NOT NULL`,
    more: 'CREATE INDEX ON dpq_job (priority DESC, created_at)',
    usual: { created_at: PAST, execute_at: PAST, priority: 0, task: "'mail'", args: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { execute_at: LATER }],
    ],
    fields: { dueAt: 'execute_at', task: 'task' },
  },
  // Only its code says that priority 4 holds a message back.
  django_mailer: {
    table: 'mailer_message',
    columns:
      'id bigserial PRIMARY KEY, message_data text NOT NULL, when_added timestamptz NOT NULL, priority smallint NOT NULL, retry_count int NOT NULL',
    usual: { message_data: "'x'", when_added: PAST, priority: 2, retry_count: 0 },
    rows: [
      ['ready', {}],
      ['scheduled', { priority: 4, retry_count: 1 }, 'unknown'],
    ],
    fields: { value: 'message_data', attempts: 'retry_count' },
  },
  lakekeeper: {
    table: 'task',
    columns: `task_id uuid PRIMARY KEY, warehouse_id uuid, queue_name text NOT NULL, status task_status NOT NULL, picked_up_at timestamptz,
      scheduled_for timestamptz NOT NULL DEFAULT now(), attempt int NOT NULL DEFAULT 0, parent_task_id uuid, task_data jsonb NOT NULL,
      last_heartbeat_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz`,
    more: "CREATE TYPE task_status AS ENUM ('running', 'scheduled', 'should-stop'); CREATE INDEX ON task (queue_name, status, scheduled_for)",
    usual: { task_id: UUID, warehouse_id: UUID, queue_name: "'purge'", status: "'scheduled'", task_data: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { scheduled_for: LATER }],
      ['running', { status: "'running'", picked_up_at: NOW, last_heartbeat_at: NOW, attempt: 1 }],
    ],
    fields: { dueAt: 'scheduled_for', pickedUpAt: 'picked_up_at', value: 'task_data' },
  },
  tomorrow_outbox: {
    table: 'outbox_kafka',
    columns: `id bigserial PRIMARY KEY, created timestamp NOT NULL, processed timestamp, topic varchar(128) NOT NULL, key varchar(128),
      value bytea NOT NULL, headers jsonb`,
    more: 'CREATE INDEX ON outbox_kafka (id) WHERE processed IS NULL',
    usual: { created: PAST, topic: "'paid'", value: "'{}'" },
    rows: [
      ['ready', {}],
      ['done', { processed: NOW }],
    ],
    fields: { finishedAt: 'processed', queue: 'topic' },
  },
  inst_jobs: {
    table: 'delayed_jobs',
    columns: `id bigserial PRIMARY KEY, priority int DEFAULT 0, attempts int DEFAULT 0, handler text, last_error text, queue text,
      run_at timestamp, locked_at timestamp, failed_at timestamp, locked_by text, created_at timestamp, tag text, max_attempts int, strand text,
      next_in_strand bool NOT NULL DEFAULT true, max_concurrent int NOT NULL DEFAULT 1, expires_at timestamp, singleton text`,
    more: 'CREATE INDEX ON delayed_jobs (priority, run_at, queue) WHERE locked_at IS NULL AND next_in_strand',
    usual: { handler: "'x'", queue: "'canvas'", run_at: PAST, created_at: PAST, max_attempts: 3 },
    rows: [
      ['ready', {}],
      ['ready', { attempts: 1, last_error: "'no'" }],
      ['scheduled', { run_at: LATER }],
      ['running', { locked_at: NOW, locked_by: "'host:1'" }],
    ],
    fields: { dueAt: 'run_at', owner: 'locked_by' },
  },
  penpot: {
    table: 'tasks',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), queue text NOT NULL, created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      modified_at timestamptz NOT NULL DEFAULT clock_timestamp(), completed_at timestamptz, scheduled_at timestamptz NOT NULL, name text NOT NULL,
      props bytea NOT NULL, error_text text, retry_num smallint NOT NULL DEFAULT 0, status text NOT NULL DEFAULT 'new'`,
    more: 'CREATE INDEX ON tasks (scheduled_at, queue)',
    usual: { queue: "'default'", scheduled_at: PAST, name: "'mail'", props: "'{}'" },
    rows: [
      ['ready', {}],
      ['scheduled', { status: "'retry'", retry_num: 1, error_text: "'no'", scheduled_at: LATER }],
      ['done', { status: "'completed'", completed_at: NOW }],
      ['failed', { status: "'failed'", error_text: "'no'" }],
    ],
    fields: { dueAt: 'scheduled_at', attempts: 'retry_num', value: 'props' },
  },
  yoomoney_db_queue: {
    table: 'scheduled_tasks',
    columns: `id bigserial PRIMARY KEY, queue_name varchar(100) NOT NULL UNIQUE, payload varchar(100), created_at timestamptz DEFAULT now(),
      next_process_at timestamptz DEFAULT now(), attempt int DEFAULT 0, reenqueue_attempt int DEFAULT 0, total_attempt int DEFAULT 0`,
    rows: [
      ['ready', { queue_name: "'mail'" }],
      ['scheduled', { queue_name: "'pdf'", next_process_at: LATER, total_attempt: 4 }],
    ],
    fields: { dueAt: 'next_process_at', attempts: 'attempt' },
  },
  // A failed job waits for its retry, and a dead one has ended.
  ferrlabs_queue: {
    table: 'jobs',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), queue text NOT NULL, payload jsonb NOT NULL,
      status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'done', 'failed', 'cancelled', 'dead')),
      priority int NOT NULL DEFAULT 0, attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 3, run_at timestamptz NOT NULL DEFAULT now(),
      locked_at timestamptz, locked_by text, last_error text, org_id uuid, started_at timestamptz, completed_at timestamptz`,
    more: "CREATE INDEX ON jobs (queue, status, priority DESC, run_at) WHERE status IN ('queued', 'failed')",
    usual: { queue: "'mail'", payload: "'{}'" },
    rows: [
      ['ready', {}],
      ['running', { status: "'running'", attempts: 1, locked_at: NOW, locked_by: "'w'", started_at: NOW }],
      ['scheduled', { status: "'failed'", attempts: 1, last_error: "'no'", started_at: NOW, run_at: LATER }],
      ['done', { status: "'done'", attempts: 1, started_at: NOW, completed_at: NOW }],
      ['failed', { status: "'dead'", attempts: 3, last_error: "'no'", started_at: NOW, completed_at: NOW }],
    ],
    fields: { dueAt: 'run_at', owner: 'locked_by' },
  },
  picker: {
    table: 'task_queue',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), kind text NOT NULL, payload jsonb, status text NOT NULL DEFAULT 'pending',
      created_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, finished_at timestamptz, error_message text`,
    usual: { kind: "'mail'" },
    rows: [
      ['ready', {}],
      ['running', { status: "'running'", started_at: NOW }],
      ['done', { status: "'completed'", started_at: NOW, finished_at: NOW }],
      ['failed', { status: "'failed'", started_at: NOW, finished_at: NOW, error_message: "'no'" }],
    ],
    fields: { task: 'kind', error: 'error_message' },
  },
};
