// Tables that are only referred to are cut down to their keys. A claim that an ORM or PostgREST sends is in its usual form.
import { each } from './parts.ts';

const rpc = (
  fn,
  args,
  json,
) => `WITH pgrst_source AS (SELECT "pgrst_call".* FROM (SELECT {{'${json}'}}::json AS json_data) pgrst_payload,
  LATERAL (SELECT * FROM json_to_record(pgrst_payload.json_data) AS _(${args.map(([a, t]) => `"${a}" ${t}`).join(', ')}) LIMIT 1) pgrst_body,
  LATERAL "${fn}"(${args.map(([a]) => `"${a}" := pgrst_body."${a}"`).join(', ')}) pgrst_call)
  SELECT null::bigint AS total_result_set, pg_catalog.count(_postgrest_t) AS page_total, coalesce(json_agg(_postgrest_t), '[]') AS body
  FROM (SELECT "record".* FROM "pgrst_source" AS "record") _postgrest_t`;
const EPOCH = 'floor(extract(epoch FROM now()))::int';
const ONE = "'00000000-0000-4000-8000-000000000001'";
const SETTLE = `settled_at = now(), locked_by = NULL, locked_until = NULL, recipient_email = NULL, payload = NULL,
  retention_state = 'anonymized', anonymized_at = now(), updated_at = now()`;
const SNAG =
  "errors = errors || jsonb_build_array(jsonb_build_object('attempt', attempt, 'at', now(), 'message', 'timed out'))";

export const FOURTH = {
  // Pg::Queue on CPAN (RMZG), a library: the job runs inside the claim's transaction, and a failed run is rolled back.
  perl_pg_queue: {
    table: 'queuetest',
    columns: 'id serial PRIMARY KEY, available boolean DEFAULT true, processed timestamp, item text',
    more: 'CREATE INDEX queuetest_available_idx ON queuetest (id) WHERE available',
    add: { item: "'work item ' || :n" },
    ready: 'available',
    claim: `UPDATE queuetest SET available=false WHERE id = (SELECT id FROM queuetest WHERE available ORDER BY id LIMIT 1
      FOR UPDATE SKIP LOCKED) RETURNING id,item`,
    inTransaction: true,
    done: 'available = false, processed = now()',
  },

  // Cap-go/capgo, an application, as of its first queue migration: pg_cron calls a function that runs and deletes jobs; processing is never set.
  capgo: {
    table: 'job_queue',
    before: `CREATE TABLE workers (id serial PRIMARY KEY, locked boolean NOT NULL DEFAULT false);
      INSERT INTO workers (locked) SELECT false FROM generate_series(1, 10)`,
    columns: `job_id serial PRIMARY KEY, job_type text NOT NULL CHECK (job_type IN ('TRIGGER', 'APP_DELETE', 'APP_VERSION_DELETE', 'DEVICE_DELETE')),
      payload text NOT NULL, processing boolean NOT NULL DEFAULT false, created_at timestamptz DEFAULT now()`,
    more: `CREATE FUNCTION process_current_jobs_if_unlocked() RETURNS void LANGUAGE plpgsql AS $$
      DECLARE w record; j record;
      BEGIN
        SELECT * INTO w FROM workers FOR UPDATE SKIP LOCKED LIMIT 1;
        IF w IS NOT NULL THEN
          FOR j IN SELECT * FROM job_queue FOR UPDATE SKIP LOCKED LOOP
            PERFORM pg_sleep(20);
            DELETE FROM job_queue WHERE job_id = j.job_id;
          END LOOP;
          UPDATE workers SET locked = false WHERE id = w.id;
        END IF;
      END $$`,
    add: { job_type: "'TRIGGER'", payload: "json_build_object('n', :n)::text" },
    ready: 'true',
    claim: 'SELECT process_current_jobs_if_unlocked()',
    done: 'DELETE',
  },

  // CavalcanteGestor/olifantcrm, an application: claims through a Supabase RPC; no column says when a job ended.
  olifantcrm: {
    table: 'jobs',
    before: `CREATE TABLE tenants (id uuid PRIMARY KEY); INSERT INTO tenants VALUES (${ONE})`,
    columns: `id bigserial PRIMARY KEY, tenant_id uuid REFERENCES tenants (id) ON DELETE CASCADE, type text NOT NULL, payload_json jsonb NOT NULL,
      status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'done', 'failed')), run_at timestamptz NOT NULL DEFAULT now(),
      attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 10, locked_at timestamptz, locked_by text, last_error text,
      created_at timestamptz NOT NULL DEFAULT now()`,
    more: `CREATE INDEX jobs_ready_idx ON jobs (status, run_at) WHERE status = 'queued'; CREATE INDEX idx_jobs_tenant_id ON jobs (tenant_id);
      CREATE FUNCTION dequeue_jobs(p_limit int, p_worker_id text) RETURNS SETOF jobs LANGUAGE plpgsql SECURITY DEFINER AS $$
      BEGIN
        RETURN QUERY WITH picked AS (SELECT j.id FROM jobs j WHERE j.status = 'queued' AND j.run_at <= now()
          ORDER BY j.run_at, j.id FOR UPDATE SKIP LOCKED LIMIT p_limit),
        updated AS (UPDATE jobs j SET status = 'running', locked_at = now(), locked_by = p_worker_id, attempts = j.attempts + 1
          WHERE j.id IN (SELECT id FROM picked) RETURNING j.*)
        SELECT * FROM updated;
      END $$`,
    add: { tenant_id: ONE, type: ':queue', payload_json: "jsonb_build_object('message_id', :n)" },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'queued' AND run_at <= now()",
    claim: rpc(
      'dequeue_jobs',
      [
        ['p_limit', 'integer'],
        ['p_worker_id', 'text'],
      ],
      '{"p_limit":10,"p_worker_id":"host:41"}',
    ),
    inTransaction: true,
    start: "status = 'running', locked_at = now(), locked_by = 'host:41', attempts = attempts + 1",
    done: "status = 'done', locked_at = NULL, locked_by = NULL, last_error = NULL",
    retry: `status = 'queued', run_at = now() + least(60, 0.5 * 2 ^ (attempts - 1)) * interval '1 s', locked_at = NULL, locked_by = NULL,
      last_error = 'Error: timed out'`,
    fail: "status = 'failed', locked_at = NULL, locked_by = NULL, last_error = 'Error: timed out'",
    runs: 10,
  },

  // bams22/event-outboxer, a library, as of migration V004 with no archive: attempts counts retries only, and dead events are DISABLED.
  bams22_event_store: {
    table: 'events',
    columns: `id uuid PRIMARY KEY, event_type varchar(128) NOT NULL, payload jsonb NOT NULL, payload_class varchar(512) NOT NULL,
      priority smallint NOT NULL DEFAULT 0, attempts int NOT NULL DEFAULT 0, status varchar(16) NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(), run_at timestamptz NOT NULL DEFAULT now(), claimed_by varchar(64), claimed_at timestamptz,
      last_fail_reason text, trace_context jsonb, version bigint NOT NULL DEFAULT 0, dedup_key varchar(256),
      CHECK (status IN ('PENDING', 'PROCESSING', 'DISABLED')), CHECK (attempts >= 0), CHECK (version >= 0), CHECK (priority BETWEEN -32768 AND 32767),
      CHECK ((status = 'PROCESSING' AND claimed_by IS NOT NULL AND claimed_at IS NOT NULL) OR status <> 'PROCESSING')`,
    more: `CREATE INDEX idx_events_ready ON events (event_type, priority DESC, run_at) WHERE status = 'PENDING';
      CREATE INDEX idx_events_processing_by_worker ON events (claimed_by) WHERE status = 'PROCESSING';
      CREATE INDEX idx_events_processing_claimed_at ON events (claimed_at) WHERE status = 'PROCESSING';
      CREATE INDEX idx_events_disabled_created_at ON events (created_at, id) WHERE status = 'DISABLED';
      CREATE UNIQUE INDEX ON events (event_type, dedup_key) WHERE status = 'PENDING' AND dedup_key IS NOT NULL`,
    add: {
      id: 'gen_random_uuid()',
      event_type: ':queue',
      payload: "jsonb_build_object('n', :n)",
      payload_class: "'com.shop.OrderPlaced'",
      status: "'PENDING'",
      run_at: 'now()',
    },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'PENDING' AND run_at <= now()",
    claim: `WITH picked AS (SELECT id FROM events WHERE event_type = {{'mail'}} AND status = 'PENDING' AND run_at <= now()
      ORDER BY priority DESC, run_at LIMIT {{10}} FOR UPDATE SKIP LOCKED)
      UPDATE events e SET status = 'PROCESSING', claimed_by = {{'host-41'}}, claimed_at = now(), version = version + 1 FROM picked WHERE e.id = picked.id
      RETURNING e.id, e.event_type, e.payload, e.payload_class, e.priority, e.attempts, e.created_at, e.claimed_at, e.trace_context, e.version`,
    start: "status = 'PROCESSING', claimed_by = 'host-41', claimed_at = now(), version = version + 1",
    done: 'DELETE',
    retry: `status = 'PENDING', claimed_by = NULL, claimed_at = NULL, attempts = attempts + 1, version = version + 1,
      last_fail_reason = 'timed out', run_at = now() + 2 ^ attempts * interval '30 s'`,
    fail: "status = 'DISABLED', claimed_by = NULL, claimed_at = NULL, version = version + 1, last_fail_reason = 'timed out'",
  },

  // Pernix-Labs/pernix-outbox-relay, a relay, with ordering None: one leader under an advisory lock; a row out of retries is dropped.
  pernix_outbox_relay: {
    table: 'outbox',
    columns: `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, tx_id xid8 NOT NULL DEFAULT pg_current_xact_id(), message_key bytea,
      payload bytea NOT NULL, headers jsonb NOT NULL DEFAULT '{}', route text, created_at timestamptz NOT NULL DEFAULT now(),
      retry_count integer NOT NULL DEFAULT 0, next_attempt_at timestamptz NOT NULL DEFAULT now(), last_error text, source_outbox text,
      source_id bigint, source_destination text, dead_lettered_at timestamptz, dead_letter_reason text, dead_letter_attempts integer,
      CHECK (jsonb_typeof(headers) = 'object'), CHECK (NOT jsonb_path_exists(headers, '$.* ? (@.type() != "string")')), CHECK (retry_count >= 0),
      CHECK ((source_outbox IS NULL) = (source_id IS NULL)), CHECK (route ~ '^[a-z0-9][a-z0-9._-]{0,62}$')`,
    more: `CREATE INDEX outbox_tx_id_id_idx ON outbox (tx_id, id);
      CREATE INDEX outbox_failed_message_key_idx ON outbox (message_key, next_attempt_at) WHERE retry_count > 0;
      CREATE UNIQUE INDEX outbox_source_uq ON outbox (source_outbox, source_id) WHERE source_outbox IS NOT NULL;
      ALTER TABLE outbox SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000)`,
    add: {
      message_key: "convert_to('order-' || :n, 'UTF8')",
      payload: "convert_to(json_build_object('n', :n)::text, 'UTF8')",
      route: ':queue',
    },
    ready: 'next_attempt_at <= now()',
    claim: `SELECT id AS "Id", tx_id AS "Order", message_key AS "Key", payload AS "Payload",
      CASE WHEN (headers) IS NULL AND (true) IS NOT TRUE THEN pg_catalog.convert_to('{}', 'UTF8') ELSE pg_catalog.convert_to((headers)::text, 'UTF8') END AS "Headers",
      created_at AS "CreatedAt", retry_count AS "RetryCount", next_attempt_at AS "NextAttemptAt", true AS "IsDue", last_error AS "LastError", route AS "Route"
      FROM outbox WHERE next_attempt_at <= pg_catalog.now() AND id <> ALL({{ARRAY[]::bigint[]}}) ORDER BY id LIMIT {{500}}`,
    done: 'DELETE',
    retry:
      "retry_count = retry_count + 1, next_attempt_at = now() + 2 ^ retry_count * interval '10 s', last_error = 'timed out'",
    fail: 'DELETE',
    runs: 4,
  },

  // ZeroAlloc-Net/ZeroAlloc.Outbox, a library, EF Core store before it had leases: the status is a number (0 pending, 1 sent, 2 dead).
  zeroalloc_outbox: {
    table: '"OutboxMessages"',
    columns: `"Id" uuid PRIMARY KEY, "TypeName" varchar(256) NOT NULL, "Payload" bytea NOT NULL, "Status" integer NOT NULL, "RetryCount" integer NOT NULL,
      "NextRetryAt" timestamptz NOT NULL, "CreatedAt" timestamptz NOT NULL, "ProcessedAt" timestamptz, "DeadLetterError" text`,
    more: 'CREATE INDEX "IX_OutboxMessages_Status_NextRetryAt" ON "OutboxMessages" ("Status", "NextRetryAt")',
    add: {
      Id: 'gen_random_uuid()',
      TypeName: ':queue',
      Payload: "convert_to(json_build_object('n', :n)::text, 'UTF8')",
      Status: '0',
      RetryCount: '0',
      NextRetryAt: 'now()',
      CreatedAt: 'now()',
    },
    ready: '"Status" = 0 AND "NextRetryAt" <= now()',
    claim: `SELECT ${each('Id CreatedAt DeadLetterError NextRetryAt Payload ProcessedAt RetryCount Status TypeName', (c) => `o."${c}"`)}
      FROM "OutboxMessages" AS o WHERE o."Status" = 0 AND o."NextRetryAt" <= {{now()}} ORDER BY o."CreatedAt" LIMIT {{50}}`,
    done: '"Status" = 1, "ProcessedAt" = now()',
    retry: `"RetryCount" = "RetryCount" + 1, "NextRetryAt" = now() + 2 ^ "RetryCount" * interval '30 s'`,
    fail: `"Status" = 2, "DeadLetterError" = 'timed out', "ProcessedAt" = now()`,
    cancel: 'DELETE',
  },

  // dimileeh/agent-workspace-fabric, an application, its table of clean-up requests: SQLAlchemy selects, then updates; no retries.
  agent_workspace_fabric: {
    table: 'service_gc_requests',
    columns: `id varchar(64) PRIMARY KEY, status varchar(32) NOT NULL, node_id varchar(64), requested_at timestamptz NOT NULL, deadline_at timestamptz,
      claimed_at timestamptz, finished_at timestamptz, params json NOT NULL, result json, error_code varchar(128), error_message varchar(2048),
      created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL`,
    more: `CREATE INDEX ix_service_gc_requests_status ON service_gc_requests (status);
      CREATE INDEX ix_service_gc_requests_requested_at ON service_gc_requests (requested_at)`,
    add: {
      id: "'gc_' || md5(:n::text)",
      status: "'pending'",
      node_id: "'local'",
      requested_at: 'now()',
      deadline_at: "now() + interval '15 min'",
      params: "json_build_object('limit', :n)",
      created_at: 'now()',
      updated_at: 'now()',
    },
    ready: "status = 'pending'",
    claim: `SELECT ${each('id status node_id requested_at deadline_at claimed_at finished_at params result error_code error_message created_at updated_at', (c) => `service_gc_requests.${c}`)}
      FROM service_gc_requests WHERE service_gc_requests.status = {{'pending'}}::VARCHAR
      AND (service_gc_requests.node_id = {{'local'}}::VARCHAR OR service_gc_requests.node_id IS NULL)
      ORDER BY service_gc_requests.requested_at ASC, service_gc_requests.id ASC LIMIT {{1}}::INTEGER FOR UPDATE OF service_gc_requests SKIP LOCKED`,
    inTransaction: true,
    start: "status = 'running', claimed_at = now(), node_id = 'local', updated_at = now()",
    done: `status = 'completed', result = '{"deleted_path_count": 2}', finished_at = now(), error_code = NULL, error_message = NULL, updated_at = now()`,
    fail: "status = 'failed', finished_at = now(), error_code = 'GC_FAILED', error_message = 'timed out', updated_at = now()",
    runs: 1,
  },

  // flohansen/goqueue, a library, on a queue that is not FIFO: a retry records no error, and a failure no time.
  flohansen_goqueue: {
    table: 'goqueue_jobs',
    before: `CREATE TYPE goqueue_retry_policy AS ENUM ('constant', 'linear', 'exponential');
      CREATE TYPE goqueue_job_status AS ENUM ('available', 'running', 'failed', 'finished')`,
    columns: `job_id serial PRIMARY KEY, queue_name text NOT NULL, created_at timestamp NOT NULL, started_at timestamp, finished_at timestamp,
      scheduled_at timestamp, max_retries integer NOT NULL DEFAULT 3, retry_attempt integer NOT NULL DEFAULT 0,
      retry_policy goqueue_retry_policy NOT NULL DEFAULT 'exponential', status goqueue_job_status NOT NULL, error text, arguments jsonb NOT NULL, metadata jsonb`,
    more: "CREATE INDEX idx_goqueue_jobs_fetch ON goqueue_jobs (queue_name, status, scheduled_at, created_at) WHERE status = 'available'",
    add: {
      queue_name: ':queue',
      created_at: 'now()',
      status: "'available'",
      metadata: "'{}'",
      scheduled_at: 'now()',
      arguments: "jsonb_build_object('n', :n)",
    },
    ready: "status = 'available' AND scheduled_at <= now()",
    claim: `-- name: FetchJobLocked :one
      UPDATE goqueue_jobs AS j SET status = 'running', retry_attempt = j.retry_attempt + 1, started_at = NOW()
      WHERE job_id = (SELECT job_id FROM goqueue_jobs AS j2 WHERE j2.queue_name = {{'mail'}} AND j2.status = 'available' AND j2.scheduled_at <= NOW()
      ORDER BY j2.created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING ${each('job_id queue_name created_at started_at finished_at scheduled_at max_retries retry_attempt retry_policy status error arguments metadata', (c) => `j.${c}`)}`,
    start: "status = 'running', retry_attempt = retry_attempt + 1, started_at = now()",
    done: "status = 'finished', finished_at = now()",
    retry: "status = 'available', scheduled_at = now() + 2 ^ retry_attempt * interval '2 s'",
    fail: "status = 'failed', error = 'maximum number of retries reached'",
  },

  // claude-sf-demo-repo/ai-assistant-automations, an application: runs inside the claim's transaction; dead rows move to another table.
  assistant_ingest: {
    table: 'ingest_queue',
    columns: `id bigserial PRIMARY KEY, idempotency_key text NOT NULL UNIQUE, account_ref text NOT NULL, thread_ref text NOT NULL, envelope jsonb NOT NULL,
      status text NOT NULL DEFAULT 'ready', attempts int NOT NULL DEFAULT 0, not_before timestamptz NOT NULL DEFAULT now(),
      enqueued_at timestamptz NOT NULL DEFAULT now()`,
    more: "CREATE INDEX ix_ingest_queue_claimable ON ingest_queue (not_before, id) WHERE status = 'ready'",
    add: {
      idempotency_key: 'md5(:n::text)',
      account_ref: "'primary'",
      thread_ref: "'thread-' || :n",
      envelope: "jsonb_build_object('n', :n)",
    },
    ready: "status = 'ready' AND not_before <= now()",
    claim:
      "SELECT * FROM ingest_queue WHERE status = 'ready' AND not_before <= now() ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 1",
    inTransaction: true,
    done: "status = 'done'",
    retry:
      "status = 'ready', attempts = attempts + 1, not_before = now() + least(300, 2 * 2 ^ (attempts + 1)) * interval '1 s'",
    fail: 'DELETE',
    runs: 5,
  },

  // digitallyinduced/ihp, a framework: one table for each kind of job; locked_at stays set after a run.
  ihp: {
    table: 'send_mail_jobs',
    before: `CREATE TYPE job_status AS ENUM ('job_status_not_started', 'job_status_running', 'job_status_failed', 'job_status_timed_out',
      'job_status_succeeded', 'job_status_retry')`,
    columns: `id uuid DEFAULT gen_random_uuid() PRIMARY KEY, created_at timestamptz DEFAULT now() NOT NULL, updated_at timestamptz DEFAULT now() NOT NULL,
      status job_status DEFAULT 'job_status_not_started' NOT NULL, last_error text DEFAULT NULL, attempts_count int DEFAULT 0 NOT NULL,
      locked_at timestamptz DEFAULT NULL, locked_by uuid DEFAULT NULL, run_at timestamptz DEFAULT now() NOT NULL`,
    more: `CREATE FUNCTION notify_job_queued_send_mail_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN PERFORM pg_notify('job_available_send_mail_jobs', ''); RETURN new; END $$;
      ${['insert', 'update']
        .map(
          (on) => `CREATE TRIGGER did_${on}_job_send_mail_jobs AFTER ${on} ON send_mail_jobs FOR EACH ROW
        WHEN (NEW.status = 'job_status_not_started' OR NEW.status = 'job_status_retry') EXECUTE PROCEDURE notify_job_queued_send_mail_jobs()`,
        )
        .join('; ')}`,
    add: { attempts_count: '0' },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status IN ('job_status_not_started', 'job_status_retry') AND locked_by IS NULL AND run_at <= now()",
    claim: `UPDATE send_mail_jobs SET status = 'job_status_running', locked_at = NOW(), locked_by = {{gen_random_uuid()}}, attempts_count = attempts_count + 1
      WHERE id IN (SELECT id FROM send_mail_jobs WHERE (status = 'job_status_not_started' OR status = 'job_status_retry') AND locked_by IS NULL
      AND run_at <= NOW() ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING id, created_at, updated_at, status, last_error, attempts_count, locked_at, locked_by, run_at`,
    start: `status = 'job_status_running', locked_at = now(), locked_by = ${ONE}, attempts_count = attempts_count + 1`,
    done: "status = 'job_status_succeeded', locked_by = NULL, updated_at = now()",
    retry:
      "status = 'job_status_retry', locked_by = NULL, updated_at = now(), last_error = 'connection refused', run_at = now() + interval '30 s'",
    fail: "status = 'job_status_failed', locked_by = NULL, updated_at = now(), last_error = 'connection refused'",
    runs: 10,
  },

  // pedro-pinheiro002/youtube-index, an application: four columns, and only the status ever changes.
  youtube_index: {
    table: 'ingestion_jobs',
    before:
      "CREATE TABLE channels (id text PRIMARY KEY); INSERT INTO channels SELECT 'UC' || g FROM generate_series(0, 9) g",
    columns: `id bigserial PRIMARY KEY, channel_id text NOT NULL REFERENCES channels (id) ON DELETE CASCADE, status text NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now()`,
    add: { channel_id: "'UC' || (:n % 10)", status: "'queued'", created_at: 'now()' },
    ready: "status = 'queued'",
    claim: `WITH next_job AS (SELECT id FROM ingestion_jobs WHERE status = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
      UPDATE ingestion_jobs SET status = 'running' WHERE id IN (SELECT id FROM next_job) RETURNING id, channel_id, status, created_at`,
    start: "status = 'running'",
    done: "status = 'completed'",
    fail: "status = 'failed'",
    runs: 1,
  },

  // ibrahim11elian/pgjobq, a TypeScript library that shares only its name with adriangb's: the claim joins a table of queue settings.
  elian_job: {
    table: 'job',
    before: `CREATE TYPE job_state AS ENUM ('available', 'running', 'succeeded', 'dead', 'cancelled');
      CREATE TYPE dead_reason AS ENUM ('attempts_exhausted', 'lease_expired', 'non_retryable_error', 'cancelled');
      CREATE TABLE queue_config (queue text PRIMARY KEY, paused boolean NOT NULL DEFAULT false); CREATE TABLE schedule (id bigint PRIMARY KEY)`,
    columns: `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, queue text NOT NULL, type text NOT NULL, state job_state NOT NULL DEFAULT 'available',
      payload jsonb NOT NULL, metadata jsonb, priority smallint NOT NULL DEFAULT 0, attempt smallint NOT NULL DEFAULT 0,
      max_attempts smallint NOT NULL DEFAULT 5, lease_seconds integer NOT NULL DEFAULT 30, run_at timestamptz NOT NULL DEFAULT now(),
      enqueued_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, finished_at timestamptz, lease_expires_at timestamptz,
      cancel_requested_at timestamptz, worker_id text, idempotency_key text, unique_key text, dead_reason dead_reason, errors jsonb NOT NULL DEFAULT '[]',
      trace_context text, schedule_id bigint REFERENCES schedule (id) ON DELETE SET NULL, updated_at timestamptz NOT NULL DEFAULT now(),
      CHECK (attempt >= 0 AND attempt <= max_attempts), CHECK (max_attempts >= 1 AND max_attempts <= 1000), CHECK (lease_seconds > 0),
      CHECK (state <> 'running' OR (lease_expires_at IS NOT NULL AND worker_id IS NOT NULL)), CHECK (state <> 'dead' OR dead_reason IS NOT NULL),
      CHECK (state NOT IN ('succeeded', 'dead', 'cancelled') OR finished_at IS NOT NULL), CHECK (jsonb_typeof(errors) = 'array')`,
    more: `CREATE INDEX job_claim_idx ON job (queue, priority DESC, run_at, id) WHERE state = 'available';
      CREATE INDEX job_lease_idx ON job (lease_expires_at) WHERE state = 'running';
      CREATE UNIQUE INDEX job_idempotency_idx ON job (queue, idempotency_key) WHERE idempotency_key IS NOT NULL;
      CREATE UNIQUE INDEX job_unique_active_idx ON job (queue, unique_key) WHERE unique_key IS NOT NULL AND state IN ('available', 'running');
      CREATE INDEX job_retention_idx ON job (state, finished_at) WHERE state IN ('succeeded', 'dead', 'cancelled');
      CREATE INDEX job_listing_idx ON job (queue, state, id DESC); CREATE INDEX job_type_idx ON job (queue, type, id DESC);
      CREATE INDEX job_dead_idx ON job (queue, dead_reason, finished_at DESC) WHERE state = 'dead';
      CREATE INDEX job_schedule_idx ON job (schedule_id) WHERE schedule_id IS NOT NULL;
      CREATE FUNCTION pgjobq_notify_enqueue() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN IF NEW.state = 'available' AND NEW.run_at <= now() THEN PERFORM pg_notify('pgjobq_' || NEW.queue, ''); END IF; RETURN NULL; END $$;
      CREATE TRIGGER job_notify_enqueue AFTER INSERT ON job FOR EACH ROW EXECUTE FUNCTION pgjobq_notify_enqueue()`,
    add: { queue: ':queue', type: "'send'", payload: "jsonb_build_object('n', :n)" },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "state = 'available' AND run_at <= now()",
    claim: `WITH candidate AS (SELECT j.id FROM job j LEFT JOIN queue_config qc ON qc.queue = j.queue WHERE j.queue = {{'mail'}} AND j.state = 'available'
      AND j.run_at <= now() AND COALESCE(qc.paused, false) = false ORDER BY j.priority DESC, j.run_at, j.id LIMIT {{10}} FOR UPDATE OF j SKIP LOCKED)
      UPDATE job j SET state = 'running', attempt = j.attempt + 1, worker_id = {{'worker-1'}}, started_at = now(),
      lease_expires_at = now() + make_interval(secs => j.lease_seconds), updated_at = now() FROM candidate c WHERE j.id = c.id
      RETURNING j.id, j.queue, j.type, j.payload, j.metadata, j.attempt, j.max_attempts, j.lease_seconds, j.lease_expires_at, j.trace_context, j.enqueued_at`,
    start: `state = 'running', attempt = attempt + 1, worker_id = 'worker-1', started_at = now(),
      lease_expires_at = now() + make_interval(secs => lease_seconds), updated_at = now()`,
    done: "state = 'succeeded', finished_at = now(), lease_expires_at = NULL, worker_id = NULL, updated_at = now()",
    retry: `state = 'available', run_at = now() + 2 ^ attempt * interval '5 s', ${SNAG}, lease_expires_at = NULL, worker_id = NULL, updated_at = now()`,
    fail: `state = 'dead', dead_reason = 'attempts_exhausted', finished_at = now(), ${SNAG}, lease_expires_at = NULL, worker_id = NULL, updated_at = now()`,
    cancel:
      "state = 'cancelled', dead_reason = NULL, finished_at = now(), lease_expires_at = NULL, worker_id = NULL, updated_at = now()",
    runs: 5,
  },

  // dcoding0308/pgjobs, a Python library: locked_by stays set on jobs that have ended.
  dcoding_pgjobs: {
    table: 'pgjobs_jobs',
    columns: `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, queue text NOT NULL DEFAULT 'default', task_name text NOT NULL,
      payload jsonb NOT NULL DEFAULT '{}', status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'succeeded', 'dead')),
      priority smallint NOT NULL DEFAULT 0, attempts integer NOT NULL DEFAULT 0 CHECK (attempts >= 0),
      max_attempts integer NOT NULL DEFAULT 5 CHECK (max_attempts >= 1), run_after timestamptz NOT NULL DEFAULT now(), lease_token uuid,
      locked_until timestamptz, locked_by text, dedupe_key text, last_error text, created_at timestamptz NOT NULL DEFAULT now(),
      updated_at timestamptz NOT NULL DEFAULT now(), finished_at timestamptz,
      CHECK (status <> 'running' OR (lease_token IS NOT NULL AND locked_until IS NOT NULL))`,
    more: `CREATE INDEX pgjobs_jobs_claim_idx ON pgjobs_jobs (queue, priority DESC, run_after, id) WHERE status = 'queued';
      CREATE INDEX pgjobs_jobs_lease_idx ON pgjobs_jobs (locked_until) WHERE status = 'running';
      CREATE INDEX pgjobs_jobs_dead_idx ON pgjobs_jobs (queue, updated_at DESC) WHERE status = 'dead';
      CREATE INDEX pgjobs_jobs_finished_idx ON pgjobs_jobs (finished_at) WHERE finished_at IS NOT NULL;
      CREATE UNIQUE INDEX pgjobs_jobs_dedupe_idx ON pgjobs_jobs (queue, dedupe_key) WHERE dedupe_key IS NOT NULL`,
    add: { queue: ':queue', task_name: "'send_welcome'", payload: "jsonb_build_object('n', :n)" },
    delay: { run_after: "now() + :delay * interval '1 s'" },
    ready: "status = 'queued' AND run_after <= now()",
    claim: `WITH next_jobs AS (SELECT id FROM pgjobs_jobs WHERE status = 'queued' AND queue = ANY({{ARRAY['mail']}}) AND run_after <= now()
      ORDER BY priority DESC, run_after, id LIMIT {{10}} FOR UPDATE SKIP LOCKED)
      UPDATE pgjobs_jobs AS j SET status = 'running', attempts = j.attempts + 1, lease_token = gen_random_uuid(),
      locked_until = now() + make_interval(secs => {{30}}), locked_by = {{'host:41'}}, updated_at = now() FROM next_jobs WHERE j.id = next_jobs.id
      RETURNING ${each('id queue task_name payload status priority attempts max_attempts run_after lease_token locked_by dedupe_key last_error created_at finished_at', (c) => `j.${c}`)}`,
    inTransaction: true,
    start: `status = 'running', attempts = attempts + 1, lease_token = gen_random_uuid(), locked_until = now() + interval '30 s',
      locked_by = 'host:41', updated_at = now()`,
    done: "status = 'succeeded', lease_token = NULL, locked_until = NULL, last_error = NULL, finished_at = now(), updated_at = now()",
    retry: `status = 'queued', lease_token = NULL, locked_until = NULL, locked_by = NULL, run_after = now() + 2 ^ attempts * interval '5 s',
      last_error = 'TimeoutError', updated_at = now()`,
    fail: "status = 'dead', lease_token = NULL, locked_until = NULL, last_error = 'TimeoutError', finished_at = now(), updated_at = now()",
    runs: 5,
  },

  // The axa-postgres-job-queue crate, a library: updated_at is both the heartbeat and the time of the end.
  axa: {
    table: 'axa_queue',
    columns: `id uuid PRIMARY KEY, name text NOT NULL, args jsonb NOT NULL, status text NOT NULL DEFAULT 'queued', error text,
      run_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(),
      updated_at timestamptz NOT NULL DEFAULT now(), attempts integer NOT NULL DEFAULT 0, max_attempts integer,
      priority smallint NOT NULL DEFAULT 0, timeout_ms bigint`,
    more: `CREATE INDEX axa_queue_ready ON axa_queue (run_at) WHERE status = 'queued';
      CREATE INDEX axa_queue_claim ON axa_queue (priority DESC, run_at) WHERE status = 'queued'`,
    add: { id: 'gen_random_uuid()', name: ':queue', args: "jsonb_build_object('n', :n)" },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'queued' AND run_at <= now()",
    claim: `UPDATE axa_queue SET status = 'running', started_at = now(), updated_at = now(), attempts = attempts + 1 WHERE id = (
      SELECT id FROM axa_queue WHERE status = 'queued' AND run_at <= now() AND name = ANY({{ARRAY['mail']}}) ORDER BY priority DESC, run_at
      FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING id, name, args, attempts, max_attempts, timeout_ms`,
    start: "status = 'running', started_at = now(), updated_at = now(), attempts = attempts + 1",
    done: "status = 'completed', error = NULL, updated_at = now()",
    retry:
      "status = 'queued', error = 'timed out', started_at = NULL, updated_at = now(), run_at = now() + attempts * interval '30 s'",
    fail: "status = 'failed', error = 'timed out', updated_at = now()",
    cancel: "status = 'cancelled', updated_at = now()",
  },

  // vinissimus/jobs (pgjobs on PyPI), a library: run_at is when the run began; ended jobs move to another table.
  vinissimus_jobs: {
    table: 'job_queue',
    columns: `id serial PRIMARY KEY, job_id varchar(32) NOT NULL UNIQUE, task varchar NOT NULL, body jsonb, retries integer, max_retries integer DEFAULT 3,
      priority integer DEFAULT 1, timeout numeric(7, 2) DEFAULT 60, created_at timestamp, run_at timestamp, scheduled_at timestamp`,
    more: `CREATE INDEX idx_task_name ON job_queue (task);
      CREATE VIEW expired AS SELECT * FROM job_queue WHERE run_at IS NOT NULL AND run_at + make_interval(secs => timeout) < clock_timestamp();
      CREATE VIEW running AS SELECT * FROM job_queue WHERE run_at IS NOT NULL;
      CREATE FUNCTION clean_timeout() RETURNS void LANGUAGE plpgsql AS $$
      DECLARE late varchar;
      BEGIN FOR late IN SELECT job_id FROM expired LOOP PERFORM nack(late, 'expired', ensure_running => false); END LOOP; END $$;
      CREATE FUNCTION consume(num integer) RETURNS SETOF job_queue LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM clean_timeout();
        RETURN QUERY WITH tasks AS (SELECT * FROM job_queue WHERE (scheduled_at <= clock_timestamp() OR scheduled_at IS NULL) AND run_at IS NULL
          ORDER BY priority DESC NULLS LAST FOR UPDATE SKIP LOCKED LIMIT num)
        UPDATE job_queue SET run_at = now() WHERE id IN (SELECT id FROM tasks) RETURNING *;
      END $$`,
    add: {
      job_id: 'md5(:n::text)',
      task: ':queue',
      body: "jsonb_build_object('args', jsonb_build_array(:n))",
      retries: '0',
      priority: 'NULL',
      created_at: 'now()',
    },
    delay: { scheduled_at: "now() + :delay * interval '1 s'" },
    ready: '(scheduled_at <= now() OR scheduled_at IS NULL) AND run_at IS NULL',
    claim: 'SELECT * FROM consume({{1}})',
    start: 'run_at = now()',
    done: 'DELETE',
    retry: 'retries = retries + 1, run_at = NULL, scheduled_at = now() + make_interval(secs => 3 * (retries + 1))',
    fail: 'DELETE',
  },

  // Tuntii/RustAPI, a framework: the claim deletes the row, and a retry puts it back with the same id and creation time.
  rustapi_jobs: {
    table: 'jobs',
    columns: `id text PRIMARY KEY, name text NOT NULL, payload jsonb NOT NULL, created_at timestamptz NOT NULL, run_at timestamptz,
      attempts int DEFAULT 0, max_attempts int DEFAULT 3, last_error text`,
    more: 'CREATE INDEX idx_jobs_run_at ON jobs (run_at)',
    add: { id: 'gen_random_uuid()::text', name: ':queue', payload: "jsonb_build_object('n', :n)", created_at: 'now()' },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: '(run_at IS NULL OR run_at <= now())',
    claim: `DELETE FROM jobs WHERE id = (SELECT id FROM jobs WHERE (run_at IS NULL OR run_at <= NOW()) ORDER BY run_at ASC, created_at ASC
      FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING id, name, payload, created_at, run_at, attempts, max_attempts, last_error`,
    done: 'DELETE',
    retry: "attempts = attempts + 1, last_error = 'timed out', run_at = now() + 2 ^ (attempts + 1) * interval '1 s'",
    fail: 'DELETE',
  },

  // artalis-io/hull, a runtime's job module: times are epoch seconds in integer columns. These jobs ask for three attempts.
  hull: {
    table: '_hull_jobs',
    columns: `id bigserial PRIMARY KEY, queue varchar(255) NOT NULL DEFAULT 'default', type varchar(255) NOT NULL, payload text,
      status varchar(32) NOT NULL DEFAULT 'pending', priority integer NOT NULL DEFAULT 0, attempts integer NOT NULL DEFAULT 0,
      max_attempts integer NOT NULL DEFAULT 25, run_at integer NOT NULL DEFAULT 0, claim_token varchar(255), claimed_at integer,
      dedup_key varchar(255), last_error text, created_at integer NOT NULL, updated_at integer NOT NULL`,
    more: `CREATE INDEX idx_hull_jobs_claim ON _hull_jobs (queue, status, run_at, priority, id); CREATE INDEX idx_hull_jobs_reap ON _hull_jobs (status, claimed_at);
      CREATE UNIQUE INDEX idx_hull_jobs_dedup ON _hull_jobs (queue, dedup_key)`,
    add: {
      queue: ':queue',
      type: "'send_email'",
      payload: "json_build_object('n', :n)::text",
      max_attempts: '3',
      run_at: EPOCH,
      created_at: EPOCH,
      updated_at: EPOCH,
    },
    delay: { run_at: `${EPOCH} + :delay` },
    ready: `status = 'pending' AND run_at <= ${EPOCH}`,
    claim: `UPDATE _hull_jobs SET status='running', claim_token={{'tok'}}, claimed_at={{${EPOCH}}}, attempts=attempts+1, updated_at={{${EPOCH}}}
      WHERE id IN (SELECT id FROM _hull_jobs WHERE queue={{'mail'}} AND status='pending' AND run_at<={{${EPOCH}}} ORDER BY priority DESC, id LIMIT {{10}}
      FOR UPDATE SKIP LOCKED) RETURNING id, type, payload, priority, attempts, max_attempts`,
    start: `status = 'running', claim_token = left(md5(random()::text), 22), claimed_at = ${EPOCH}, attempts = attempts + 1, updated_at = ${EPOCH}`,
    done: `status = 'done', claim_token = NULL, updated_at = ${EPOCH}`,
    retry: `status = 'pending', run_at = ${EPOCH} + (10 * 2 ^ attempts)::int, last_error = 'timed out', claim_token = NULL, updated_at = ${EPOCH}`,
    fail: `status = 'dead', last_error = 'timed out', claim_token = NULL, updated_at = ${EPOCH}`,
  },

  // nazarli-shabnam/clevis, an application: result holds the answer or the error, and a retry is due at once.
  clevis: {
    table: 'jobs',
    columns: `id serial PRIMARY KEY, job_type varchar NOT NULL, payload text NOT NULL, status varchar NOT NULL DEFAULT '''queued''', result text,
      created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(), retry_count integer NOT NULL DEFAULT 0, heartbeat_at timestamptz`,
    more: 'CREATE INDEX ix_jobs_status_job_type ON jobs (status, job_type)',
    add: { job_type: ':queue', payload: "json_build_object('n', :n)::text", status: "'queued'" },
    ready: "status = 'queued'",
    claim: `UPDATE jobs SET status = 'processing', updated_at = NOW() WHERE id = (SELECT id FROM jobs WHERE status = 'queued' ORDER BY id LIMIT 1
      FOR UPDATE SKIP LOCKED) RETURNING id, job_type, payload, retry_count`,
    inTransaction: true,
    start: "status = 'processing', updated_at = now(), heartbeat_at = now()",
    done: `status = 'done', result = '{"ok": true}', updated_at = now()`,
    retry: "status = 'queued', retry_count = retry_count + 1, result = 'GitHub API error 502', updated_at = now()",
    fail: "status = 'failed', retry_count = retry_count + 1, result = 'exceeded max retry attempts (5): GitHub API error 502', updated_at = now()",
    runs: 6,
  },

  // digitalmethodsinitiative/4cat, an application: epoch seconds with 0 for none; a crashed job is parked with timestamp_claimed = -1.
  fourcat: {
    unknown: ['failed', 'ready', 'running', 'scheduled'],
    table: 'jobs',
    columns: `id bigserial PRIMARY KEY, jobtype text DEFAULT 'misc', remote_id text, queue_id text DEFAULT '', details text, timestamp integer,
      timestamp_after integer DEFAULT 0, timestamp_lastclaimed integer DEFAULT 0, timestamp_claimed integer DEFAULT 0, attempts integer DEFAULT 0,
      interval integer DEFAULT 0`,
    more: 'CREATE UNIQUE INDEX unique_job ON jobs (jobtype, remote_id); CREATE INDEX job_queue ON jobs (queue_id)',
    add: { jobtype: ':queue', queue_id: ':queue', remote_id: 'md5(:n::text)', details: "'null'", timestamp: EPOCH },
    delay: { timestamp_after: `${EPOCH} + :delay` },
    ready: `timestamp_claimed = 0 AND timestamp_after < ${EPOCH} AND (interval = 0 OR timestamp_lastclaimed + interval < ${EPOCH})`,
    // psycopg2 writes its values into the text, so the server sees the number.
    claim: `SELECT * FROM jobs WHERE jobtype != '' AND timestamp_claimed = 0 AND timestamp_after < ${Math.floor(Date.now() / 1000)}
      AND (interval = 0 OR timestamp_lastclaimed + interval < ${Math.floor(Date.now() / 1000)}) ORDER BY timestamp ASC`,
    inTransaction: true,
    start: `timestamp_claimed = ${EPOCH}, timestamp_lastclaimed = ${EPOCH}`,
    done: 'DELETE',
    retry: `timestamp_claimed = 0, attempts = attempts + 1, timestamp_after = ${EPOCH} + 10`,
    fail: 'timestamp_claimed = -1, attempts = attempts + 1',
  },

  // entire-vc/evc-team-relay, an application, as of March 2026: a plain SELECT with no lock and no running state.
  evc_team_relay: {
    table: 'email_queue',
    before: "CREATE TYPE emailstatus AS ENUM ('pending', 'sent', 'failed')",
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), to_email varchar(320) NOT NULL, subject varchar(255) NOT NULL, body_text text NOT NULL,
      body_html text NOT NULL, email_type varchar(50) NOT NULL, status emailstatus NOT NULL DEFAULT 'pending', attempt_count integer NOT NULL DEFAULT 0,
      error_message text, next_retry_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(), sent_at timestamptz`,
    more: `CREATE INDEX idx_email_queue_status ON email_queue (status); CREATE INDEX idx_email_queue_email_type ON email_queue (email_type);
      CREATE INDEX idx_email_queue_next_retry ON email_queue (next_retry_at) WHERE status = 'pending'`,
    add: {
      to_email: "'user' || :n || '@example.com'",
      subject: "'You are invited'",
      body_text: "'Hello'",
      body_html: "'<p>Hello</p>'",
      email_type: ':queue',
      next_retry_at: 'now()',
    },
    ready: "status = 'pending' AND next_retry_at <= now()",
    claim: `SELECT ${each('id to_email subject body_text body_html email_type status attempt_count error_message next_retry_at created_at sent_at', (c) => `email_queue.${c}`)}
      FROM email_queue WHERE email_queue.status = {{'pending'}} AND email_queue.next_retry_at <= {{now()}}::TIMESTAMP WITH TIME ZONE
      ORDER BY email_queue.next_retry_at LIMIT {{100}}::INTEGER`,
    inTransaction: true,
    done: "attempt_count = attempt_count + 1, status = 'sent', sent_at = now(), next_retry_at = NULL",
    retry: `attempt_count = attempt_count + 1, next_retry_at = now() + (ARRAY[60, 300, 900])[attempt_count + 1] * interval '1 s',
      error_message = 'SMTP delivery failed, scheduled for retry'`,
    fail: "attempt_count = attempt_count + 1, status = 'failed', error_message = 'Max retries exceeded', next_retry_at = NULL",
  },

  // mohamedboukari/bunmail, an application: the emails table is the queue, and trashed rows (deleted_at) stay queued but are never claimed.
  bunmail: {
    table: 'emails',
    before: `CREATE TABLE api_keys (id varchar(36) PRIMARY KEY); INSERT INTO api_keys VALUES ('key_1');
      CREATE TABLE domains (id varchar(36) PRIMARY KEY); INSERT INTO domains VALUES ('dom_1')`,
    columns: `id varchar(36) PRIMARY KEY, api_key_id varchar(36) NOT NULL REFERENCES api_keys (id), domain_id varchar(36) REFERENCES domains (id) ON DELETE SET NULL,
      from_address varchar(255) NOT NULL, to_address varchar(255) NOT NULL, cc text, bcc text, subject varchar(500) NOT NULL, html text, text_content text,
      status varchar(20) NOT NULL DEFAULT 'queued', source varchar(10) NOT NULL DEFAULT 'api', attempts integer NOT NULL DEFAULT 0, last_error text,
      message_id varchar(255), sent_at timestamp, delivery_state jsonb, created_at timestamp NOT NULL DEFAULT now(),
      updated_at timestamp NOT NULL DEFAULT now(), deleted_at timestamp`,
    more: `CREATE INDEX idx_emails_status_created ON emails (status, created_at); CREATE INDEX idx_emails_api_key_id ON emails (api_key_id);
      CREATE INDEX idx_emails_api_key_deleted ON emails (api_key_id, deleted_at)`,
    add: {
      id: "'msg_' || left(md5(:n::text), 24)",
      api_key_id: "'key_1'",
      domain_id: "'dom_1'",
      from_address: "'shop@example.com'",
      to_address: "'user' || :n || '@example.org'",
      subject: "'Your order'",
      html: "'<p>Hello</p>'",
    },
    ready: "status = 'queued' AND deleted_at IS NULL",
    claim: `update "emails" set "status" = {{'sending'}}, "attempts" = "emails"."attempts" + 1, "updated_at" = {{now()}} where "emails"."id" in
      (select "id" from "emails" where ("emails"."status" = {{'queued'}} and "emails"."deleted_at" is null) order by "emails"."created_at" asc limit {{5}}
      for update skip locked) returning ${each('id api_key_id domain_id from_address to_address cc bcc subject html text_content status source attempts last_error message_id sent_at delivery_state created_at updated_at deleted_at', (c) => `"${c}"`)}`,
    start: "status = 'sending', attempts = attempts + 1, updated_at = now()",
    done: `status = 'sent', message_id = '<' || id || '@example.com>', delivery_state = jsonb_build_object('mx.example.org', jsonb_build_object('status', 'sent')),
      sent_at = now(), last_error = NULL, updated_at = now()`,
    retry: `status = 'queued', message_id = '<' || id || '@example.com>', delivery_state = jsonb_build_object('mx.example.org', jsonb_build_object('status', 'retry')),
      last_error = 'mx.example.org: timed out', updated_at = now()`,
    fail: `status = 'failed', message_id = '<' || id || '@example.com>', delivery_state = jsonb_build_object('mx.example.org', jsonb_build_object('status', 'failed')),
      sent_at = NULL, last_error = 'mx.example.org: timed out', updated_at = now()`,
    cancel: 'deleted_at = now()',
  },

  // tutur3u/platform, an application, as of the table's first migration: 'failed' will be tried again, and 'blocked' is the end.
  tuturuuu: {
    table: 'user_report_email_queue',
    before: `CREATE TABLE external_user_monthly_reports (id uuid PRIMARY KEY);
      INSERT INTO external_user_monthly_reports SELECT md5(g::text)::uuid FROM generate_series(0, 2000) g;
      CREATE TABLE workspaces (id uuid PRIMARY KEY); INSERT INTO workspaces VALUES (${ONE});
      CREATE TABLE workspace_users (id uuid PRIMARY KEY); INSERT INTO workspace_users SELECT md5('u' || g)::uuid FROM generate_series(0, 2000) g`,
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), report_id uuid NOT NULL UNIQUE REFERENCES external_user_monthly_reports (id) ON DELETE CASCADE,
      ws_id uuid NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE, user_id uuid NOT NULL REFERENCES workspace_users (id) ON DELETE CASCADE,
      recipient_email text NOT NULL, delivery_kind text NOT NULL DEFAULT 'send' CHECK (delivery_kind IN ('send', 'test')),
      status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'processing', 'sent', 'failed', 'blocked', 'cancelled')),
      attempt_count integer NOT NULL DEFAULT 0 CHECK (attempt_count >= 0), next_attempt_at timestamptz NOT NULL DEFAULT now(), locked_at timestamptz,
      locked_by text, provider_message_id text, sent_at timestamptz, last_error text, created_at timestamptz NOT NULL DEFAULT now(),
      updated_at timestamptz NOT NULL DEFAULT now()`,
    more: `CREATE INDEX user_report_email_queue_due_idx ON user_report_email_queue (next_attempt_at) WHERE status IN ('queued', 'failed');
      COMMENT ON TABLE user_report_email_queue IS 'Periodic reports to be mailed to their subject once approved.';
      CREATE FUNCTION claim_periodic_report_emails(p_worker_id text, p_limit integer DEFAULT 10, p_now timestamptz DEFAULT now())
      RETURNS SETOF user_report_email_queue LANGUAGE plpgsql SECURITY DEFINER AS $$
      BEGIN
        RETURN QUERY WITH candidates AS (SELECT queue.id FROM user_report_email_queue queue WHERE queue.status IN ('queued', 'failed')
          AND queue.next_attempt_at <= p_now AND (queue.locked_at IS NULL OR queue.locked_at < p_now - interval '15 minutes')
          ORDER BY queue.next_attempt_at, queue.created_at FOR UPDATE SKIP LOCKED LIMIT greatest(1, least(coalesce(p_limit, 10), 50)))
        UPDATE user_report_email_queue queue SET status = 'processing', locked_at = p_now, locked_by = p_worker_id,
          attempt_count = queue.attempt_count + 1, updated_at = p_now FROM candidates WHERE queue.id = candidates.id RETURNING queue.*;
      END $$`,
    add: {
      report_id: 'md5(:n::text)::uuid',
      ws_id: ONE,
      user_id: "md5('u' || :n)::uuid",
      recipient_email: "'user' || :n || '@example.com'",
    },
    ready:
      "status IN ('queued', 'failed') AND next_attempt_at <= now() AND (locked_at IS NULL OR locked_at < now() - interval '15 min')",
    claim: rpc(
      'claim_periodic_report_emails',
      [
        ['p_worker_id', 'text'],
        ['p_limit', 'integer'],
        ['p_now', 'timestamp with time zone'],
      ],
      '{"p_limit":12,"p_now":"now","p_worker_id":"cron-1"}',
    ),
    inTransaction: true,
    start:
      "status = 'processing', locked_at = now(), locked_by = 'cron-1', attempt_count = attempt_count + 1, updated_at = now()",
    done: "status = 'sent', last_error = NULL, locked_at = NULL, locked_by = NULL, provider_message_id = md5(id::text), sent_at = now(), updated_at = now()",
    retry: `status = 'failed', last_error = 'timed out', locked_at = NULL, locked_by = NULL, next_attempt_at = now() + 2 ^ (attempt_count - 1) * interval '1 min',
      updated_at = now()`,
    fail: `status = 'blocked', last_error = 'timed out', locked_at = NULL, locked_by = NULL, next_attempt_at = now() + 2 ^ (attempt_count - 1) * interval '1 min',
      updated_at = now()`,
    cancel: "status = 'cancelled', locked_at = NULL, locked_by = NULL, updated_at = now()",
    runs: 5,
  },

  // toeverything/AFFiNE, an application: a mail ledger that wipes the payload and the recipient at the end.
  affine: {
    table: 'mail_deliveries',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), mail_name text NOT NULL, mail_class text NOT NULL, priority text NOT NULL DEFAULT 'normal',
      status text NOT NULL, dedupe_key text, recipient_email text, recipient_hash text NOT NULL, recipient_domain text NOT NULL, recipient_user_id varchar,
      actor_user_id varchar, workspace_id varchar, notification_id varchar, abuse_subject_key text, quota_reservation_id uuid, quota_decision jsonb,
      payload jsonb, send_after timestamptz(3) NOT NULL DEFAULT now(), expires_at timestamptz(3), attempt_count integer NOT NULL DEFAULT 0,
      max_attempts integer NOT NULL DEFAULT 3, locked_by text, locked_until timestamptz(3), first_attempt_at timestamptz(3), last_attempt_at timestamptz(3),
      sent_at timestamptz(3), settled_at timestamptz(3), canceled_at timestamptz(3), failed_at timestamptz(3), provider_message_id text,
      provider_response text, last_error_code text, last_error text, retention_state text NOT NULL DEFAULT 'full', anonymized_at timestamptz(3),
      created_at timestamptz(3) NOT NULL DEFAULT now(), updated_at timestamptz(3) NOT NULL DEFAULT now(),
      CHECK (priority IN ('critical', 'high', 'normal', 'low')), CHECK (status IN ('queued', 'sending', 'retry_wait', 'sent', 'skipped', 'failed', 'canceled')),
      CHECK (attempt_count >= 0), CHECK (max_attempts >= 0), CHECK (retention_state IN ('full', 'anonymized')),
      CHECK ((status IN ('queued', 'sending', 'retry_wait') AND retention_state = 'full' AND recipient_email IS NOT NULL AND payload IS NOT NULL)
        OR (status IN ('sent', 'skipped', 'failed', 'canceled') AND retention_state = 'anonymized' AND recipient_email IS NULL AND payload IS NULL
        AND anonymized_at IS NOT NULL))`,
    more: `CREATE UNIQUE INDEX ON mail_deliveries (dedupe_key) WHERE dedupe_key IS NOT NULL;
      CREATE INDEX mail_deliveries_ready_idx ON mail_deliveries (status, send_after, locked_until);
      CREATE INDEX mail_deliveries_pending_expires_at_idx ON mail_deliveries (expires_at) WHERE status IN ('queued', 'sending', 'retry_wait') AND expires_at IS NOT NULL;
      CREATE INDEX mail_deliveries_settled_name_status_idx ON mail_deliveries (settled_at, mail_name, status) WHERE settled_at IS NOT NULL;
      ${[
        'created_at',
        'mail_name, status, created_at',
        'mail_class, status, created_at',
        'status, created_at',
        'settled_at',
        'recipient_domain, created_at',
        'workspace_id, created_at',
        'actor_user_id, created_at',
        'abuse_subject_key, created_at',
      ]
        .map((c) => `CREATE INDEX ON mail_deliveries (${c})`)
        .join('; ')}`,
    add: {
      mail_name: ':queue',
      mail_class: "'notification'",
      status: "'queued'",
      recipient_email: "'user' || :n || '@example.com'",
      recipient_hash: 'md5(:n::text)',
      recipient_domain: "'example.com'",
      payload: "jsonb_build_object('n', :n)",
    },
    delay: { send_after: "now() + :delay * interval '1 s'" },
    ready: `(status IN ('queued', 'retry_wait') OR (status = 'sending' AND locked_until < now())) AND send_after <= now()
      AND (expires_at IS NULL OR expires_at > now()) AND (locked_until IS NULL OR locked_until < now()) AND max_attempts > attempt_count`,
    claim: `UPDATE mail_deliveries SET status = 'sending', locked_by = {{'worker-1'}}, locked_until = now() + ({{120000}}::text || ' milliseconds')::interval,
      updated_at = now() WHERE id IN (SELECT id FROM mail_deliveries WHERE (status IN ('queued', 'retry_wait') OR (status = 'sending' AND locked_until < now()))
      AND send_after <= now() AND (expires_at IS NULL OR expires_at > now()) AND (locked_until IS NULL OR locked_until < now()) AND max_attempts > attempt_count
      ORDER BY CASE priority WHEN 'critical' THEN 0 WHEN 'high' THEN 1 WHEN 'normal' THEN 2 ELSE 3 END, send_after, created_at
      FOR UPDATE SKIP LOCKED LIMIT {{50}}) RETURNING id::text AS "id", ${each(
        `mail_name mail_class priority status dedupe_key recipient_email recipient_hash
      recipient_domain recipient_user_id actor_user_id workspace_id notification_id abuse_subject_key quota_reservation_id quota_decision payload send_after
      expires_at attempt_count max_attempts locked_by locked_until first_attempt_at last_attempt_at sent_at settled_at canceled_at failed_at provider_message_id
      provider_response last_error_code last_error retention_state anonymized_at created_at updated_at`,
        (c) => (c.includes('_') ? `${c} AS "${c.replace(/_(.)/g, (_, l) => l.toUpperCase())}"` : c),
      )}`,
    start: `status = 'sending', locked_by = 'worker-1', locked_until = now() + interval '2 min', attempt_count = attempt_count + 1,
      first_attempt_at = coalesce(first_attempt_at, now()), last_attempt_at = now(), updated_at = now()`,
    done: `status = 'sent', sent_at = now(), ${SETTLE}, provider_message_id = md5(id::text), provider_response = '250 OK', last_error_code = NULL, last_error = NULL`,
    retry: `status = 'retry_wait', send_after = now() + attempt_count * interval '1 min', locked_by = NULL, locked_until = NULL,
      last_error_code = 'transport_failed', last_error = 'timed out', updated_at = now()`,
    fail: `status = 'failed', failed_at = now(), ${SETTLE}, last_error_code = 'transport_failed', last_error = 'timed out'`,
    cancel: `status = 'canceled', canceled_at = now(), ${SETTLE}, last_error_code = 'recipient_deleted'`,
  },

  // namuh-eng/opensend, an application, polling its emails table with no SQS: it lists due rows, then claims each by id. The same poll takes due 'scheduled' rows.
  opensend: {
    table: 'emails',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), "from" varchar(512) NOT NULL, "to" jsonb NOT NULL, cc jsonb, bcc jsonb, reply_to jsonb,
      subject text NOT NULL, html text, text text, status varchar(50) NOT NULL DEFAULT 'queued', provider_retry_count integer NOT NULL DEFAULT 0,
      provider_last_attempted_at timestamptz, provider_next_retry_at timestamptz, provider_last_error_code varchar(255), provider_last_error_message text,
      provider_dead_lettered_at timestamptz, tags jsonb, headers jsonb, attachments jsonb, scheduled_at timestamptz, sent_at timestamptz,
      created_at timestamptz NOT NULL DEFAULT now(), document jsonb, user_id text, topic_id uuid, idempotency_key varchar(256), thread_id uuid,
      reply_address varchar(512), reply_token varchar(128)`,
    more: `CREATE INDEX ON emails (status); CREATE INDEX ON emails (created_at); CREATE INDEX ON emails (status, created_at);
      CREATE INDEX ON emails (user_id, created_at); CREATE INDEX ON emails (user_id, thread_id); CREATE INDEX ON emails USING gin (tags);
      CREATE UNIQUE INDEX ON emails (user_id, idempotency_key); CREATE UNIQUE INDEX ON emails (user_id, reply_token)`,
    add: {
      from: "'shop@example.com'",
      to: "jsonb_build_array('user' || :n || '@example.org')",
      subject: "'Your order'",
      html: "'<p>Hello</p>'",
      status: "'queued'",
      user_id: "'user_1'",
    },
    delay: { status: "'scheduled'", scheduled_at: "now() + :delay * interval '1 s'" },
    ready: `(status = 'queued' OR (status = 'scheduled' AND scheduled_at <= now())) AND (scheduled_at IS NULL OR scheduled_at <= now())
      AND (provider_next_retry_at IS NULL OR provider_next_retry_at <= now())`,
    claim: `select ${each(
      `id from to cc bcc reply_to subject html text status provider_retry_count provider_last_attempted_at provider_next_retry_at
      provider_last_error_code provider_last_error_message provider_dead_lettered_at tags headers attachments scheduled_at sent_at created_at document
      user_id topic_id idempotency_key thread_id reply_address reply_token`,
      (c) => `"${c}"`,
    )} from "emails" where ("emails"."status" = {{'queued'}}
      and ("emails"."scheduled_at" is null or "emails"."scheduled_at" <= {{now()}})
      and ("emails"."provider_next_retry_at" is null or "emails"."provider_next_retry_at" <= {{now()}})) order by "emails"."created_at" limit {{10}}`,
    start: "status = 'processing'",
    done: "status = 'sent', sent_at = now(), provider_next_retry_at = NULL, provider_dead_lettered_at = NULL",
    retry: `status = 'queued', provider_retry_count = provider_retry_count + 1, provider_last_attempted_at = now(),
      provider_next_retry_at = now() + 2 ^ provider_retry_count * interval '30 s', provider_last_error_code = 'Throttling', provider_last_error_message = 'Rate exceeded'`,
    fail: `status = 'failed', provider_retry_count = provider_retry_count + 1, provider_last_attempted_at = now(), provider_next_retry_at = NULL,
      provider_last_error_code = 'Throttling', provider_last_error_message = 'Rate exceeded', provider_dead_lettered_at = now()`,
    cancel: "status = 'canceled'",
  },
};
