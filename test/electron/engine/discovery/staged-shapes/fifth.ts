// Tables that are only referred to are cut down to their keys. A claim that an ORM sends is in its usual form.
import { each, JSONB, LATER } from './parts.ts';

const BYTES = "convert_to(json_build_object('n', :n)::text, 'UTF8')";
const UNCLAIM = 'claimed_by = NULL, claim_token = NULL, claim_expires_at = NULL';
const target = (t) => `COALESCE(NULLIF("${t}"."target", ''), 'sqs')`;
const fallback = (t) => `CASE WHEN ${target(t)} = 'sqs' THEN '' ELSE '' END`;
const destination = (t) => `COALESCE(NULLIF("${t}"."destination", ''), ${fallback(t)})`;

export const FIFTH = {
  // colony-2/pgjobdb, a library, through its generic procedures (tracing left out): no status column; "no lease" is -infinity; ended jobs are archived.
  pgjobdb: {
    unknown: ['cancelled'],
    table: 'jobs',
    before:
      'CREATE TABLE jobs_archive (tenant_id text NOT NULL, job_id text NOT NULL, PRIMARY KEY (tenant_id, job_id))',
    columns: `tenant_id text NOT NULL, job_id text NOT NULL, next_need text NOT NULL, alternate_next_need text, alternate_after_seconds integer,
      wait_for text[] NOT NULL DEFAULT '{}', payload jsonb NOT NULL DEFAULT '{}', metadata jsonb NOT NULL DEFAULT '{}',
      available_at timestamptz NOT NULL DEFAULT clock_timestamp(), expires_at timestamptz NOT NULL DEFAULT 'infinity', lease_id text,
      lease_expires_at timestamptz NOT NULL DEFAULT '-infinity', lease_expiration_count bigint NOT NULL DEFAULT 0,
      consecutive_expirations bigint NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      cancel_requested boolean NOT NULL DEFAULT false, cancel_requested_by text, cancel_requested_at timestamptz, route_job_type text, work_kind text,
      task_type text, resume_job_type text, task_input_ordinal bigint, task_output_ordinal bigint, task_input_hash text, alternate_job_type text,
      alternate_task_type text, lease_worker_id text, lease_payload jsonb NOT NULL DEFAULT '{}', lease_payload_visible boolean NOT NULL DEFAULT false,
      PRIMARY KEY (tenant_id, job_id), CHECK (jsonb_typeof(payload) = 'object'), CHECK (pg_column_size(payload) <= 512),
      CHECK (jsonb_typeof(metadata) = 'object'), CHECK (pg_column_size(metadata) <= 8192), CHECK (alternate_after_seconds IS NULL OR alternate_after_seconds >= 0),
      CHECK ((route_job_type IS NULL AND work_kind IS NULL AND task_type IS NULL AND resume_job_type IS NULL AND task_input_ordinal IS NULL
        AND task_output_ordinal IS NULL AND task_input_hash IS NULL) OR (route_job_type IS NOT NULL AND route_job_type <> '' AND work_kind IS NOT NULL
        AND ((work_kind = 'JOB' AND task_type IS NULL AND resume_job_type IS NULL AND task_input_ordinal IS NULL AND task_output_ordinal IS NULL
        AND task_input_hash IS NULL) OR (work_kind = 'TASK' AND task_type IS NOT NULL AND task_type <> '' AND resume_job_type IS NOT NULL
        AND resume_job_type <> '' AND task_input_ordinal IS NOT NULL AND task_input_ordinal >= 0 AND task_output_ordinal IS NOT NULL
        AND task_output_ordinal >= 0 AND task_input_hash IS NOT NULL AND task_input_hash <> ''))))`,
    more: `CREATE INDEX idx_jobs_tenant_ready_work ON jobs (tenant_id, next_need, created_at) WHERE NOT cancel_requested;
      CREATE INDEX idx_jobs_tenant_waitfor ON jobs (tenant_id, job_id) INCLUDE (wait_for); CREATE INDEX idx_jobs_metadata_gin ON jobs USING gin (metadata);
      CREATE INDEX idx_jobs_tenant_cancelled ON jobs (tenant_id, created_at) WHERE cancel_requested = true;
      CREATE FUNCTION crash_concern_threshold() RETURNS integer LANGUAGE sql AS 'SELECT 5';
      CREATE VIEW jobs_with_status AS WITH s AS (SELECT j.*, CASE WHEN j.lease_expires_at > clock_timestamp() THEN 'ACTIVE'
          WHEN j.cancel_requested THEN 'CANCELLED' WHEN j.available_at > clock_timestamp() THEN 'AWAITING_FUTURE'
          WHEN EXISTS (SELECT 1 FROM unnest(j.wait_for) dep WHERE NOT EXISTS (SELECT 1 FROM jobs_archive a WHERE a.tenant_id = j.tenant_id AND a.job_id = dep))
          THEN 'PENDING_JOBS' WHEN j.consecutive_expirations >= crash_concern_threshold() THEN 'CRASH_CONCERN'
          WHEN j.expires_at <= clock_timestamp() THEN 'EXPIRED' ELSE 'READY' END AS status FROM jobs j),
        r AS (SELECT s.*, CASE WHEN s.status = 'READY' THEN greatest(s.available_at, coalesce(nullif(s.lease_expires_at, '-infinity'), s.created_at),
          CASE WHEN coalesce(array_length(s.wait_for, 1), 0) = 0 THEN s.created_at ELSE '-infinity' END) END AS ready_since FROM s)
        SELECT r.*, CASE WHEN r.status = 'READY' AND r.alternate_next_need IS NOT NULL
          AND clock_timestamp() >= r.ready_since + make_interval(secs => r.alternate_after_seconds)
          THEN r.alternate_next_need ELSE r.next_need END AS effective_next_need FROM r;
      CREATE FUNCTION get_work(p_worker_id text, p_worker_caps text[], p_tenant_ids text[] DEFAULT NULL, p_lease_seconds integer DEFAULT 60,
        p_limit_jobs integer DEFAULT 1) RETURNS TABLE (tenant_id text, job_id text, lease_id text, next_need text, wait_for text[], payload jsonb,
        available_at timestamptz, lease_expires_at timestamptz) LANGUAGE plpgsql AS $$
      DECLARE v_now timestamptz := clock_timestamp(); v_sql text;
      BEGIN
        v_sql := $sql$ WITH candidates AS (SELECT jws.*, (jws.lease_id IS NOT NULL AND jws.lease_expires_at <= $1) AS lease_was_expired
          FROM jobs_with_status jws WHERE jws.status = 'READY' AND jws.effective_next_need = ANY($2)
          AND ($3 IS NULL OR array_length($3, 1) IS NULL OR jws.tenant_id = ANY($3)) $sql$;
        v_sql := v_sql || $sql$ ORDER BY jws.created_at ASC LIMIT $4 FOR UPDATE SKIP LOCKED)
          UPDATE jobs j SET lease_expiration_count = CASE WHEN c.lease_was_expired THEN j.lease_expiration_count + 1 ELSE j.lease_expiration_count END,
          consecutive_expirations = CASE WHEN c.lease_was_expired THEN j.consecutive_expirations + 1 ELSE j.consecutive_expirations END,
          lease_id = gen_random_uuid()::text, lease_expires_at = $5 FROM candidates c WHERE j.tenant_id = c.tenant_id AND j.job_id = c.job_id
          RETURNING j.tenant_id, j.job_id, j.lease_id, c.effective_next_need, j.wait_for, j.payload, j.available_at, j.lease_expires_at $sql$;
        RETURN QUERY EXECUTE v_sql USING v_now, p_worker_caps, p_tenant_ids, p_limit_jobs, v_now + make_interval(secs => p_lease_seconds);
      END $$`,
    add: {
      tenant_id: "'acme'",
      job_id: "'job-' || :n",
      next_need: ':queue',
      payload: JSONB,
      available_at: 'now()',
      created_at: 'now()',
    },
    delay: { available_at: LATER },
    ready:
      "lease_expires_at <= now() AND NOT cancel_requested AND available_at <= now() AND wait_for = '{}' AND consecutive_expirations < 5 AND expires_at > now()",
    claim: "SELECT * FROM get_work({{'worker-1'}}, {{ARRAY['mail']}}, {{ARRAY['acme']}}, {{60}}, {{1}})",
    start: "lease_id = gen_random_uuid()::text, lease_expires_at = now() + interval '60 s'",
    done: 'DELETE',
    retry:
      "available_at = now() + interval '1 min', consecutive_expirations = 0, lease_id = NULL, lease_expires_at = '-infinity'",
    fail: 'DELETE',
    cancel: "cancel_requested = true, cancel_requested_by = 'admin', cancel_requested_at = now()",
  },

  // HenriquePereiraRosa/Microservices-Clean-Architecture-DDD-SAGA-Outbox-Kafka, an application: three status columns, of which the relay changes one.
  saga_payment_outbox: {
    table: 'payment_outbox',
    before: `CREATE TYPE order_status AS ENUM ('PENDING', 'PAID', 'APPROVED', 'CANCELLED', 'CANCELLING');
      CREATE TYPE saga_status AS ENUM ('STARTED', 'FAILED', 'SUCCEEDED', 'PROCESSING', 'COMPENSATING', 'COMPENSATED');
      CREATE TYPE outbox_status AS ENUM ('STARTED', 'COMPLETED', 'FAILED')`,
    columns: `id uuid PRIMARY KEY, saga_id uuid NOT NULL, created_at timestamptz NOT NULL, processed_at timestamptz, type varchar NOT NULL, payload jsonb NOT NULL,
      outbox_status outbox_status NOT NULL, saga_status saga_status NOT NULL, order_status order_status NOT NULL, version integer NOT NULL`,
    more: 'CREATE INDEX ON payment_outbox (type, outbox_status, saga_status)',
    add: {
      id: 'gen_random_uuid()',
      saga_id: 'gen_random_uuid()',
      created_at: 'now()',
      type: ':queue',
      payload: JSONB,
      outbox_status: "'STARTED'",
      saga_status: "'STARTED'",
      order_status: "'PENDING'",
      version: '0',
    },
    ready: "outbox_status = 'STARTED' AND saga_status IN ('STARTED', 'COMPENSATING')",
    claim: `select ${each('id created_at order_status outbox_status payload processed_at saga_id saga_status type version', (c) => `p1_0.${c}`)}
      from payment_outbox p1_0 where p1_0.type={{'OrderProcessingSaga'}} and p1_0.outbox_status={{'STARTED'}} and p1_0.saga_status in ({{'STARTED'}},{{'COMPENSATING'}})`,
    inTransaction: true,
    done: "outbox_status = 'COMPLETED', version = version + 1",
    fail: "outbox_status = 'FAILED', version = version + 1",
    runs: 1,
  },

  // alirux/tandem-transactional-outbox-kafka, a library, as of schema v3: numeric statuses; an aggregate's rows go in order (here each has one row).
  tandem: {
    table: 'tandem_outbox',
    before: 'CREATE SEQUENCE tandem_seq',
    columns: `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, aggregate_id varchar(255) NOT NULL, aggregate_type varchar(255) NOT NULL, type varchar(255),
      bucket smallint NOT NULL, seq bigint NOT NULL DEFAULT nextval('tandem_seq'), payload jsonb NOT NULL, headers jsonb, status smallint NOT NULL DEFAULT 0,
      locked_by varchar(64), locked_until timestamptz, attempts int NOT NULL DEFAULT 0, last_error text, next_attempt_at timestamptz,
      created_at timestamptz NOT NULL DEFAULT now(), discard_reason text, correlation_id varchar(255), replays int NOT NULL DEFAULT 0, UNIQUE (aggregate_id, seq)`,
    more: `CREATE INDEX idx_tandem_outbox_dispatch ON tandem_outbox (bucket, id) WHERE status = 0;
      CREATE INDEX idx_tandem_outbox_aggregate ON tandem_outbox (aggregate_id, id) WHERE status IN (0, 1, 3);
      CREATE INDEX idx_tandem_outbox_inflight ON tandem_outbox (locked_until) WHERE status = 1;
      CREATE INDEX idx_tandem_outbox_failed ON tandem_outbox (aggregate_id, id) WHERE status = 3;
      CREATE INDEX idx_tandem_outbox_correlation ON tandem_outbox (correlation_id)`,
    add: {
      aggregate_id: "'order-' || :n",
      aggregate_type: "'Order'",
      type: ':queue',
      bucket: '(:n * 37) % 256',
      seq: '1',
      payload: JSONB,
    },
    ready: 'status = 0 AND (next_attempt_at IS NULL OR next_attempt_at <= now())',
    claim: `WITH claimed AS (SELECT o.id FROM tandem_outbox o WHERE o.bucket = ANY({{ARRAY[0, 1, 2]}}) AND o.status = 0
      AND (o.next_attempt_at IS NULL OR o.next_attempt_at <= now())
      AND NOT EXISTS (SELECT 1 FROM tandem_outbox e WHERE e.aggregate_id = o.aggregate_id AND e.id < o.id AND e.status IN (0, 1, 3))
      ORDER BY o.id FOR UPDATE SKIP LOCKED LIMIT {{100}})
      UPDATE tandem_outbox o SET status = 1, locked_by = {{'relay-1'}}, locked_until = now() + ({{60000}} * interval '1 millisecond') FROM claimed c WHERE o.id = c.id
      RETURNING ${each('id aggregate_id aggregate_type type seq payload headers status locked_by locked_until attempts last_error next_attempt_at created_at', (c) => `o.${c}`)}`,
    start: "status = 1, locked_by = 'relay-1', locked_until = now() + interval '60 s'",
    done: 'status = 2, locked_by = NULL, locked_until = NULL',
    retry:
      "status = 0, attempts = attempts + 1, last_error = 'timed out', next_attempt_at = now() + 2 ^ attempts * interval '30 s', locked_by = NULL, locked_until = NULL",
    fail: "status = 3, attempts = attempts + 1, last_error = 'timed out', locked_by = NULL, locked_until = NULL",
  },

  // tfsantosbr/dotnet-outbox-inbox-pattern, an application: a failed message gets published_on_utc too, beside its error.
  tfsantos_outbox: {
    unknown: ['failed'],
    table: 'outbox_messages',
    columns: `id uuid PRIMARY KEY, headers jsonb, type varchar(500) NOT NULL, destination text NOT NULL, content jsonb NOT NULL,
      occurred_on_utc timestamptz NOT NULL, published_on_utc timestamptz, error_handled_on_utc timestamptz, error text`,
    more: `CREATE INDEX ON outbox_messages (occurred_on_utc); CREATE INDEX ON outbox_messages (published_on_utc); CREATE INDEX ON outbox_messages (error_handled_on_utc);
      CREATE INDEX "IX_outbox_messages_pending" ON outbox_messages (occurred_on_utc) WHERE published_on_utc IS NULL`,
    add: {
      id: 'gen_random_uuid()',
      type: "'OrderCreated'",
      destination: ':queue',
      content: JSONB,
      occurred_on_utc: 'now()',
    },
    ready: 'published_on_utc IS NULL',
    claim: `SELECT "id" AS "Id", "headers" AS "Headers", "type" AS "Type", "destination" AS "Destination", "content" AS "Content",
      "occurred_on_utc" AS "OccurredOnUtc", "published_on_utc" AS "PublishedOnUtc", "error_handled_on_utc" AS "ErrorHandledOnUtc", "error" AS "Error"
      FROM "outbox_messages" WHERE "published_on_utc" IS NULL ORDER BY "occurred_on_utc" LIMIT {{100}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: 'published_on_utc = now(), error = NULL, error_handled_on_utc = NULL',
    fail: "published_on_utc = now(), error_handled_on_utc = now(), error = 'timed out'",
    runs: 1,
  },

  // alonso-machado/TransactionOutboxGo, an application: GORM locks the rows only while it reads them; no running state.
  alonso_order_outbox: {
    table: 'order_outbox',
    columns: `id uuid PRIMARY KEY, idempotency_key text NOT NULL, aggregate_type text NOT NULL DEFAULT 'order', http_method text, route text, payload jsonb,
      headers jsonb, status text DEFAULT 'NEW', retry_count integer DEFAULT 0, last_error text, created_at timestamptz, published_at timestamptz,
      next_retry_at timestamptz, event_type text NOT NULL, event_subtype text NOT NULL`,
    more: `CREATE UNIQUE INDEX idx_order_outbox_idempotency_key ON order_outbox (idempotency_key); CREATE INDEX idx_order_outbox_status ON order_outbox (status);
      CREATE INDEX idx_order_outbox_pending_created_at ON order_outbox (created_at, id) WHERE status IN ('NEW', 'RETRYING');
      CREATE FUNCTION notify_order_outbox_new() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('order_outbox_new', ''); RETURN NEW; END $$;
      CREATE TRIGGER order_outbox_notify AFTER INSERT ON order_outbox FOR EACH ROW EXECUTE FUNCTION notify_order_outbox_new()`,
    add: {
      id: 'gen_random_uuid()',
      idempotency_key: 'md5(:n::text)',
      http_method: "'POST'",
      route: "'/api/v1/orders'",
      payload: JSONB,
      headers: "'{}'",
      last_error: "''",
      created_at: 'now()',
      event_type: ':queue',
      event_subtype: "'general'",
    },
    ready: "status IN ('NEW', 'RETRYING') AND (next_retry_at IS NULL OR next_retry_at <= now())",
    claim: `SELECT * FROM "order_outbox" WHERE status IN ({{'NEW'}},{{'RETRYING'}}) AND (next_retry_at IS NULL OR next_retry_at <= {{now()}})
      ORDER BY created_at ASC, id ASC LIMIT {{50}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: "status = 'PUBLISHED', published_at = now()",
    retry:
      "status = 'RETRYING', retry_count = retry_count + 1, last_error = 'timed out', next_retry_at = now() + least(300, 2 ^ (retry_count + 1)) * interval '1 s'",
    fail: "status = 'DEAD_LETTER', last_error = 'timed out'",
    runs: 5,
  },

  // MaratFaskhiev/outbox-flow, a library: no key or index; a lock row in another table keeps to one reader.
  outbox_flow: {
    table: 'outbox_message',
    before: 'CREATE TABLE outbox_state (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), expire_at timestamptz NOT NULL)',
    columns:
      'id bigint GENERATED BY DEFAULT AS IDENTITY, destination text, headers jsonb, key bytea, value bytea NOT NULL, created_at timestamptz NOT NULL',
    add: {
      destination: ':queue',
      headers: "'{}'",
      key: "convert_to(:n::text, 'UTF8')",
      value: BYTES,
      created_at: 'now()',
    },
    ready: 'true',
    claim: 'select id, destination, headers, key, value from outbox_message order by id limit {{100}}',
    inTransaction: true,
    done: 'DELETE',
  },

  // mageddo-projects/tobby-transactional-outbox, a library, default strategy, with its ten-minute wait set to zero: the replicator takes rows up to two days old.
  tobby: {
    doubted: true,
    table: 'tto_record',
    columns: `idt_tto_record varchar(36) PRIMARY KEY, nam_topic varchar(255), num_partition numeric(3, 0), ind_status varchar(8), ind_agent varchar(8), txt_key text,
      txt_value text, txt_headers text, dat_created timestamp NOT NULL DEFAULT timezone('UTC', now()), dat_sent timestamp, num_sent_partition numeric(3, 0),
      num_sent_offset numeric(20, 0)`,
    more: `CREATE INDEX tto_record_idx1 ON tto_record (dat_created); CREATE INDEX tto_record_idx2 ON tto_record (txt_key);
      CREATE INDEX tto_record_idx3 ON tto_record (ind_status, dat_created)`,
    add: {
      idt_tto_record: 'gen_random_uuid()::text',
      nam_topic: ':queue',
      ind_status: "'WAIT'",
      txt_key: "encode(convert_to(:n::text, 'UTF8'), 'base64')",
      txt_value: `encode(${BYTES}, 'base64')`,
      dat_created: 'now()',
    },
    ready: "ind_status = 'WAIT' AND dat_created > now() - interval '2 days' AND dat_created < now()",
    claim:
      "SELECT * FROM TTO_RECORD WHERE IND_STATUS={{'WAIT'}} AND DAT_CREATED > {{now() - interval '2 days'}} AND DAT_CREATED < {{now()}}",
    done: "ind_status = 'OK', dat_sent = now(), ind_agent = 'REPL', num_sent_partition = 0, num_sent_offset = 1042",
  },

  // fvdsn/outboxer, a Go relay (not the Ruby gem), sending to SQS only: the claim shares a batch among destinations; sent and poison rows are deleted.
  fvdsn_relay: {
    table: 'events',
    columns:
      'id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, payload text NOT NULL, target text, destination text, "timestamp" timestamptz, options jsonb',
    more: `CREATE FUNCTION outboxer_notify() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify(TG_ARGV[0], ''); RETURN NULL; END $$;
      CREATE TRIGGER outboxer_notify AFTER INSERT ON events FOR EACH STATEMENT EXECUTE FUNCTION outboxer_notify('outboxer_events')`,
    add: { payload: "json_build_object('n', :n)::text", destination: ':queue', timestamp: 'now()' },
    ready: "coalesce(nullif(target, ''), 'sqs') = 'sqs' AND coalesce(destination, '') <> ''",
    claim: `WITH routes AS (SELECT resolved_target, resolved_destination, count(*) OVER () AS route_count FROM (SELECT DISTINCT ${target('route_source')} AS resolved_target,
      ${destination('route_source')} AS resolved_destination FROM "events" AS "route_source" WHERE ${target('route_source')} = 'sqs' AND ${destination('route_source')} <> '')
      AS resolved_routes), selected AS (SELECT picked."id" AS id, routes.resolved_target, routes.resolved_destination FROM routes CROSS JOIN LATERAL (
      SELECT "candidate"."id" FROM "events" AS "candidate" WHERE ${target('candidate')} = 'sqs' AND ${destination('candidate')} <> ''
      AND (NULLIF("candidate"."target", '') = routes.resolved_target OR (NULLIF("candidate"."target", '') IS NULL AND 'sqs' = routes.resolved_target))
      AND (NULLIF("candidate"."destination", '') = routes.resolved_destination
      OR (NULLIF("candidate"."destination", '') IS NULL AND ${fallback('candidate')} = routes.resolved_destination))
      ORDER BY "candidate"."id" LIMIT GREATEST(1, (({{1000}}::bigint + routes.route_count - 1) / routes.route_count))) AS picked)
      SELECT selected.resolved_target, selected.resolved_destination, "events".* FROM "events" AS "events" JOIN selected ON "events"."id" = selected.id
      ORDER BY "events"."id" FOR UPDATE`,
    inTransaction: true,
    done: 'DELETE',
    fail: 'DELETE',
    runs: 1,
  },

  // InditexTech/scs-outbox, a library: a plain SELECT under ShedLock; a row that could not be sent stays as it is.
  scs_outbox: {
    table: 'scs_outbox',
    columns: `id varchar(36) PRIMARY KEY, binding_name varchar(256) NOT NULL, captured_at timestamp NOT NULL, destination varchar(256) NOT NULL,
      headers text NOT NULL, payload bytea NOT NULL`,
    add: {
      id: 'gen_random_uuid()::text',
      binding_name: ":queue || '-out-0'",
      captured_at: 'now()',
      destination: ':queue',
      headers: "'{}'",
      payload: BYTES,
    },
    ready: 'true',
    claim: 'SELECT * FROM SCS_OUTBOX ORDER BY CAPTURED_AT ASC LIMIT 1000',
    done: 'DELETE',
  },

  // sigmen/transactional_outbox, a library, with Sequel: one worker for each topic; the values are written into the statement.
  sigmen_outbox: {
    table: 'outbox_events',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), aggregate_type text NOT NULL, aggregate_id uuid NOT NULL, event_type text NOT NULL, topic text NOT NULL,
      headers jsonb, payload jsonb, created_at timestamp NOT NULL DEFAULT now()`,
    more: 'CREATE INDEX idx_outbox_events_topic ON outbox_events (topic)',
    add: {
      aggregate_type: "'user'",
      aggregate_id: 'gen_random_uuid()',
      event_type: "'created'",
      topic: ':queue',
      headers: "'{}'",
      payload: JSONB,
    },
    ready: 'true',
    claim: `SELECT * FROM "outbox_events" WHERE ("topic" = 'mail') ORDER BY "created_at" LIMIT 20 FOR UPDATE SKIP LOCKED`,
    done: 'DELETE',
  },

  // danicc097/todo-ddd-example, an application: the backoff is worked out in the claim, and it never gives up.
  todo_ddd: {
    table: 'outbox',
    columns: `id uuid PRIMARY KEY, event_type text NOT NULL, payload jsonb NOT NULL, created_at timestamptz NOT NULL DEFAULT now(), processed_at timestamptz,
      last_error text, retries integer NOT NULL DEFAULT 0, aggregate_type text NOT NULL DEFAULT '',
      aggregate_id uuid NOT NULL DEFAULT '00000000-0000-0000-0000-000000000000', headers jsonb NOT NULL DEFAULT '{}', last_attempted_at timestamptz`,
    add: {
      id: 'gen_random_uuid()',
      event_type: ':queue',
      aggregate_type: "'TODO'",
      aggregate_id: 'gen_random_uuid()',
      payload: JSONB,
    },
    ready:
      'processed_at IS NULL AND (last_attempted_at IS NULL OR now() >= last_attempted_at + make_interval(secs => power(2, least(retries, 10))::int))',
    claim: `-- name: GetUnprocessedOutboxEvents :many
      SELECT id, event_type, payload, created_at, processed_at, last_error, retries, aggregate_type, aggregate_id, headers, last_attempted_at FROM outbox
      WHERE processed_at IS NULL AND (last_attempted_at IS NULL OR NOW() >= last_attempted_at + make_interval(secs := power(2, LEAST(retries, 10))::int))
      ORDER BY created_at ASC LIMIT 10 FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: 'processed_at = now()',
    retry: "retries = retries + 1, last_error = 'timed out', last_attempted_at = now()",
  },

  // turbomates/kotlin-events, a library: the claim asks for published_at IS NULL, but a sent row is deleted, so it is never set.
  kotlin_events: {
    table: 'outbox_events',
    columns: `id uuid PRIMARY KEY, event jsonb NOT NULL, created_at timestamptz NOT NULL DEFAULT timezone('UTC', statement_timestamp()), published_at timestamptz,
      trace_information jsonb NOT NULL`,
    more: 'CREATE INDEX events_publisshed_idx ON outbox_events (published_at)',
    add: {
      id: 'gen_random_uuid()',
      event: "jsonb_build_object('type', 'OrderPlaced', 'body', jsonb_build_object('n', :n))",
      created_at: 'now()',
      trace_information: "'{}'",
    },
    ready: 'published_at IS NULL',
    claim: `SELECT outbox_events.id, outbox_events.event, outbox_events.trace_information, outbox_events.published_at, outbox_events.created_at
      FROM outbox_events WHERE outbox_events.published_at IS NULL ORDER BY outbox_events.created_at ASC LIMIT 1000`,
    inTransaction: true,
    done: 'DELETE',
  },

  // yosuahutagalung/go-microservice-boilerplate, an application: two statuses and one time.
  go_boilerplate: {
    table: 'service_boilerplate_outbox_events',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), topic varchar(255) NOT NULL, payload bytea NOT NULL, status varchar(50) NOT NULL DEFAULT 'PENDING',
      created_at timestamptz NOT NULL DEFAULT now()`,
    more: 'CREATE INDEX ON service_boilerplate_outbox_events (status, created_at)',
    add: { topic: ':queue', payload: BYTES, status: "'PENDING'" },
    ready: "status = 'PENDING'",
    claim: `-- name: GetPendingOutboxEvents :many
      SELECT id, topic, payload FROM service_boilerplate_outbox_events WHERE status = 'PENDING' ORDER BY created_at ASC LIMIT {{100}} FOR UPDATE SKIP LOCKED`,
    done: "status = 'PUBLISHED'",
  },

  // matthiasBT/task_queue, an application: three times and nothing else; exec_time is when the task ended.
  matthias_tasks: {
    table: 'tasks',
    columns: 'id serial PRIMARY KEY, create_time timestamptz, start_time timestamptz, exec_time timestamptz',
    add: { create_time: 'now()' },
    ready: 'start_time IS NULL',
    claim: 'SELECT ID FROM TASKS WHERE START_TIME IS NULL ORDER BY ID FOR UPDATE SKIP LOCKED LIMIT 1',
    inTransaction: true,
    start: 'start_time = now()',
    done: 'exec_time = now()',
  },

  // Lovegiver/outbox-service, a relay service: FAILED will be tried again and DEAD_LETTER will not; no running state. Its listing ends in ROLLBACK.
  lovegiver_outbox: {
    table: 'event_delivery',
    before: 'CREATE TABLE event (id bigint PRIMARY KEY); INSERT INTO event SELECT generate_series(0, 2000)',
    columns: `id bigserial PRIMARY KEY, event_id bigint NOT NULL REFERENCES event (id), destination_name varchar(150) NOT NULL, destination_type varchar(50) NOT NULL,
      destination_url varchar(1000), auth_type varchar(30) NOT NULL, auth_config json, secret_ref varchar(255), status varchar(30) NOT NULL,
      attempt_count integer NOT NULL, last_error varchar(1000), next_attempt_at timestamptz, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL`,
    add: {
      event_id: ':n',
      destination_name: ':queue',
      destination_type: "'webhook'",
      destination_url: "'https://example.com/hook'",
      auth_type: "'NONE'",
      status: "'PENDING'",
      attempt_count: '0',
      created_at: 'now()',
      updated_at: 'now()',
    },
    ready:
      "status = 'PENDING' OR (status = 'FAILED' AND attempt_count < 3 AND (next_attempt_at IS NULL OR next_attempt_at <= now()))",
    claim: `SELECT ${each(
      `id event_id destination_name destination_type destination_url auth_type auth_config secret_ref status attempt_count last_error
      next_attempt_at created_at updated_at`,
      (c) => `event_delivery.${c}`,
    )} FROM event_delivery WHERE event_delivery.status = {{'PENDING'}}::VARCHAR
      OR event_delivery.status = {{'FAILED'}}::VARCHAR AND event_delivery.attempt_count < {{3}}::INTEGER
      AND (event_delivery.next_attempt_at IS NULL OR event_delivery.next_attempt_at <= now())
      ORDER BY event_delivery.created_at ASC LIMIT {{100}}::INTEGER FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: "status = 'DELIVERED', attempt_count = attempt_count + 1, last_error = NULL, updated_at = now()",
    retry: `status = 'FAILED', attempt_count = attempt_count + 1, last_error = 'timed out', next_attempt_at = now() + 2 ^ attempt_count * interval '30 s',
      updated_at = now()`,
    fail: "status = 'DEAD_LETTER', attempt_count = attempt_count + 1, last_error = 'timed out', next_attempt_at = NULL, updated_at = now()",
  },

  // nirzaf/Stockpile, an application: quoted names; the claim returns nothing, and the row is read back by its token.
  stockpile: {
    table: '"WebhookDeliveries"',
    columns: `"Id" bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, "AttemptCount" integer NOT NULL, "CreatedAt" timestamptz NOT NULL, "DeliveredAt" timestamptz,
      "EventId" uuid NOT NULL, "EventType" varchar(100) NOT NULL, "LastAttemptAt" timestamptz, "LastError" varchar(4096), "LastResponse" varchar(4096),
      "LastStatusCode" integer, "LeaseToken" uuid, "LeaseUntil" timestamptz, "NextAttemptAt" timestamptz NOT NULL, "Payload" text NOT NULL,
      "Status" varchar(32) NOT NULL, "SubscriptionId" integer NOT NULL, "TenantId" varchar(64) NOT NULL`,
    more: `CREATE UNIQUE INDEX ON "WebhookDeliveries" ("LeaseToken"); CREATE INDEX ON "WebhookDeliveries" ("TenantId");
      CREATE UNIQUE INDEX ON "WebhookDeliveries" ("EventId", "SubscriptionId"); CREATE INDEX ON "WebhookDeliveries" ("Status", "NextAttemptAt")`,
    add: {
      AttemptCount: '0',
      CreatedAt: 'now()',
      EventId: 'gen_random_uuid()',
      EventType: ':queue',
      NextAttemptAt: 'now()',
      Payload: "json_build_object('n', :n)::text",
      Status: "'Pending'",
      SubscriptionId: '1',
      TenantId: "'default'",
    },
    ready: `("Status" = 'Pending' AND "NextAttemptAt" <= now()) OR ("Status" = 'InProgress' AND "LeaseUntil" <= now())`,
    claim: `WITH candidate AS (SELECT "Id" FROM "WebhookDeliveries" WHERE (("Status" = 'Pending' AND "NextAttemptAt" <= {{now()}})
      OR ("Status" = 'InProgress' AND "LeaseUntil" <= {{now()}}))
      AND NOT EXISTS (SELECT 1 FROM "WebhookDeliveries" AS existing WHERE existing."LeaseToken" = {{md5('t')::uuid}})
      ORDER BY "NextAttemptAt", "Id" LIMIT 1 FOR UPDATE SKIP LOCKED)
      UPDATE "WebhookDeliveries" AS delivery SET "Status" = 'InProgress', "AttemptCount" = delivery."AttemptCount" + 1, "LastAttemptAt" = {{now()}},
      "LeaseUntil" = {{now() + interval '2 min'}}, "LeaseToken" = {{md5('t')::uuid}} FROM candidate WHERE delivery."Id" = candidate."Id"`,
    start: `"Status" = 'InProgress', "AttemptCount" = "AttemptCount" + 1, "LastAttemptAt" = now(), "LeaseUntil" = now() + interval '2 min', "LeaseToken" = gen_random_uuid()`,
    done: `"Status" = 'Delivered', "DeliveredAt" = now(), "LastStatusCode" = 200, "LastResponse" = 'ok', "LastError" = NULL, "LeaseUntil" = NULL, "LeaseToken" = NULL`,
    retry: `"Status" = 'Pending', "NextAttemptAt" = now() + least(300, 15 * 2 ^ ("AttemptCount" - 1)) * interval '1 s', "LastError" = 'Webhook request timed out.',
      "LeaseUntil" = NULL, "LeaseToken" = NULL`,
    fail: `"Status" = 'DeadLetter', "LastError" = 'Webhook request timed out.', "LeaseUntil" = NULL, "LeaseToken" = NULL`,
    runs: 5,
  },

  // Couchers-org/couchers, an application, as of October 2024: runs inside the claim's transaction; 'error' will be tried again.
  couchers: {
    table: 'background_jobs',
    before: "CREATE TYPE backgroundjobstate AS ENUM ('pending', 'completed', 'error', 'failed')",
    columns: `id bigserial PRIMARY KEY, job_type varchar NOT NULL, state backgroundjobstate NOT NULL, queued timestamptz NOT NULL DEFAULT now(),
      next_attempt_after timestamptz NOT NULL DEFAULT now(), try_count integer NOT NULL, max_tries integer NOT NULL, payload bytea NOT NULL, failure_info varchar`,
    more: "CREATE INDEX ix_background_jobs_lookup ON background_jobs (next_attempt_after, (max_tries - try_count)) WHERE state = 'pending' OR state = 'error'",
    add: {
      job_type: ':queue',
      state: "'pending'",
      try_count: '0',
      max_tries: '5',
      payload: "decode('08', 'hex') || int4send(:n)",
    },
    ready: "next_attempt_after <= now() AND try_count < max_tries AND state IN ('pending', 'error')",
    claim: `SELECT ${each('id job_type state queued next_attempt_after try_count max_tries payload failure_info', (c) => `background_jobs.${c}`)} FROM background_jobs
      WHERE background_jobs.next_attempt_after <= now() AND background_jobs.try_count < background_jobs.max_tries
      AND (background_jobs.state = 'pending' OR background_jobs.state = 'error') FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: "try_count = try_count + 1, state = 'completed'",
    retry: `try_count = try_count + 1, state = 'error', next_attempt_after = next_attempt_after + 15 * 2 ^ (try_count + 1) * interval '1 s',
      failure_info = 'Traceback (most recent call last): TimeoutError'`,
    fail: "try_count = try_count + 1, state = 'failed', failure_info = 'Traceback (most recent call last): TimeoutError'",
    runs: 5,
  },

  // OWASP/OpenCRE, an application: chunks of text handed from one module to the next; only consumed_at changes.
  opencre: {
    table: 'knowledge_queue',
    columns: `id varchar PRIMARY KEY, content_hash varchar NOT NULL UNIQUE, chunk_id varchar NOT NULL, artifact_id varchar NOT NULL, pipeline_run_id varchar NOT NULL,
      schema_version varchar NOT NULL, source_type varchar NOT NULL, source_repo varchar, source_commit_sha varchar, source_committed_at varchar, feed_url varchar,
      post_guid varchar, locator_kind varchar NOT NULL, locator_path varchar NOT NULL, span_index integer NOT NULL, span_total integer NOT NULL,
      span_heading_path text, text text NOT NULL, llm_label varchar NOT NULL, confidence double precision NOT NULL, llm_reasoning text,
      created_at timestamp NOT NULL DEFAULT now(), consumed_at timestamp`,
    more: 'CREATE INDEX ix_knowledge_queue_unconsumed ON knowledge_queue (consumed_at)',
    add: {
      id: 'gen_random_uuid()::text',
      content_hash: 'md5(:n::text)',
      chunk_id: "'chunk-' || :n",
      artifact_id: "'artifact-' || :n",
      pipeline_run_id: "'run-1'",
      schema_version: "'0.2.0'",
      source_type: "'github'",
      source_repo: "'OWASP/ASVS'",
      source_commit_sha: "md5('c' || :n)",
      source_committed_at: "'2026-02-01T10:00:00Z'",
      locator_kind: "'repo_path'",
      locator_path: "'docs/' || :n || '.md'",
      span_index: '0',
      span_total: '1',
      text: "'Check that sessions expire.'",
      llm_label: "'KNOWLEDGE'",
      confidence: '0.9',
    },
    ready: "consumed_at IS NULL AND llm_label IN ('KNOWLEDGE', 'UNCERTAIN')",
    claim: `SELECT ${each(
      `id content_hash chunk_id artifact_id pipeline_run_id schema_version source_type source_repo source_commit_sha source_committed_at feed_url
      post_guid locator_kind locator_path span_index span_total span_heading_path text llm_label confidence llm_reasoning created_at consumed_at`,
      (c) => `knowledge_queue.${c} AS knowledge_queue_${c}`,
    )} FROM knowledge_queue WHERE knowledge_queue.consumed_at IS NULL
      AND knowledge_queue.llm_label IN ('KNOWLEDGE', 'UNCERTAIN') ORDER BY knowledge_queue.created_at, knowledge_queue.id`,
    inTransaction: true,
    done: 'consumed_at = now()',
  },

  // dograh-hq/dograh, an application: the claim only pushes scheduled_for ahead as a lease; the statement here is its sweep for due rows.
  dograh: {
    unknown: ['running', 'scheduled'],
    table: 'webhook_deliveries',
    before: `CREATE TYPE webhook_delivery_status AS ENUM ('pending', 'succeeded', 'dead_letter');
      CREATE TABLE workflow_runs (id integer PRIMARY KEY); INSERT INTO workflow_runs SELECT generate_series(0, 2000);
      CREATE TABLE organizations (id integer PRIMARY KEY); INSERT INTO organizations VALUES (1)`,
    columns: `id serial PRIMARY KEY, delivery_uuid varchar(36) NOT NULL, workflow_run_id integer NOT NULL REFERENCES workflow_runs (id) ON DELETE CASCADE,
      organization_id integer NOT NULL REFERENCES organizations (id) ON DELETE CASCADE, webhook_name varchar, endpoint_url varchar NOT NULL, http_method varchar NOT NULL,
      payload json NOT NULL, custom_headers json, credential_uuid varchar(36), webhook_node_id varchar NOT NULL, status webhook_delivery_status NOT NULL DEFAULT 'pending',
      attempt_count integer NOT NULL DEFAULT 0, max_attempts integer NOT NULL DEFAULT 5, scheduled_for timestamptz, last_status_code integer, last_error text,
      created_at timestamptz, updated_at timestamptz, UNIQUE (workflow_run_id, webhook_node_id)`,
    more: `CREATE UNIQUE INDEX ix_webhook_deliveries_delivery_uuid ON webhook_deliveries (delivery_uuid);
      CREATE INDEX idx_webhook_deliveries_run ON webhook_deliveries (workflow_run_id);
      CREATE INDEX idx_webhook_deliveries_pending_scheduled ON webhook_deliveries (scheduled_for) WHERE status = 'pending'`,
    add: {
      delivery_uuid: 'gen_random_uuid()::text',
      workflow_run_id: ':n',
      organization_id: '1',
      webhook_name: ':queue',
      endpoint_url: "'https://example.com/hook'",
      http_method: "'POST'",
      payload: "json_build_object('n', :n)",
      webhook_node_id: "'node-4'",
      scheduled_for: 'now()',
      created_at: 'now()',
      updated_at: 'now()',
    },
    ready: "status = 'pending' AND scheduled_for <= now()",
    claim: `SELECT ${each(
      `id delivery_uuid workflow_run_id organization_id webhook_name endpoint_url http_method payload custom_headers credential_uuid webhook_node_id
      status attempt_count max_attempts scheduled_for last_status_code last_error created_at updated_at`,
      (c) => `webhook_deliveries.${c}`,
    )} FROM webhook_deliveries
      WHERE webhook_deliveries.status = {{'pending'}}::webhook_delivery_status AND webhook_deliveries.scheduled_for IS NOT NULL
      AND webhook_deliveries.scheduled_for <= {{now()}}::TIMESTAMP WITH TIME ZONE AND webhook_deliveries.id > {{0}}::INTEGER
      ORDER BY webhook_deliveries.id LIMIT {{100}}::INTEGER`,
    inTransaction: true,
    start: "scheduled_for = now() + interval '90 s', updated_at = now()",
    done: "status = 'succeeded', attempt_count = attempt_count + 1, last_status_code = 200, last_error = NULL, scheduled_for = NULL, updated_at = now()",
    retry: `attempt_count = attempt_count + 1, scheduled_for = now() + least(600, 30 * 2 ^ attempt_count) * interval '1 s', last_error = 'HTTP 503',
      last_status_code = 503, updated_at = now()`,
    fail: "status = 'dead_letter', attempt_count = attempt_count + 1, last_error = 'HTTP 503', last_status_code = 503, scheduled_for = NULL, updated_at = now()",
    runs: 5,
  },

  // artifact-keeper/artifact-keeper, an application: no status; a dead delivery is one with success false and no next_retry_at.
  artifact_keeper: {
    table: 'webhook_deliveries',
    before: "CREATE TABLE webhooks (id uuid PRIMARY KEY); INSERT INTO webhooks VALUES (md5('hook')::uuid)",
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), webhook_id uuid NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE, event varchar(100) NOT NULL,
      payload jsonb NOT NULL, response_status integer, response_body text, success boolean NOT NULL DEFAULT false, attempts integer NOT NULL DEFAULT 1,
      delivered_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(), next_retry_at timestamptz, max_attempts integer NOT NULL DEFAULT 12,
      claimed_by text, claim_token uuid, claim_expires_at timestamptz`,
    more: `CREATE INDEX idx_webhook_deliveries_webhook ON webhook_deliveries (webhook_id, created_at);
      CREATE INDEX idx_webhook_deliveries_success ON webhook_deliveries (webhook_id, success, created_at);
      CREATE INDEX idx_webhook_deliveries_retry ON webhook_deliveries (next_retry_at) WHERE success = false AND attempts < max_attempts AND next_retry_at IS NOT NULL;
      COMMENT ON COLUMN webhook_deliveries.next_retry_at IS 'When the next attempt is due. NULL = no more retries.';
      COMMENT ON COLUMN webhook_deliveries.max_attempts IS 'The most attempts allowed (default 5).';
      COMMENT ON COLUMN webhook_deliveries.claimed_by IS 'The worker that holds the claim, for diagnosis only';
      COMMENT ON COLUMN webhook_deliveries.claim_token IS 'A random token that the update with the result must match';
      COMMENT ON COLUMN webhook_deliveries.claim_expires_at IS 'End of the lease; after it the delivery is due again'`,
    add: {
      webhook_id: "md5('hook')::uuid",
      event: ':queue',
      payload: JSONB,
      attempts: '0',
      next_retry_at: 'now()',
      success: 'false',
    },
    ready:
      'success = false AND next_retry_at IS NOT NULL AND next_retry_at <= now() AND attempts < max_attempts AND (claim_expires_at IS NULL OR claim_expires_at <= now())',
    claim: `WITH candidate AS (SELECT id FROM webhook_deliveries WHERE success = false AND next_retry_at IS NOT NULL AND next_retry_at <= NOW() AND attempts < max_attempts
      AND (claim_expires_at IS NULL OR claim_expires_at <= NOW()) ORDER BY next_retry_at ASC LIMIT {{50}} FOR UPDATE SKIP LOCKED)
      UPDATE webhook_deliveries d SET claimed_by = {{'host:41'}}, claim_token = gen_random_uuid(), claim_expires_at = NOW() + make_interval(secs => {{120}})
      FROM candidate WHERE d.id = candidate.id
      RETURNING d.id, d.webhook_id, d.event, d.payload, d.attempts, d.max_attempts, d.claim_token, d.claimed_by, d.claim_expires_at`,
    start: "claimed_by = 'host:41', claim_token = gen_random_uuid(), claim_expires_at = now() + interval '120 s'",
    done: `success = true, response_status = 200, response_body = 'ok', attempts = attempts + 1, delivered_at = now(), next_retry_at = NULL, ${UNCLAIM}`,
    retry: `response_status = 503, response_body = 'unavailable', attempts = attempts + 1,
      next_retry_at = now() + (ARRAY[30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 28800, 57600])[attempts + 1] * interval '1 s', ${UNCLAIM}`,
    fail: `response_status = 503, response_body = 'unavailable', attempts = attempts + 1, next_retry_at = NULL, ${UNCLAIM}`,
    runs: 12,
  },

  // amin-mir/postgres-task-queue, a queue service: the claim also writes to a table of events; only the reaper counts attempts.
  amin_tasks: {
    table: 'tasks',
    before: "CREATE TYPE task_status AS ENUM ('queued', 'running', 'failed', 'succeeded')",
    columns: `id bigserial PRIMARY KEY, name text NOT NULL, type text NOT NULL, status task_status NOT NULL DEFAULT 'queued', payload jsonb NOT NULL,
      created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(), attempts integer NOT NULL DEFAULT 0, locked_at timestamptz, last_error text`,
    more: `CREATE INDEX tasks_dequeue_idx ON tasks (created_at, id) WHERE status = 'queued' AND locked_at IS NULL;
      CREATE INDEX tasks_reaper_idx ON tasks (locked_at, id) WHERE status = 'running';
      CREATE TABLE task_events (id bigserial PRIMARY KEY, task_id bigint NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
        status task_status NOT NULL DEFAULT 'queued', created_at timestamptz NOT NULL DEFAULT now())`,
    add: { name: "'task ' || :n", type: ':queue', payload: JSONB },
    ready: "status = 'queued' AND locked_at IS NULL",
    claim: `WITH ts AS (select now() AS ts), next AS (SELECT id FROM tasks WHERE status = 'queued' AND locked_at IS NULL ORDER BY created_at, id LIMIT {{10}}
      FOR UPDATE SKIP LOCKED), updated AS (UPDATE tasks t SET status = 'running', updated_at = ts.ts, locked_at = ts.ts FROM next, ts WHERE t.id = next.id RETURNING t.*),
      events AS (INSERT INTO task_events (task_id, status, created_at) SELECT id, status, updated_at FROM updated) SELECT * FROM updated`,
    start: "status = 'running', updated_at = now(), locked_at = now()",
    done: "status = 'succeeded', updated_at = now()",
    fail: "status = 'failed', last_error = 'timed out', updated_at = now()",
    runs: 1,
  },

  // k9exp/postgres-task-queue, a queue service: the claim's transaction deletes the row; "time" is a number from the request, not a date.
  k9exp_queue: {
    table: 'queue',
    columns: 'task_id serial PRIMARY KEY, text text NOT NULL, time int NOT NULL',
    add: { text: "'task ' || :n", time: '1 + :n % 5' },
    ready: 'true',
    claim: 'SELECT task_id, text, time FROM queue FOR UPDATE SKIP LOCKED LIMIT 1',
    inTransaction: true,
    done: 'DELETE',
  },

  // ljodal/django-postgres-task-queue, a library: runs inside the claim's transaction, newest first; a failed run is rolled back.
  ljodal_tasks: {
    table: 'tasks_task',
    before: `CREATE TABLE tasks_taskschedule (id serial PRIMARY KEY, schedule_expression varchar(128) NOT NULL, timezone varchar(128) NOT NULL,
      is_enabled boolean NOT NULL, task_name varchar(255) NOT NULL, task_arguments jsonb NOT NULL, queue varchar(255) NOT NULL, next_task_id integer UNIQUE)`,
    columns: `id serial PRIMARY KEY, task_name varchar(255) NOT NULL, task_arguments jsonb NOT NULL CHECK (jsonb_typeof(task_arguments) = 'object'),
      queue varchar(255) NOT NULL, run_at timestamptz NOT NULL, started_at timestamptz, finished_at timestamptz, result jsonb,
      from_schedule_id integer REFERENCES tasks_taskschedule (id) DEFERRABLE INITIALLY DEFERRED`,
    more: `CREATE INDEX ON tasks_task (from_schedule_id);
      CREATE UNIQUE INDEX no_duplicate_scheduled_tasks ON tasks_task (from_schedule_id, run_at) WHERE from_schedule_id IS NOT NULL;
      CREATE UNIQUE INDEX only_one_pending_task_from_schedule ON tasks_task (from_schedule_id) WHERE from_schedule_id IS NOT NULL AND started_at IS NULL`,
    add: { task_name: "'shop.tasks.send'", task_arguments: JSONB, queue: ':queue', run_at: 'now()' },
    delay: { run_at: LATER },
    ready: 'started_at IS NULL AND run_at <= now()',
    claim: `SELECT ${each('id task_name task_arguments queue run_at from_schedule_id started_at finished_at result', (c) => `"tasks_task"."${c}"`)},
      ${each('id schedule_expression timezone is_enabled task_name task_arguments queue next_task_id', (c) => `"tasks_taskschedule"."${c}"`)}
      FROM "tasks_task" LEFT OUTER JOIN "tasks_taskschedule" ON ("tasks_task"."from_schedule_id" = "tasks_taskschedule"."id")
      WHERE ("tasks_task"."run_at" <= (STATEMENT_TIMESTAMP()) AND "tasks_task"."started_at" IS NULL) ORDER BY "tasks_task"."run_at" DESC LIMIT 1
      FOR UPDATE OF "tasks_task" SKIP LOCKED`,
    inTransaction: true,
    done: `started_at = now() - interval '200 ms', finished_at = now(), result = '{"sent": true}'`,
  },

  // allisson/psqlqueue, a queue service: a delivery pushes scheduled_at ahead, and an ack sets expired_at to the present.
  allisson_psqlqueue: {
    unknown: ['done', 'ready', 'running', 'scheduled'],
    table: 'messages',
    before: `CREATE TABLE queues (id varchar PRIMARY KEY);
      CREATE FUNCTION queue_named(name text) RETURNS text LANGUAGE sql AS 'INSERT INTO queues VALUES (name) ON CONFLICT DO NOTHING; SELECT name'`, // stands in for the API call that makes a queue
    columns: `id varchar PRIMARY KEY, queue_id varchar NOT NULL REFERENCES queues (id) ON DELETE CASCADE, body varchar NOT NULL, label varchar, attributes jsonb,
      delivery_attempts int NOT NULL, expired_at timestamptz NOT NULL, scheduled_at timestamptz NOT NULL, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL`,
    more: `CREATE INDEX messages_queue_id_idx ON messages (queue_id); CREATE INDEX messages_label_idx ON messages (label);
      CREATE INDEX messages_expired_at_idx ON messages USING brin (expired_at); CREATE INDEX messages_scheduled_at_idx ON messages USING brin (scheduled_at);
      CREATE INDEX messages_expired_at_scheduled_at_idx ON messages USING brin (expired_at, scheduled_at)`,
    add: {
      id: 'upper(left(md5(:n::text), 26))',
      queue_id: 'queue_named(:queue)',
      body: "json_build_object('n', :n)::text",
      delivery_attempts: '0',
      expired_at: "now() + interval '14 days'",
      scheduled_at: 'now()',
      created_at: 'now()',
      updated_at: 'now()',
    },
    delay: { scheduled_at: LATER },
    ready: 'expired_at >= now() AND scheduled_at <= now()',
    claim: `SELECT * FROM messages WHERE queue_id = {{'mail'}} AND expired_at >= {{now()}} AND scheduled_at <= {{now()}} ORDER BY scheduled_at asc LIMIT 10 OFFSET 0
      FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    start: "delivery_attempts = delivery_attempts + 1, scheduled_at = now() + interval '60 s', updated_at = now()",
    done: 'expired_at = now(), updated_at = now()',
    retry: "scheduled_at = now() + interval '2 min', updated_at = now()",
  },
};
