import { LATER } from './parts.ts';

const U = 'gen_random_uuid()';
const J = "jsonb_build_object('n', :n)";
const T = `${J}::text`;
const B = `convert_to(${T}, 'UTF8')`;

export const SECOND = {
  // A failed run is a lease that ran out; ttl counts down, and a job out of lives is marked completed.
  postgres_tq: {
    table: 'task_queue',
    columns: `id uuid PRIMARY KEY, queue_name text NOT NULL, task jsonb NOT NULL, ttl smallint NOT NULL,
      can_start_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP, lease_timeout float, started_at timestamptz, completed_at timestamptz`,
    more: 'CREATE INDEX task_queue_queue_name_can_start_at_idx ON task_queue (queue_name, can_start_at)',
    add: { id: U, queue_name: ':queue', task: J, ttl: '3', lease_timeout: '300', can_start_at: 'now()' },
    delay: { can_start_at: LATER },
    ready: 'completed_at IS NULL AND started_at IS NULL AND ttl > 0 AND can_start_at <= now()',
    claim: `UPDATE "task_queue" SET started_at = current_timestamp WHERE id = (SELECT id FROM "task_queue" WHERE completed_at IS NULL
      AND started_at IS NULL AND queue_name = {{'mail'}} AND ttl > 0 AND can_start_at <= current_timestamp ORDER BY can_start_at
      FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING id, task`,
    inTransaction: true,
    start: 'started_at = now()',
    done: 'completed_at = now()',
    retry: 'ttl = ttl - 1, started_at = NULL',
    fail: 'ttl = ttl - 1, started_at = NULL, completed_at = now()',
  },
  // attempts counts failures only; the last failure leaves the lease in place.
  rapina: {
    table: 'rapina_jobs',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), queue varchar(255) NOT NULL DEFAULT 'default', job_type varchar(255) NOT NULL,
      payload jsonb NOT NULL DEFAULT '{}', status varchar(32) NOT NULL DEFAULT 'pending', attempts int NOT NULL DEFAULT 0,
      max_retries int NOT NULL DEFAULT 3, run_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, locked_until timestamptz,
      finished_at timestamptz, last_error text, trace_id varchar(64), created_at timestamptz NOT NULL DEFAULT now()`,
    more: "CREATE INDEX idx_rapina_jobs_claimable ON rapina_jobs (queue, run_at) WHERE status = 'pending'",
    add: { job_type: "'send_email'", queue: ':queue', payload: J, max_retries: '3', trace_id: `${U}::text` },
    ready: "status = 'pending' AND run_at <= now()",
    claim: `WITH claimed AS (SELECT id FROM rapina_jobs WHERE status = 'pending' AND queue IN ({{'mail'}}) AND run_at <= now()
      ORDER BY run_at ASC LIMIT {{10}} FOR UPDATE SKIP LOCKED) UPDATE rapina_jobs SET status = 'running', started_at = now(),
      locked_until = now() + make_interval(secs => {{30}}) FROM claimed WHERE rapina_jobs.id = claimed.id RETURNING rapina_jobs.*`,
    start: "status = 'running', started_at = now(), locked_until = now() + interval '30 s'",
    done: "status = 'completed', finished_at = now(), locked_until = NULL",
    retry: `attempts = attempts + 1, last_error = 'timed out', status = 'pending', run_at = now() + attempts * interval '30 s',
      locked_until = NULL, started_at = NULL`,
    fail: "attempts = attempts + 1, last_error = 'timed out', status = 'failed', finished_at = now()",
  },
  // A retry moves send_after, but the claim never reads it. Nothing gives up.
  joe_hasson: {
    unknown: ['ready'],
    table: 'email_delivery_queue',
    before: `CREATE TABLE subscriptions (id uuid PRIMARY KEY, email text NOT NULL UNIQUE, subscribed_at timestamptz NOT NULL, confirmed bool NOT NULL);
      INSERT INTO subscriptions SELECT md5(g::text)::uuid, g || '@example.com', now(), true FROM generate_series(0, 19) g`,
    columns: `id uuid PRIMARY KEY, subscriber_id uuid NOT NULL REFERENCES subscriptions (id), subject text NOT NULL, email_html text NOT NULL,
      email_text text NOT NULL, created_at timestamptz NOT NULL DEFAULT now(), n_retries int NOT NULL DEFAULT 0, send_after timestamptz NOT NULL DEFAULT now()`,
    add: {
      id: U,
      subscriber_id: 'md5((:n % 20)::text)::uuid',
      subject: "'New post: ' || :queue",
      email_html: "'<p>Post ' || :n || '</p>'",
      email_text: "'Post ' || :n",
    },
    ready: 'true',
    claim: `SELECT email_delivery_queue.*, subscriptions.email FROM email_delivery_queue JOIN subscriptions
      ON email_delivery_queue.subscriber_id = subscriptions.id FOR UPDATE OF email_delivery_queue SKIP LOCKED LIMIT 1`,
    inTransaction: true,
    done: 'DELETE',
    retry: "n_retries = n_retries + 1, send_after = now() + 2 ^ n_retries * interval '60 s'",
  },
  // One-time tasks, polled by lock-and-fetch, retried every five minutes without end.
  db_scheduler: {
    table: 'scheduled_tasks',
    columns: `task_name text NOT NULL, task_instance text NOT NULL, task_data bytea, execution_time timestamptz NOT NULL, picked boolean NOT NULL,
      picked_by text, last_success timestamptz, last_failure timestamptz, consecutive_failures int, last_heartbeat timestamptz,
      version bigint NOT NULL, priority smallint, PRIMARY KEY (task_name, task_instance)`,
    more: `CREATE INDEX execution_time_idx ON scheduled_tasks (execution_time); CREATE INDEX last_heartbeat_idx ON scheduled_tasks (last_heartbeat);
      CREATE INDEX priority_execution_time_idx ON scheduled_tasks (priority DESC, execution_time ASC)`,
    add: {
      task_name: ':queue',
      task_instance: "'' || :n",
      task_data: B,
      execution_time: 'now()',
      picked: 'false',
      version: '1',
    },
    delay: { execution_time: LATER },
    ready: 'NOT picked AND execution_time <= now()',
    claim: `WITH locked_executions AS (UPDATE scheduled_tasks st1 SET picked = {{true}}, picked_by = {{'app-1'}}, last_heartbeat = {{now()}},
      version = version + 1 WHERE (st1.task_name, st1.task_instance) IN (SELECT st2.task_name, st2.task_instance FROM scheduled_tasks st2
      WHERE picked = {{false}} AND execution_time <= {{now()}} ORDER BY execution_time ASC FOR UPDATE SKIP LOCKED LIMIT 10) RETURNING st1.*)
      SELECT * FROM locked_executions ORDER BY execution_time ASC`,
    start: "picked = true, picked_by = 'app-1', last_heartbeat = now(), version = version + 1",
    done: 'DELETE',
    retry: `picked = false, picked_by = NULL, last_heartbeat = NULL, last_failure = now(), consecutive_failures = coalesce(consecutive_failures, 0) + 1,
      execution_time = now() + interval '5 min', version = version + 1`,
  },
  // One table a state. This is the one that workers take from; the claim is the body of its prepared statement.
  pgtq: {
    table: 'pgtq_main_runnable',
    before:
      'CREATE TABLE pgtq_main_running (key int PRIMARY KEY, task json NOT NULL, attempts int NOT NULL, max_retries int)',
    columns:
      'key serial PRIMARY KEY, task json NOT NULL, attempts int NOT NULL DEFAULT 0, max_retries int DEFAULT NULL',
    add: { task: "json_build_object('name', :queue, 'args', json_build_array(:n), 'kwargs', '{}'::json)" },
    ready: 'true',
    claim: `WITH task AS (DELETE FROM pgtq_main_runnable a WHERE a.ctid = (SELECT ctid FROM pgtq_main_runnable ORDER BY key
      FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING *) INSERT INTO pgtq_main_running SELECT * FROM task RETURNING *`,
    inTransaction: true,
    done: 'DELETE',
  },
  // Instances own partitions, so a row is never marked as taken. Each record has its own key here.
  namastack_outbox: {
    table: 'outbox_record',
    columns: `id varchar(255) PRIMARY KEY, status varchar(20) NOT NULL, record_key varchar(255) NOT NULL, record_type varchar(255) NOT NULL,
      payload text NOT NULL, context text, created_at timestamptz NOT NULL, completed_at timestamptz, failure_count int NOT NULL,
      failure_reason varchar(1000), next_retry_at timestamptz NOT NULL, partition_no int NOT NULL, handler_id varchar(1000) NOT NULL`,
    more: `CREATE INDEX ON outbox_record (record_key, created_at); CREATE INDEX ON outbox_record (partition_no, status, next_retry_at);
      CREATE INDEX ON outbox_record (status, next_retry_at); CREATE INDEX ON outbox_record (status); CREATE INDEX ON outbox_record (record_key, completed_at, created_at)`,
    add: {
      id: `${U}::text`,
      status: "'NEW'",
      record_key: "'order-' || :n",
      record_type: ':queue',
      payload: T,
      created_at: 'now()',
      failure_count: '0',
      next_retry_at: 'now()',
      partition_no: ':n * 37 % 256',
      handler_id: "'com.example.Handlers#' || :queue",
    },
    ready: "status = 'NEW' AND next_retry_at <= now()",
    claim: `SELECT o.record_key FROM outbox_record o WHERE o.partition_no IN ({{0}}, {{1}}, {{2}}) AND o.status = {{'NEW'}} AND o.next_retry_at <= {{now()}}
      AND NOT EXISTS (SELECT 1 FROM outbox_record older WHERE older.record_key = o.record_key AND older.completed_at IS NULL
      AND older.created_at < o.created_at) GROUP BY o.record_key ORDER BY MIN(o.created_at) ASC`,
    done: "status = 'COMPLETED', completed_at = now()",
    retry:
      "failure_count = failure_count + 1, failure_reason = 'timed out', next_retry_at = now() + 2 ^ failure_count * interval '20 s'",
    fail: "status = 'FAILED', failure_count = failure_count + 1, failure_reason = 'timed out'",
    runs: 4,
  },
  // retry_count starts at -1.
  oncebox: {
    table: 'outbox_events',
    columns: `id uuid PRIMARY KEY, status varchar(50) NOT NULL, event_type varchar(255) NOT NULL, payload_type varchar(255) NOT NULL, payload text NOT NULL,
      retry_count int NOT NULL, next_retry_at timestamp NOT NULL, created_at timestamp NOT NULL, updated_at timestamp NOT NULL`,
    more: `CREATE INDEX ON outbox_events (event_type, next_retry_at) WHERE status = 'PENDING';
      CREATE INDEX ON outbox_events (status, updated_at) WHERE status IN ('IN_PROCESS', 'FAILED', 'PROCESSED')`,
    add: {
      id: U,
      status: "'PENDING'",
      event_type: ':queue',
      payload_type: "'com.example.OrderDto'",
      payload: T,
      retry_count: '-1',
      next_retry_at: 'now()',
      created_at: 'now()',
      updated_at: 'now()',
    },
    ready: "status = 'PENDING' AND next_retry_at <= now()",
    claim: `WITH to_lock AS (SELECT id FROM outbox_events WHERE event_type = {{'mail'}} AND status = {{'PENDING'}} AND next_retry_at <= {{now()}}
      ORDER BY next_retry_at LIMIT {{50}} FOR UPDATE SKIP LOCKED) UPDATE outbox_events SET status = {{'IN_PROCESS'}}, updated_at = {{now()}}
      WHERE id IN (SELECT id FROM to_lock) RETURNING id, status, event_type, payload_type, payload, retry_count, next_retry_at, created_at, updated_at`,
    inTransaction: true,
    start: "status = 'IN_PROCESS', updated_at = now()",
    done: "status = 'PROCESSED', updated_at = now()",
    retry:
      "status = 'PENDING', retry_count = retry_count + 1, next_retry_at = now() + 3 ^ (retry_count + 1) * interval '10 s', updated_at = now()",
    fail: "status = 'FAILED', retry_count = retry_count + 1, updated_at = now()",
    runs: 4,
  },
  // No automatic retry; a published row is deleted although published_at exists.
  outboxer: {
    table: 'outboxer_messages',
    columns: `id bigserial PRIMARY KEY, lock_version int NOT NULL DEFAULT 0, status varchar(255) NOT NULL, messageable_id varchar(255) NOT NULL,
      messageable_type varchar(255) NOT NULL, updated_at timestamp(6) NOT NULL, queued_at timestamp(6) NOT NULL, publishing_at timestamp(6),
      published_at timestamp(6), failed_at timestamp(6), publisher_id bigint, publisher_name varchar(263)`,
    more: [
      'status',
      'status, queued_at',
      'status, updated_at',
      'publisher_id, published_at',
      'status, publisher_id, published_at',
      'status, id',
      'id, status, lock_version',
    ]
      .map((c) => `CREATE INDEX ON outboxer_messages (${c})`)
      .join('; '),
    add: {
      status: "'queued'",
      messageable_id: "'' || :n",
      messageable_type: ':queue',
      queued_at: 'now()',
      updated_at: 'now()',
    },
    ready: "status = 'queued'",
    claim: `SELECT "outboxer_messages"."id", "outboxer_messages"."lock_version", "outboxer_messages"."messageable_type", "outboxer_messages"."messageable_id"
      FROM "outboxer_messages" WHERE "outboxer_messages"."status" = {{'queued'}} ORDER BY "outboxer_messages"."id" ASC LIMIT {{1}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    start: "lock_version = lock_version + 1, status = 'publishing', updated_at = now(), publishing_at = now()",
    done: 'DELETE',
    fail: "lock_version = lock_version + 1, status = 'failed', updated_at = now(), failed_at = now()",
    runs: 1,
  },
  // Numbered states: 3 will be tried again, 4 is dead. Its partitions are left out.
  ericksonlopez_outbox: {
    table: 'messages',
    columns: `id uuid NOT NULL, type varchar(255) NOT NULL, payload jsonb NOT NULL, correlation_id varchar(255), causation_id varchar(255), headers_json jsonb,
      state smallint NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(), processed_at timestamptz,
      deliver_at timestamptz, retry_count int NOT NULL DEFAULT 0, owner_id uuid, error text, PRIMARY KEY (id, created_at)`,
    more: `CREATE INDEX outbox_messages_pending_immediate_idx ON messages (state, created_at) INCLUDE (id) WHERE state IN (0, 3) AND deliver_at IS NULL;
      CREATE INDEX outbox_messages_pending_scheduled_idx ON messages (state, deliver_at, created_at) WHERE state IN (0, 3) AND deliver_at IS NOT NULL;
      CREATE INDEX ON messages (created_at); CREATE INDEX ON messages (correlation_id) WHERE correlation_id IS NOT NULL;
      CREATE INDEX outbox_messages_failed_idx ON messages (state, created_at) WHERE state IN (3, 4); CREATE INDEX ON messages (state, updated_at);
      CREATE FUNCTION notify_new_message() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('outbox_new_messages', '1'); RETURN NEW; END $$;
      CREATE TRIGGER outbox_new_messages_trigger AFTER INSERT ON messages FOR EACH ROW EXECUTE FUNCTION notify_new_message()`,
    add: {
      id: U,
      type: ':queue',
      payload: J,
      headers_json: "'{}'",
      state: '0',
      created_at: 'now()',
      updated_at: 'now()',
    },
    delay: { deliver_at: LATER },
    ready:
      "state IN (0, 3) AND (deliver_at IS NULL OR deliver_at <= now()) AND created_at >= now() - interval '30 days'",
    claim: `WITH batch AS (SELECT id, created_at FROM "messages" WHERE (state = 0 OR state = 3) AND (deliver_at IS NULL OR deliver_at <= now())
      AND created_at >= now() - make_interval(days => {{30}}) ORDER BY created_at ASC, id ASC LIMIT {{100}} FOR UPDATE SKIP LOCKED)
      UPDATE "messages" m SET state = 1, updated_at = now(), owner_id = {{md5('w')::uuid}} FROM batch WHERE m.id = batch.id AND m.created_at = batch.created_at
      RETURNING m.id, m.type, m.payload, m.correlation_id, m.causation_id, m.headers_json, m.created_at, m.processed_at, m.deliver_at, m.state, m.error, m.retry_count`,
    start: "state = 1, updated_at = now(), owner_id = md5('w')::uuid",
    done: 'DELETE',
    retry:
      "state = 3, updated_at = now(), deliver_at = now() + 2 ^ retry_count * interval '10 s', error = 'timed out', retry_count = retry_count + 1, owner_id = NULL",
    fail: "state = 4, updated_at = now(), error = 'timed out', retry_count = retry_count + 1, owner_id = NULL",
  },
  // 0 new, 1 done, 2 retry, 3 dead; the claim sets only the lock.
  leonlee_outbox: {
    table: 'outbox_event',
    columns: `event_id varchar(36) PRIMARY KEY, event_type varchar(128) NOT NULL, aggregate_type varchar(64), aggregate_id varchar(128), tenant_id varchar(64),
      payload jsonb NOT NULL, headers jsonb, status smallint NOT NULL, attempts int NOT NULL DEFAULT 0, available_at timestamptz NOT NULL,
      created_at timestamptz NOT NULL, done_at timestamptz, last_error text, locked_by varchar(128), locked_at timestamptz`,
    more: 'CREATE INDEX idx_status_available ON outbox_event (status, available_at, created_at)',
    add: {
      event_id: `${U}::text`,
      event_type: ':queue',
      aggregate_type: "'Order'",
      aggregate_id: "'' || :n",
      payload: J,
      status: '0',
      available_at: 'now()',
      created_at: 'now()',
    },
    delay: { available_at: LATER },
    ready: "status IN (0, 2) AND available_at <= now() AND (locked_by IS NULL OR locked_at < now() - interval '5 min')",
    claim: `UPDATE outbox_event SET locked_by={{'poller-1'}}, locked_at={{now()}} WHERE event_id IN (SELECT event_id FROM outbox_event WHERE status IN (0,2)
      AND available_at <= {{now()}} AND (locked_by IS NULL OR locked_at < {{now() - interval '5 min'}}) AND created_at <= {{now()}} ORDER BY created_at, event_id
      LIMIT {{50}} FOR UPDATE SKIP LOCKED) RETURNING event_id, event_type, aggregate_type, aggregate_id, tenant_id, payload, headers, attempts, created_at, available_at`,
    inTransaction: true,
    start: "locked_by = 'poller-1', locked_at = now()",
    done: 'status = 1, done_at = now(), locked_by = NULL, locked_at = NULL',
    retry:
      "status = 2, attempts = attempts + 1, available_at = now() + 2 ^ attempts * interval '30 s', last_error = 'timed out', locked_by = NULL, locked_at = NULL",
    fail: "status = 3, done_at = now(), last_error = 'timed out', locked_by = NULL, locked_at = NULL",
  },
  // reserved_at is the END of the lease and starts equal to available_at. A failed run writes nothing: the lease just runs out.
  assurrussa_outbox: {
    unknown: ['running', 'scheduled'],
    table: 'jobs',
    columns: `id uuid PRIMARY KEY, queue varchar(255) NOT NULL, name varchar(255) NOT NULL, payload text NOT NULL, attempts smallint NOT NULL,
      reserved_at timestamptz, available_at timestamptz NOT NULL, created_at timestamptz NOT NULL DEFAULT now()`,
    more: 'CREATE INDEX jobs_queue_index ON jobs (queue); CREATE INDEX jobs_available_at_index ON jobs (available_at)',
    add: {
      id: U,
      queue: "'queue'",
      name: ':queue',
      payload: T,
      attempts: '0',
      reserved_at: 'now()',
      available_at: 'now()',
      created_at: 'now()',
    },
    delay: { reserved_at: LATER, available_at: LATER },
    ready: 'available_at <= now() AND reserved_at <= now()',
    claim: `with cte as (select "id" from "jobs" where "available_at" <= {{now()}} and "reserved_at" <= {{now()}} limit 1 for update skip locked)
      update "jobs" as "j" set "attempts" = "attempts" + 1, "reserved_at" = {{now() + interval '5 min'}} from cte where "cte"."id" = "j"."id"
      returning "j".id, "j".queue, "j".name, "j".payload, "j".attempts`,
    start: "attempts = attempts + 1, reserved_at = now() + interval '5 min'",
    done: 'DELETE',
    retry: 'attempts = attempts',
    fail: 'DELETE',
  },
  // 0 pending, 1 failed, 2 delivered, 3 discarded. processed_at is the last try, and the back-off is counted from it.
  sbmt_outbox: {
    unknown: ['ready', 'scheduled'],
    table: 'my_outbox_items',
    columns: `id bigserial PRIMARY KEY, uuid uuid NOT NULL, event_name varchar NOT NULL, event_key varchar NOT NULL, bucket int NOT NULL,
      status int NOT NULL DEFAULT 0, options jsonb, payload bytea NOT NULL, errors_count int NOT NULL DEFAULT 0, error_log text,
      processed_at timestamp, created_at timestamp(6) NOT NULL, updated_at timestamp(6) NOT NULL`,
    more: `CREATE UNIQUE INDEX ON my_outbox_items (uuid); CREATE INDEX ON my_outbox_items (status, id, bucket) INCLUDE (errors_count);
      CREATE INDEX ON my_outbox_items (event_name, event_key, id); CREATE INDEX ON my_outbox_items (created_at)`,
    add: {
      uuid: U,
      event_name: ':queue',
      event_key: "'' || :n",
      bucket: ':n % 16',
      payload: B,
      created_at: 'now()',
      updated_at: 'now()',
    },
    ready: "status = 0 AND (processed_at IS NULL OR processed_at + 2 ^ (errors_count - 1) * interval '10 s' <= now())",
    claim: `SELECT "my_outbox_items"."id", "my_outbox_items"."bucket", "my_outbox_items"."errors_count" FROM "my_outbox_items"
      WHERE "my_outbox_items"."status" = {{0}} AND "my_outbox_items"."bucket" IN ({{0}}, {{1}}, {{2}}) ORDER BY "my_outbox_items"."id" ASC LIMIT {{200}}`,
    done: 'status = 2, processed_at = now(), updated_at = now()',
    retry:
      "status = 0, processed_at = now(), errors_count = errors_count + 1, error_log = 'timed out', updated_at = now()",
    fail: "status = 1, processed_at = now(), errors_count = errors_count + 1, error_log = 'timed out', updated_at = now()",
  },
  // start_at is the schedule, started_at the start, stopped_at any end.
  domonda_jobqueue: {
    table: 'job',
    before: 'CREATE TABLE job_bundle (id uuid PRIMARY KEY)',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), bundle_id uuid REFERENCES job_bundle (id) ON DELETE CASCADE,
      "type" text NOT NULL CHECK (length("type") > 0 AND length("type") <= 100), payload jsonb NOT NULL, priority bigint NOT NULL,
      origin text NOT NULL CHECK (length(origin) > 0 AND length(origin) <= 100), max_retry_count int NOT NULL DEFAULT 0, current_retry_count int NOT NULL DEFAULT 0,
      start_at timestamptz, started_at timestamptz, worker_alive_at timestamptz, stopped_at timestamptz, error_msg text, error_data jsonb, result jsonb,
      updated_at timestamptz NOT NULL DEFAULT now(), created_at timestamptz NOT NULL DEFAULT now()`,
    more: `COMMENT ON TABLE job IS 'A Job to run later.'; CREATE INDEX ON job (bundle_id) WHERE bundle_id IS NOT NULL; CREATE INDEX ON job ("type");
      CREATE INDEX ON job (start_at); CREATE INDEX ON job (started_at); CREATE INDEX ON job (stopped_at);
      CREATE INDEX worker_job_claim_idx ON job ("type", priority DESC, created_at) WHERE started_at IS NULL;
      CREATE FUNCTION job_available() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_notify('job_available', json_build_object('id', NEW.id, 'type', NEW."type", 'origin', NEW.origin)::text); RETURN NEW; END $$;
      CREATE FUNCTION job_stopped() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('job_stopped', json_build_object('id', NEW.id, 'type', NEW."type",
        'origin', NEW.origin, 'willRetry', NEW.error_msg IS NOT NULL AND NEW.current_retry_count < NEW.max_retry_count)::text); RETURN NEW; END $$;
      CREATE TRIGGER job_available_insert_trigger AFTER INSERT ON job FOR EACH ROW WHEN (NEW.start_at IS NULL OR now() >= NEW.start_at) EXECUTE FUNCTION job_available();
      CREATE TRIGGER job_available_update_trigger AFTER UPDATE ON job FOR EACH ROW
        WHEN (OLD.started_at IS NOT NULL AND NEW.started_at IS NULL AND (NEW.start_at IS NULL OR now() >= NEW.start_at)) EXECUTE FUNCTION job_available();
      CREATE TRIGGER job_stopped_trigger AFTER UPDATE ON job FOR EACH ROW WHEN (OLD.stopped_at IS NULL AND NEW.stopped_at IS NOT NULL) EXECUTE FUNCTION job_stopped()`,
    add: { id: U, type: ':queue', payload: J, priority: '0', origin: "'api'", max_retry_count: '2' },
    delay: { start_at: LATER },
    ready: 'started_at IS NULL AND (start_at IS NULL OR start_at <= now())',
    claim: `with claimed as (select id from job where started_at is null and (start_at is null or start_at <= now()) and "type" in ('mail')
      order by priority desc, created_at asc limit 1 for update skip locked) update job set started_at = now(), worker_alive_at = now(), updated_at = now()
      from claimed where job.id = claimed.id returning job.*`,
    start: 'started_at = now(), worker_alive_at = now(), updated_at = now()',
    done: "result = '{}', stopped_at = now(), worker_alive_at = NULL, updated_at = now(), error_msg = NULL, error_data = NULL",
    retry: `start_at = now() + (current_retry_count + 1) * interval '1 min', started_at = NULL, stopped_at = NULL, error_msg = NULL, error_data = NULL,
      worker_alive_at = NULL, current_retry_count = current_retry_count + 1, updated_at = now()`,
    fail: "stopped_at = now(), error_msg = 'timed out', current_retry_count = max_retry_count, worker_alive_at = NULL, updated_at = now()",
  },
  // claimed holds '', a worker's token, or failed(reason) when keepFailedJobs is on.
  netlogix_scheduled: {
    unknown: ['failed'],
    table: 'netlogix_jobqueue_scheduled_job',
    columns: `identifier varchar(255) PRIMARY KEY, groupname char(36) NOT NULL DEFAULT 'default', duedate timestamp(0) NOT NULL, activity timestamp(0) NOT NULL,
      queue varchar(255) NOT NULL, job bytea NOT NULL, incarnation int NOT NULL DEFAULT 0, claimed char(36) NOT NULL DEFAULT '', running smallint NOT NULL`,
    more: [
      'groupname, identifier',
      'claimed, identifier',
      'claimed, groupname, running',
      'groupname, claimed, duedate, running',
    ]
      .map((c) => `CREATE INDEX ON netlogix_jobqueue_scheduled_job (${c})`)
      .concat(
        ['duedate', 'activity'].map(
          (c) => `COMMENT ON COLUMN netlogix_jobqueue_scheduled_job.${c} IS '(DC2Type:datetime_immutable)'`,
        ),
      )
      .join('; '),
    add: {
      identifier: `${U}::text`,
      duedate: "date_trunc('second', now())",
      activity: 'now()',
      queue: ':queue',
      job: B,
      running: '0',
    },
    delay: { duedate: LATER },
    ready: "duedate <= now() AND claimed = '' AND running = 0",
    claim: `UPDATE netlogix_jobqueue_scheduled_job AS j SET claimed = {{'3f1c'}}, running = 2, activity = now() FROM (SELECT identifier
      FROM netlogix_jobqueue_scheduled_job WHERE duedate <= {{now()}} AND groupname = {{'default'}} AND claimed = '' AND running = 0 ORDER BY duedate ASC
      LIMIT 1 FOR UPDATE SKIP LOCKED) AS delinquents WHERE j.identifier = delinquents.identifier AND j.claimed = ''`,
    start: `claimed = ${U}::text, running = 1, activity = now()`,
    done: 'DELETE',
    retry:
      "duedate = now() + 2 ^ incarnation * interval '1 min', incarnation = incarnation + 1, claimed = '', running = 0, activity = now()",
    fail: "claimed = 'failed(retries exhausted)', running = 0, activity = now()",
  },
  // No delays and no back-off; the token and the worker's name stay after the run.
  hopper: {
    table: 'jobs',
    before: `CREATE TABLE job_kinds (name text PRIMARY KEY, description text, enabled boolean NOT NULL DEFAULT true, default_ttl_seconds int NOT NULL DEFAULT 86400,
        default_max_attempts int NOT NULL DEFAULT 3, default_lease_seconds int NOT NULL DEFAULT 1200, retention_days int NOT NULL DEFAULT 90, created_at timestamptz NOT NULL DEFAULT now());
      INSERT INTO job_kinds (name) VALUES ('default'), ('mail'), ('pdf');
      CREATE TABLE job_events (id bigserial PRIMARY KEY, job_id bigint NOT NULL, at timestamptz NOT NULL DEFAULT now(), from_status text, to_status text NOT NULL, actor text NOT NULL, note text)`,
    columns: `id bigserial PRIMARY KEY, idempotency_key text NOT NULL UNIQUE, kind text NOT NULL REFERENCES job_kinds (name), project text, payload jsonb NOT NULL,
      status text NOT NULL DEFAULT 'pending', attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 3, lease_token uuid, lease_until timestamptz,
      worker_id text, created_at timestamptz NOT NULL DEFAULT now(), expires_at timestamptz NOT NULL, finished_at timestamptz, result jsonb, last_error text,
      CHECK (status IN ('pending', 'leased', 'done', 'failed', 'expired', 'cancelled'))`,
    more: "CREATE INDEX jobs_claim_idx ON jobs (status, created_at) WHERE status IN ('pending', 'leased'); ALTER TABLE job_events ADD FOREIGN KEY (job_id) REFERENCES jobs ON DELETE CASCADE",
    add: {
      idempotency_key: "'key-' || :n",
      kind: ':queue',
      payload: J,
      max_attempts: '3',
      expires_at: "now() + interval '86400 s'",
    },
    ready:
      "(status = 'pending' OR (status = 'leased' AND lease_until < now())) AND expires_at > now() AND attempts < max_attempts",
    claim: `with candidate as (select id, status as old_status from jobs where id in (select distinct on (j.kind) j.id from jobs j join job_kinds k on k.name = j.kind
      where j.kind = any({{ARRAY['mail']}}) and k.enabled and (j.status = 'pending' or (j.status = 'leased' and j.lease_until < now())) and j.expires_at > now()
      and j.attempts < j.max_attempts order by j.kind, j.created_at) and (status = 'pending' or (status = 'leased' and lease_until < now())) and expires_at > now()
      and attempts < max_attempts order by random() limit 1 for update skip locked), updated as (update jobs j set status = 'leased', attempts = j.attempts + 1,
      lease_token = gen_random_uuid(), lease_until = now() + make_interval(secs => coalesce({{1200}}, (select k.default_lease_seconds from job_kinds k where k.name = j.kind))),
      worker_id = {{'w1'}} from candidate c where j.id = c.id returning j.*, c.old_status), ev as (insert into job_events (job_id, from_status, to_status, actor)
      select u.id, u.old_status, 'leased', {{'w1'}} from updated u) select * from updated`,
    start: `status = 'leased', attempts = attempts + 1, lease_token = ${U}, lease_until = now() + interval '1200 s', worker_id = 'w1'`,
    done: `status = 'done', result = '{"ok": true}', last_error = NULL, finished_at = now(), lease_until = NULL`,
    retry: "status = 'pending', last_error = 'timed out', finished_at = NULL, lease_until = NULL",
    fail: "status = 'failed', last_error = 'timed out', finished_at = now(), lease_until = NULL",
    cancel: "status = 'cancelled', finished_at = now(), lease_token = NULL, lease_until = NULL",
  },
  amp_sql_queue: {
    table: 'amp_queue_jobs',
    columns: `id bigserial PRIMARY KEY, queue_name varchar(190) NOT NULL, type varchar(190) NOT NULL, payload jsonb NOT NULL, status varchar(20) NOT NULL DEFAULT 'pending',
      priority int NOT NULL DEFAULT 0, attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 3, available_at timestamptz NOT NULL DEFAULT now(),
      locked_until timestamptz, locked_by varchar(190), last_error jsonb, idempotency_key varchar(255), created_at timestamptz NOT NULL DEFAULT now(),
      updated_at timestamptz NOT NULL DEFAULT now(), completed_at timestamptz, CHECK (status IN ('pending', 'processing', 'completed', 'failed', 'cancelled'))`,
    more: `CREATE UNIQUE INDEX ON amp_queue_jobs (queue_name, idempotency_key) WHERE idempotency_key IS NOT NULL;
      CREATE INDEX amp_queue_jobs_reserve_idx ON amp_queue_jobs (queue_name, status, available_at, priority DESC, id); CREATE INDEX ON amp_queue_jobs (locked_until) WHERE status = 'processing'`,
    add: {
      queue_name: ':queue',
      type: "'send'",
      payload: J,
      available_at: 'now()',
      created_at: 'now()',
      updated_at: 'now()',
    },
    delay: { available_at: LATER },
    ready: "status = 'pending' AND available_at <= now()",
    claim: `WITH candidate AS (SELECT id FROM amp_queue_jobs WHERE queue_name = {{'mail'}} AND status = 'pending' AND available_at <= now()
      ORDER BY priority DESC, available_at ASC, id ASC FOR UPDATE SKIP LOCKED LIMIT 1) UPDATE amp_queue_jobs AS j SET status = 'processing', locked_by = {{'w1'}},
      locked_until = now() + ({{'60'}}::text || ' seconds')::interval, attempts = attempts + 1, updated_at = now() FROM candidate WHERE j.id = candidate.id RETURNING j.*`,
    start:
      "status = 'processing', locked_by = 'w1', locked_until = now() + interval '60 s', attempts = attempts + 1, updated_at = now()",
    done: "status = 'completed', locked_by = NULL, locked_until = NULL, completed_at = now(), updated_at = now()",
    retry: `status = 'pending', locked_by = NULL, locked_until = NULL, last_error = '{"message": "timed out"}', available_at = now() + attempts * interval '1 min', updated_at = now()`,
    fail: `status = 'failed', locked_by = NULL, locked_until = NULL, last_error = '{"message": "timed out"}', updated_at = now()`,
    cancel: "status = 'cancelled', locked_by = NULL, locked_until = NULL, updated_at = now()",
  },
  // The claim deletes inside a transaction that stays open for the run. Epoch seconds in an int.
  programster_queue: {
    table: 'tasks',
    columns: 'id uuid PRIMARY KEY, payload jsonb NOT NULL, created_at int NOT NULL',
    more: 'CREATE INDEX ON tasks (created_at)',
    add: { id: U, payload: J, created_at: 'floor(extract(epoch FROM now()))' },
    ready: 'true',
    claim:
      'DELETE FROM tasks USING (SELECT * FROM tasks ORDER BY created_at ASC LIMIT 1 FOR UPDATE SKIP LOCKED) q WHERE q.id = tasks.id RETURNING tasks.*',
    inTransaction: true,
    done: 'DELETE',
  },
  // The completed column is never written.
  ajobqueue: {
    table: 'job_queue',
    before: "CREATE TYPE job_state AS ENUM ('not-started', 'running', 'completed', 'failed')",
    columns: `id int PRIMARY KEY GENERATED ALWAYS AS IDENTITY, uid uuid UNIQUE NOT NULL, type varchar NOT NULL, data jsonb NOT NULL, result jsonb DEFAULT NULL,
      state job_state NOT NULL DEFAULT 'not-started', created timestamptz NOT NULL, started timestamptz DEFAULT NULL, completed timestamptz DEFAULT NULL`,
    more: 'CREATE INDEX job_queue_type ON job_queue (type)',
    add: { uid: U, type: ':queue', data: J, created: 'now()' },
    ready: "state = 'not-started'",
    claim: `UPDATE job_queue SET state = {{'running'}}, started = {{now()}} WHERE id IN (SELECT id FROM job_queue WHERE state = {{'not-started'}}
      ORDER BY created FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING *`,
    start: "state = 'running', started = now()",
    done: "state = 'completed'",
    fail: `state = 'failed', result = '{"message": "timed out"}'`,
    runs: 1,
  },
  faststream_outbox: {
    table: 'outbox',
    columns: `id bigserial PRIMARY KEY, queue varchar(255) NOT NULL, payload bytea NOT NULL, headers jsonb, attempts_count bigint NOT NULL DEFAULT 0,
      deliveries_count bigint NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT now(), next_attempt_at timestamptz NOT NULL DEFAULT now(),
      first_attempt_at timestamptz, last_attempt_at timestamptz, acquired_at timestamptz, acquired_token uuid, timer_id varchar(255),
      CHECK ((acquired_token IS NULL) = (acquired_at IS NULL))`,
    more: `CREATE INDEX outbox_pending_idx ON outbox (queue, next_attempt_at) WHERE acquired_token IS NULL; CREATE UNIQUE INDEX ON outbox (queue, timer_id) WHERE timer_id IS NOT NULL;
      CREATE INDEX outbox_lease_idx ON outbox (queue, acquired_at) WHERE acquired_token IS NOT NULL`,
    add: { queue: ':queue', payload: B, headers: "jsonb_build_object('content-type', 'application/json')" },
    delay: { next_attempt_at: LATER },
    ready: "next_attempt_at <= now() AND (acquired_token IS NULL OR acquired_at < now() - interval '60 s')",
    claim: `WITH ready AS (SELECT outbox.id AS id FROM outbox WHERE outbox.next_attempt_at <= now() AND outbox.queue = ANY ({{ARRAY['mail']}}::VARCHAR[])
      AND (outbox.acquired_token IS NULL OR outbox.acquired_token IS NOT NULL AND outbox.acquired_at < now() - make_interval({{0}}::INTEGER, {{0}}::INTEGER,
      {{0}}::INTEGER, {{0}}::INTEGER, {{0}}::INTEGER, {{0}}::INTEGER, {{60}}::FLOAT)) ORDER BY outbox.next_attempt_at, outbox.id LIMIT {{10}}::INTEGER FOR UPDATE SKIP LOCKED)
      UPDATE outbox SET deliveries_count=(outbox.deliveries_count + {{1}}::BIGINT), acquired_at=now(), acquired_token={{gen_random_uuid()}}::UUID
      WHERE outbox.id IN (SELECT ready.id FROM ready) RETURNING outbox.*`,
    inTransaction: true,
    start: `acquired_at = now(), acquired_token = ${U}, deliveries_count = deliveries_count + 1`,
    done: 'DELETE',
    retry: `next_attempt_at = now() + 2 ^ attempts_count * interval '30 s', attempts_count = attempts_count + 1, first_attempt_at = coalesce(first_attempt_at, now()),
      last_attempt_at = now(), acquired_at = NULL, acquired_token = NULL`,
    fail: 'DELETE',
  },
  // updated_at is null until a relay takes the row: it is the lock. The real claim would also take a retry that is running; ready leaves those out.
  django_celery_outbox: {
    table: 'celery_outbox',
    columns: `id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, created_at timestamptz NOT NULL, updated_at timestamptz, retries smallint NOT NULL, retry_after timestamptz,
      task_id varchar(255) NOT NULL, task_name varchar(255) NOT NULL, args jsonb NOT NULL, kwargs jsonb NOT NULL, options jsonb NOT NULL,
      sentry_trace_id varchar(512), sentry_baggage varchar(2048), structlog_context text`,
    more: ['retry_after', 'task_id', 'task_id varchar_pattern_ops', 'task_name', 'task_name varchar_pattern_ops']
      .map((c) => `CREATE INDEX ON celery_outbox (${c}); `)
      .concat('CREATE INDEX celery_outbox_pending_idx ON celery_outbox (id) WHERE updated_at IS NULL')
      .join(''),
    add: {
      created_at: 'now()',
      retries: '0',
      task_id: `${U}::text`,
      task_name: ':queue',
      args: 'jsonb_build_array(:n)',
      kwargs: "'{}'",
      options: "'{}'",
    },
    ready:
      "updated_at IS NULL OR (retry_after <= now() AND updated_at < retry_after) OR (updated_at <= now() - interval '5 min' AND retry_after IS NULL)",
    claim: `SELECT ${[
      'id',
      'created_at',
      'updated_at',
      'retries',
      'retry_after',
      'task_id',
      'task_name',
      'args',
      'kwargs',
      'options',
      'sentry_trace_id',
      'sentry_baggage',
      'structlog_context',
    ]
      .map((c) => `"celery_outbox"."${c}"`)
      .join(', ')} FROM "celery_outbox" WHERE ("celery_outbox"."updated_at" IS NULL
      OR "celery_outbox"."retry_after" <= (STATEMENT_TIMESTAMP()) OR ("celery_outbox"."retry_after" IS NULL
      AND "celery_outbox"."updated_at" <= (STATEMENT_TIMESTAMP() - '0 days 300 seconds'::interval))) ORDER BY "celery_outbox"."id" ASC LIMIT 100 FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    start: 'updated_at = now()',
    done: 'DELETE',
    retry: "retries = retries + 1, updated_at = now(), retry_after = now() + 2 ^ retries * interval '120 s'",
    fail: 'DELETE',
  },
  // failed will be tried again; dlq is the end.
  outboxy: {
    table: 'outbox_events',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), aggregate_type varchar(255) NOT NULL, aggregate_id varchar(255) NOT NULL, event_type varchar(255) NOT NULL,
      event_version int NOT NULL DEFAULT 1, payload jsonb NOT NULL, headers jsonb DEFAULT '{}', destination_url varchar(1000) NOT NULL,
      destination_type varchar(50) NOT NULL DEFAULT 'http', idempotency_key varchar(255), status varchar(50) NOT NULL DEFAULT 'pending', retry_count int NOT NULL DEFAULT 0,
      max_retries int NOT NULL DEFAULT 5, next_retry_at timestamp, backoff_multiplier numeric(3, 2) DEFAULT '2.0', last_error varchar(1000), error_details jsonb,
      created_at timestamp NOT NULL DEFAULT now(), updated_at timestamp NOT NULL DEFAULT now(), processing_started_at timestamp, processed_at timestamp,
      metadata jsonb DEFAULT '{}', processed_by_worker varchar(255), deleted_at timestamp, created_date timestamp GENERATED ALWAYS AS (created_at::date) STORED NOT NULL,
      CHECK (status IN ('pending', 'processing', 'succeeded', 'failed', 'dlq', 'cancelled')), CHECK (retry_count >= 0),
      CHECK (destination_type IN ('http', 'kafka', 'sqs', 'rabbitmq', 'pubsub'))`,
    more: `CREATE INDEX ON outbox_events (created_at, next_retry_at) WHERE status IN ('pending', 'failed') AND deleted_at IS NULL;
      CREATE INDEX ON outbox_events (status, processing_started_at) WHERE status = 'processing' AND deleted_at IS NULL;
      CREATE INDEX ON outbox_events (aggregate_type, aggregate_id, created_at DESC NULLS LAST); CREATE INDEX ON outbox_events (created_at DESC NULLS LAST);
      CREATE UNIQUE INDEX ON outbox_events (idempotency_key) WHERE idempotency_key IS NOT NULL AND status != 'succeeded';
      CREATE INDEX ON outbox_events (created_date, status); CREATE INDEX ON outbox_events (processed_by_worker) WHERE processed_by_worker IS NOT NULL`,
    add: {
      aggregate_type: "'Order'",
      aggregate_id: "'' || :n",
      event_type: ':queue',
      payload: J,
      destination_url: "'https://example.com/hook'",
      max_retries: '2',
    },
    ready:
      "status IN ('pending', 'failed') AND (next_retry_at IS NULL OR next_retry_at <= now()) AND deleted_at IS NULL",
    claim: `UPDATE outbox_events SET status = 'processing', processing_started_at = now(), updated_at = now() WHERE id IN (SELECT id FROM outbox_events
      WHERE status IN ('pending', 'failed') AND (next_retry_at IS NULL OR next_retry_at <= now()) AND deleted_at IS NULL ORDER BY created_at ASC LIMIT {{10}} FOR UPDATE SKIP LOCKED) RETURNING *`,
    start: "status = 'processing', processing_started_at = now(), updated_at = now()",
    done: "status = 'succeeded', processed_at = now(), updated_at = now(), processed_by_worker = 'w1'",
    retry:
      "status = 'failed', retry_count = retry_count + 1, last_error = 'timed out', updated_at = now(), next_retry_at = now() + 2 ^ retry_count * interval '30 s'",
    fail: "status = 'dlq', last_error = 'timed out', processed_at = now(), updated_at = now()",
  },
  open_outbox: {
    table: 'openoutbox_events',
    columns: `event_id uuid PRIMARY KEY, event_type text NOT NULL, partition_key text, payload bytea NOT NULL, headers jsonb NOT NULL DEFAULT '{}',
      status text NOT NULL DEFAULT 'PENDING', attempts int NOT NULL DEFAULT 0, last_error text, available_at timestamptz NOT NULL DEFAULT now(), locked_by text,
      locked_at timestamptz, delivered_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(),
      CHECK (status IN ('PENDING', 'DELIVERING', 'DELIVERED', 'DEAD'))`,
    more: `CREATE INDEX ON openoutbox_events (available_at, created_at) WHERE status = 'PENDING'; CREATE INDEX ON openoutbox_events (locked_at) WHERE status = 'DELIVERING';
      CREATE INDEX ON openoutbox_events (status) INCLUDE (attempts) WHERE status = 'PENDING'; CREATE INDEX ON openoutbox_events (status, created_at) WHERE status = 'PENDING'`,
    add: { event_id: U, event_type: ':queue', partition_key: "'user-' || :n", payload: B },
    delay: { available_at: LATER },
    ready: "status = 'PENDING' AND available_at <= now()",
    claim: `WITH target_events AS (SELECT event_id FROM openoutbox_events WHERE status = {{'PENDING'}} AND available_at <= now() ORDER BY available_at ASC, created_at ASC
      LIMIT {{100}} FOR UPDATE SKIP LOCKED) UPDATE openoutbox_events AS e SET status = {{'DELIVERING'}}, locked_by = {{'relay-1'}}, locked_at = now(), updated_at = now()
      FROM target_events AS t WHERE e.event_id = t.event_id RETURNING e.event_id, e.event_type, e.partition_key, e.payload, e.headers, e.attempts, e.created_at`,
    start: "status = 'DELIVERING', locked_by = 'relay-1', locked_at = now(), updated_at = now()",
    done: "status = 'DELIVERED', delivered_at = now(), locked_by = NULL, locked_at = NULL, updated_at = now()",
    retry:
      "status = 'PENDING', available_at = now() + 2 ^ attempts * interval '30 s', attempts = attempts + 1, last_error = 'timed out', locked_by = NULL, locked_at = NULL, updated_at = now()",
    fail: "status = 'DEAD', attempts = attempts + 1, last_error = 'timed out', locked_by = NULL, locked_at = NULL, updated_at = now()",
  },
  // 0 pending, 1 leased, 2 sent, 3 failed.
  efureev_outbox: {
    table: 'messages',
    columns: `id uuid PRIMARY KEY, stream text NOT NULL, topic text NOT NULL, payload bytea NOT NULL, headers jsonb NOT NULL DEFAULT '{}', target jsonb NOT NULL DEFAULT '{}',
      status smallint NOT NULL DEFAULT 0, attempts int NOT NULL DEFAULT 0, available_at timestamptz NOT NULL DEFAULT now(), lease_token uuid, lease_until timestamptz,
      owner text, last_error text, created_at timestamptz NOT NULL DEFAULT now(), dispatched_at timestamptz, deferred_since timestamptz,
      CHECK (status BETWEEN 0 AND 3), CHECK (attempts >= 0), CHECK ((status = 1) = (lease_token IS NOT NULL) AND (lease_token IS NULL) = (lease_until IS NULL))`,
    more: `COMMENT ON TABLE messages IS 'Transactional outbox: producers add rows, the dispatcher owns the rest.';
      COMMENT ON COLUMN messages.deferred_since IS 'Since when an unreachable broker has held this message back.';
      CREATE INDEX messages_claim_idx ON messages (stream, available_at, id) WHERE status = 0; CREATE INDEX messages_pending_age_idx ON messages (created_at) WHERE status = 0;
      CREATE INDEX messages_lease_idx ON messages (lease_until) WHERE status = 1; CREATE INDEX messages_dispatched_idx ON messages (dispatched_at) WHERE status = 2;
      CREATE INDEX messages_failed_idx ON messages (created_at, id) WHERE status = 3; CREATE INDEX messages_deferred_idx ON messages (deferred_since) WHERE deferred_since IS NOT NULL;
      CREATE FUNCTION notify_new() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('outbox_new', NEW.stream); RETURN NULL; END $$;
      CREATE TRIGGER messages_notify_trg AFTER INSERT ON messages FOR EACH ROW EXECUTE FUNCTION notify_new()`,
    add: { id: U, stream: ':queue', topic: "'orders.placed'", payload: B },
    ready: 'status = 0 AND available_at <= now()',
    claim: `WITH due AS (SELECT id FROM messages WHERE status = 0 AND stream = {{'mail'}} AND available_at <= now() ORDER BY available_at, id LIMIT {{200}} FOR UPDATE SKIP LOCKED)
      UPDATE messages m SET status = 1, lease_token = {{gen_random_uuid()}}, lease_until = now() + make_interval(secs => {{120}}), owner = {{'pod-1'}} FROM due WHERE m.id = due.id
      RETURNING m.id, m.stream, m.topic, m.payload, m.headers, m.target, m.attempts, m.created_at`,
    start: `status = 1, lease_token = ${U}, lease_until = now() + interval '120 s', owner = 'pod-1'`,
    done: 'status = 2, dispatched_at = now(), lease_token = NULL, lease_until = NULL, owner = NULL, last_error = NULL',
    retry:
      "status = 0, attempts = attempts + 1, last_error = 'timed out', lease_token = NULL, lease_until = NULL, owner = NULL, available_at = now() + 2 ^ attempts * interval '30 s'",
    fail: "status = 3, attempts = attempts + 1, last_error = 'timed out', lease_token = NULL, lease_until = NULL, owner = NULL",
    runs: 5,
  },
  // A retry and the last failure look the same: the limit of 5 lives in the worker. Done rows move to an archive.
  outbox_event_bus: {
    table: 'outbox_events',
    before: "CREATE TYPE outbox_status AS ENUM ('created', 'active', 'completed', 'failed')",
    columns: `id uuid PRIMARY KEY, type text NOT NULL, payload jsonb NOT NULL, occurred_at timestamp NOT NULL, status outbox_status NOT NULL DEFAULT 'created',
      retry_count int NOT NULL DEFAULT 0, last_error text, next_retry_at timestamp, created_on timestamp NOT NULL DEFAULT now(), started_on timestamp,
      completed_on timestamp, keep_alive timestamp, expire_in_seconds int NOT NULL DEFAULT 300`,
    add: { id: U, type: ':queue', payload: J, occurred_at: 'now()' },
    ready: `status = 'created' OR (status = 'failed' AND retry_count < 5 AND next_retry_at < now())
      OR (status = 'active' AND keep_alive < now() - make_interval(secs => expire_in_seconds))`,
    claim: `select "id", "type", "payload", "occurred_at", "status", "retry_count", "last_error", "next_retry_at", "created_on", "started_on", "completed_on", "keep_alive",
      "expire_in_seconds" from "outbox_events" where ("outbox_events"."status" = {{'created'}} or ("outbox_events"."status" = {{'failed'}} and "outbox_events"."retry_count" < {{5}}
      and "outbox_events"."next_retry_at" < {{now()}}) or ("outbox_events"."status" = {{'active'}} and "outbox_events"."keep_alive" < {{now()}}::timestamp
      - make_interval(secs => "outbox_events"."expire_in_seconds"))) limit {{50}} for update skip locked`,
    inTransaction: true,
    start: "status = 'active', started_on = now(), keep_alive = now()",
    done: 'DELETE',
    retry:
      "status = 'failed', retry_count = retry_count + 1, last_error = 'timed out', next_retry_at = now() + 2 ^ retry_count * interval '1 s'",
    fail: "status = 'failed', retry_count = retry_count + 1, last_error = 'timed out', next_retry_at = now() + 2 ^ retry_count * interval '1 s'",
    runs: 5,
  },
  // 0 new, 1 processing, 2 failed and to be retried, 101 dead, 110 sent. Its partitions are left out.
  kholodilin_outbox: {
    table: 'outbox_events',
    columns: `id bigint GENERATED BY DEFAULT AS IDENTITY, order_id bigint NOT NULL, customer_id bigint NOT NULL, event_type varchar(128) NOT NULL, payload jsonb NOT NULL,
      status int NOT NULL, retry_count int NOT NULL DEFAULT 0, locked_by varchar(128), locked_until timestamptz, sent_at timestamptz,
      created_at timestamptz NOT NULL DEFAULT now(), trace_parent varchar(55), PRIMARY KEY (status, id)`,
    more: `CREATE INDEX ON outbox_events (status, locked_until)`,
    add: {
      order_id: ':n',
      customer_id: ':n % 9 + 1',
      event_type: ':queue',
      payload: J,
      status: '0',
      created_at: 'now()',
    },
    ready: 'status < 100 AND (locked_until IS NULL OR locked_until < now())',
    claim: `WITH candidates AS (SELECT id FROM outbox_events WHERE status < {{100}} AND (locked_until IS NULL OR locked_until < now()) ORDER BY id LIMIT {{500}} FOR UPDATE SKIP LOCKED)
      UPDATE outbox_events AS o SET locked_by = {{'pod-1'}}, locked_until = {{now() + interval '30 s'}} FROM candidates AS c WHERE o.id = c.id RETURNING o.id`,
    start: "status = 1, locked_by = 'pod-1', locked_until = now() + interval '30 s'",
    done: 'status = 110, sent_at = now(), locked_by = NULL, locked_until = NULL',
    retry: 'status = 2, retry_count = retry_count + 1, locked_by = NULL, locked_until = NULL',
    fail: 'status = 101, retry_count = retry_count + 1, locked_by = NULL, locked_until = NULL',
  },
  // attempt_no starts at 1; a row is put back only when its lease runs out. The lease stays after the end.
  yarli: {
    table: 'task_queue',
    before: `CREATE TABLE runs (run_id uuid PRIMARY KEY); INSERT INTO runs VALUES (md5('run')::uuid);
      CREATE TABLE tasks (task_id uuid PRIMARY KEY, run_id uuid NOT NULL, UNIQUE (task_id, run_id));
      INSERT INTO tasks SELECT md5(g::text)::uuid, md5('run')::uuid FROM generate_series(0, 999) g`,
    columns: `queue_id uuid PRIMARY KEY, task_id uuid NOT NULL, run_id uuid NOT NULL REFERENCES runs (run_id) ON DELETE CASCADE, priority int NOT NULL CHECK (priority >= 0 AND priority <= 100),
      available_at timestamptz NOT NULL, attempt_no int NOT NULL DEFAULT 1 CHECK (attempt_no >= 1), command_class text NOT NULL CHECK (command_class IN ('io', 'cpu', 'git', 'tool')),
      status text NOT NULL CHECK (status IN ('pending', 'leased', 'completed', 'failed', 'cancelled')), lease_owner text, lease_expires_at timestamptz, last_heartbeat timestamptz,
      created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(), FOREIGN KEY (task_id, run_id) REFERENCES tasks (task_id, run_id) ON DELETE CASCADE,
      CHECK (status <> 'leased' OR (lease_owner IS NOT NULL AND lease_expires_at IS NOT NULL))`,
    more: `CREATE INDEX idx_task_queue_claim ON task_queue (priority, available_at, queue_id) WHERE status = 'pending'; CREATE INDEX ON task_queue (lease_expires_at) WHERE status = 'leased';
      CREATE INDEX ON task_queue (run_id, status); CREATE INDEX ON task_queue (command_class, status); CREATE UNIQUE INDEX ON task_queue (task_id) WHERE status IN ('pending', 'leased')`,
    add: {
      queue_id: U,
      task_id: "md5('' || :n)::uuid",
      run_id: "md5('run')::uuid",
      priority: '3',
      available_at: 'now()',
      command_class: "(ARRAY['io', 'cpu', 'git', 'tool'])[1 + ascii(:queue) / 5 % 4]",
      status: "'pending'",
      created_at: 'now()',
      updated_at: 'now()',
    },
    delay: { available_at: LATER },
    ready: "status = 'pending' AND available_at <= now()",
    claim: `SELECT queue_id, run_id, command_class FROM task_queue WHERE status = 'pending' AND available_at <= {{now()}}
      ORDER BY (priority + (GREATEST(0, EXTRACT(EPOCH FROM ({{now()}} - available_at))::BIGINT / 60))) DESC, priority DESC, available_at ASC, queue_id ASC FOR UPDATE SKIP LOCKED LIMIT {{4}}`,
    inTransaction: true,
    start:
      "status = 'leased', lease_owner = 'worker-1', lease_expires_at = now() + interval '30 s', last_heartbeat = now(), updated_at = now()",
    done: "status = 'completed', updated_at = now()",
    retry:
      "status = 'pending', attempt_no = attempt_no + 1, lease_owner = NULL, lease_expires_at = NULL, last_heartbeat = NULL, updated_at = now()",
    fail: "status = 'failed', updated_at = now()",
    cancel: "status = 'cancelled', updated_at = now()",
  },
  // 0 pending, 1 processing, 2 completed, 3 failed (for now or for good). A broker hands out pending rows; the table is polled for retries.
  matl3us_jobqueue: {
    table: '"Jobs"',
    before: 'CREATE TABLE "RecurringJobs" ("Id" uuid PRIMARY KEY)',
    columns: `"Id" uuid PRIMARY KEY, "Type" int NOT NULL, "Status" int NOT NULL, "Priority" int NOT NULL, "Payload" jsonb, "CreatedAt" timestamptz NOT NULL DEFAULT now(),
      "UpdatedAt" timestamptz NOT NULL DEFAULT now(), "Result" jsonb, "RetryCount" int NOT NULL DEFAULT 0, "NextRetryAt" timestamptz,
      "RecurringJobId" uuid REFERENCES "RecurringJobs" ON DELETE SET NULL`,
    more: 'CREATE INDEX ON "Jobs" ("RecurringJobId")',
    add: { Id: U, Type: 'ascii(:queue) / 5 % 4', Status: '0', Priority: '1', Payload: J },
    ready: '"Status" = 0 OR ("Status" = 3 AND "RetryCount" < 3 AND "NextRetryAt" <= now())',
    claim: `SELECT j."Id", j."CreatedAt", j."NextRetryAt", j."Payload", j."Priority", j."RecurringJobId", j."Result", j."RetryCount", j."Status", j."Type", j."UpdatedAt"
      FROM (SELECT * FROM "Jobs" WHERE "Status" = 3 AND "RetryCount" < {{3}} AND "NextRetryAt" <= {{now()}} FOR UPDATE SKIP LOCKED LIMIT 1) AS j LIMIT 1`,
    inTransaction: true,
    start: '"Status" = 1, "NextRetryAt" = NULL, "UpdatedAt" = now()',
    done: `"Status" = 2, "Result" = '{"ok": true}', "UpdatedAt" = now()`,
    retry: `"Status" = 3, "RetryCount" = "RetryCount" + 1, "UpdatedAt" = now(), "NextRetryAt" = now() + (2 ^ ("RetryCount" + 1) + 2) * interval '1 s'`,
    fail: '"Status" = 3, "RetryCount" = "RetryCount" + 1, "UpdatedAt" = now()',
  },
  // The time limit is in the payload; each run spends some of a compute budget.
  speckle: {
    table: 'background_jobs',
    columns: `id text PRIMARY KEY, "jobType" text NOT NULL, payload jsonb NOT NULL, status text NOT NULL, "originServerUrl" text NOT NULL, attempt int NOT NULL,
      "maxAttempt" int NOT NULL, "createdAt" timestamptz(3) NOT NULL DEFAULT CURRENT_TIMESTAMP, "updatedAt" timestamptz(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
      "remainingComputeBudgetSeconds" int NOT NULL DEFAULT 3600`,
    more: 'CREATE INDEX ON background_jobs ("jobType"); CREATE INDEX ON background_jobs (status)',
    add: {
      id: "left(md5('' || :n), 10)",
      jobType: ':queue',
      payload: "jsonb_build_object('fileType', 'ifc', 'timeOutSeconds', 1800, 'n', :n)",
      status: "'queued'",
      originServerUrl: "'https://example.com'",
      attempt: '0',
      maxAttempt: '3',
      createdAt: 'now()',
      updatedAt: 'now()',
    },
    ready: `(status = 'queued' AND attempt < "maxAttempt" AND "remainingComputeBudgetSeconds" > 0)
      OR (status = 'processing' AND attempt <= "maxAttempt" AND "updatedAt" < now() - (payload ->> 'timeOutSeconds')::int * interval '1 s')`,
    claim: `WITH next_job AS (UPDATE background_jobs SET "attempt" = "attempt" + 1, "status" = {{'processing'}}, "updatedAt" = now() WHERE id = (SELECT id FROM background_jobs
      WHERE (payload ->> 'fileType' = 'ifc' AND status = {{'queued'}} AND "attempt" < "maxAttempt" AND "remainingComputeBudgetSeconds"::int > 0)
      OR (payload ->> 'fileType' = 'ifc' AND status = {{'processing'}} AND "attempt" <= "maxAttempt" AND "updatedAt" < now() - (payload ->> 'timeOutSeconds')::int * interval '1 second')
      ORDER BY "createdAt" FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING *) SELECT * FROM next_job`,
    start: `attempt = attempt + 1, status = 'processing', "updatedAt" = now()`,
    done: `status = 'succeeded', "remainingComputeBudgetSeconds" = "remainingComputeBudgetSeconds" - 8, "updatedAt" = now()`,
    retry: `status = 'queued', "remainingComputeBudgetSeconds" = "remainingComputeBudgetSeconds" - 8, "updatedAt" = now()`,
    fail: `status = 'failed', "remainingComputeBudgetSeconds" = "remainingComputeBudgetSeconds" - 8, "updatedAt" = now()`,
  },
  // Runs inside the claim's transaction and retries without end.
  underground_outbox: {
    table: 'outbox',
    columns: `id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, event_id uuid NOT NULL, created_at timestamptz NOT NULL, type text NOT NULL,
      partition_key text NOT NULL, data jsonb NOT NULL, retry_count int NOT NULL, processed_at timestamptz`,
    more: 'CREATE UNIQUE INDEX ON outbox (event_id); CREATE INDEX ON outbox (processed_at, partition_key)',
    add: { event_id: U, created_at: 'now()', type: ':queue', partition_key: "'default'", data: J, retry_count: '0' },
    ready: 'processed_at IS NULL',
    claim: `SELECT "id", "event_id", "created_at", "type", "partition_key", "data", "retry_count", "processed_at" FROM "outbox"
      WHERE "processed_at" IS NULL AND "partition_key" = {{'default'}} ORDER BY "id" LIMIT {{5}} FOR UPDATE NOWAIT`,
    inTransaction: true,
    done: 'processed_at = now()',
    retry: 'retry_count = retry_count + 1',
  },
  archestra: {
    table: 'tasks',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), task_type text NOT NULL, payload jsonb NOT NULL DEFAULT '{}', status text NOT NULL DEFAULT 'pending',
      attempt int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 5, scheduled_for timestamp NOT NULL DEFAULT now(), started_at timestamp, completed_at timestamp,
      last_error text, periodic boolean NOT NULL DEFAULT false, created_at timestamp NOT NULL DEFAULT now()`,
    more: `CREATE INDEX tasks_dequeue_idx ON tasks (task_type, status, scheduled_for);
      CREATE UNIQUE INDEX ON tasks (task_type) WHERE periodic = true AND status IN ('pending', 'processing');
      CREATE INDEX ON tasks ((payload ->> 'connectorRunId')) WHERE task_type = 'batch_embedding' AND status IN ('pending', 'processing')`,
    add: { task_type: ':queue', payload: J },
    delay: { scheduled_for: LATER },
    ready: "status = 'pending' AND scheduled_for <= now()",
    claim: `WITH next_task AS (SELECT id FROM tasks WHERE status = 'pending' AND scheduled_for <= now() ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
      UPDATE tasks SET status = 'processing', started_at = now(), attempt = attempt + 1 FROM next_task WHERE tasks.id = next_task.id
      RETURNING tasks.id, tasks.task_type AS "taskType", tasks.payload, tasks.status, tasks.attempt, tasks.max_attempts AS "maxAttempts", tasks.scheduled_for AS "scheduledFor",
      tasks.started_at AS "startedAt", tasks.completed_at AS "completedAt", tasks.last_error AS "lastError", tasks.periodic, tasks.created_at AS "createdAt"`,
    start: "status = 'processing', started_at = now(), attempt = attempt + 1",
    done: "status = 'completed', completed_at = now()",
    retry: "status = 'pending', last_error = 'timed out', scheduled_for = now() + 2 ^ (attempt - 1) * interval '30 s'",
    fail: "status = 'dead', last_error = 'timed out', completed_at = now()",
    runs: 5,
  },
  oleg_jobq: {
    table: 'jobq_jobs',
    columns: `id bigserial PRIMARY KEY, queue text NOT NULL DEFAULT 'default', kind text NOT NULL, payload jsonb NOT NULL DEFAULT '{}',
      state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'dead')), priority int NOT NULL DEFAULT 0, run_at timestamptz NOT NULL DEFAULT now(),
      attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 5, locked_by text, locked_until timestamptz, last_error text, dedupe_key text,
      created_at timestamptz NOT NULL DEFAULT now(), finished_at timestamptz`,
    more: `CREATE INDEX jobq_ready ON jobq_jobs (queue, priority DESC, run_at, id) WHERE state = 'queued'; CREATE INDEX jobq_lease ON jobq_jobs (locked_until) WHERE state = 'running';
      CREATE UNIQUE INDEX jobq_dedupe ON jobq_jobs (queue, dedupe_key) WHERE dedupe_key IS NOT NULL AND state IN ('queued', 'running')`,
    add: { queue: ':queue', kind: "'send'", payload: J, run_at: 'now()' },
    delay: { run_at: LATER },
    ready: "state = 'queued' AND run_at <= now()",
    claim: `with next as (select id from jobq_jobs where queue = {{'mail'}} and state = 'queued' and run_at <= now() order by priority desc, run_at, id limit {{4}} for update skip locked)
      update jobq_jobs j set state = 'running', attempts = j.attempts + 1, locked_by = {{'w1'}}, locked_until = now() + make_interval(secs => {{30}}) from next where j.id = next.id
      returning j.id, j.queue, j.kind, j.payload, j.priority, j.attempts, j.max_attempts, coalesce(j.last_error, ''), j.created_at`,
    start: "state = 'running', attempts = attempts + 1, locked_by = 'w1', locked_until = now() + interval '30 s'",
    done: "state = 'done', finished_at = now(), locked_by = NULL, locked_until = NULL",
    retry:
      "state = 'queued', run_at = now() + 2 ^ attempts * interval '10 s', last_error = 'timed out', locked_by = NULL, locked_until = NULL",
    fail: "state = 'dead', run_at = now() + 2 ^ attempts * interval '10 s', last_error = 'timed out', locked_by = NULL, locked_until = NULL, finished_at = now()",
    runs: 5,
  },
  // No time of creation or of finishing.
  trysac_queue: {
    table: 'jobs',
    columns: `id bigserial PRIMARY KEY, queue text NOT NULL, payload jsonb NOT NULL, priority int NOT NULL DEFAULT 0,
      state text NOT NULL DEFAULT 'ready' CHECK (state IN ('ready', 'running', 'done', 'dead')), attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 5,
      run_at timestamptz NOT NULL DEFAULT now(), locked_until timestamptz, last_error text`,
    more: 'CREATE INDEX jobs_claim_idx ON jobs (queue, state, priority DESC, run_at, id)',
    add: { queue: ':queue', payload: J, run_at: 'now()' },
    delay: { run_at: LATER },
    ready:
      "attempts < max_attempts AND ((state = 'ready' AND run_at <= now()) OR (state = 'running' AND locked_until <= now()))",
    claim: `WITH next AS (SELECT id FROM "jobs" WHERE queue = {{'mail'}} AND attempts < max_attempts AND ((state = 'ready' AND run_at <= {{now()}})
      OR (state = 'running' AND locked_until <= {{now()}})) ORDER BY priority DESC, run_at, id LIMIT {{10}} FOR UPDATE SKIP LOCKED) UPDATE "jobs" AS j SET state = 'running',
      attempts = j.attempts + 1, locked_until = {{now() + interval '60 s'}} FROM next WHERE j.id = next.id RETURNING j.id, j.queue, j.payload, j.attempts, j.max_attempts`,
    start: "state = 'running', attempts = attempts + 1, locked_until = now() + interval '60 s'",
    done: "state = 'done', locked_until = NULL",
    retry:
      "state = 'ready', run_at = now() + 2 ^ (attempts - 1) * interval '1 s', last_error = 'timed out', locked_until = NULL",
    fail: "state = 'dead', run_at = now() + 2 ^ (attempts - 1) * interval '1 s', last_error = 'timed out', locked_until = NULL",
    runs: 5,
  },
  // The session-scoped consumer: a run is held by an advisory lock, and a failed one stays unprocessed.
  elefantenstark: {
    unknown: ['ready'],
    table: 'queue',
    columns: `id bigserial PRIMARY KEY, created timestamp NOT NULL DEFAULT (now() AT TIME ZONE 'utc'), updated timestamp NOT NULL DEFAULT (now() AT TIME ZONE 'utc'),
      processed boolean NOT NULL DEFAULT false, times_processed int NOT NULL DEFAULT 0, "key" text, value text, version bigint, data_map bytea, hash int`,
    more: 'CREATE INDEX queue_id_where_not_processed_idx ON queue (id) WHERE NOT processed',
    add: { key: ':queue', hash: 'hashtext(:queue)', value: T, data_map: B, version: ':n' },
    ready: 'NOT processed',
    claim: `UPDATE queue SET times_processed = times_processed + 1, updated = (now() at time zone 'utc') WHERE id = (SELECT id FROM (SELECT id, hash FROM queue
      WHERE NOT processed ORDER BY id LIMIT 64) akh WHERE pg_try_advisory_lock('queue'::regclass::int, hash) ORDER BY id LIMIT 1) AND NOT processed RETURNING *`,
    done: 'processed = true, times_processed = times_processed + 1, updated = now()',
    retry: 'times_processed = times_processed + 1, updated = now()',
  },
  quackback: {
    table: 'job_queue',
    columns: `id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, job_id text NOT NULL, queue text NOT NULL, dedupe_key text, workspace_key text, payload jsonb NOT NULL DEFAULT '{}',
      status text NOT NULL DEFAULT 'pending', run_at timestamptz NOT NULL DEFAULT now(), attempts int NOT NULL DEFAULT 0, max_attempts int NOT NULL DEFAULT 1, lease_token uuid,
      locked_until timestamptz, locked_by text, last_error text, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(),
      started_at timestamptz, finished_at timestamptz, CHECK (status IN ('pending', 'running', 'succeeded', 'failed')), CHECK (max_attempts >= 1),
      CHECK ((status = 'running') = (lease_token IS NOT NULL AND locked_until IS NOT NULL))`,
    more: `CREATE UNIQUE INDEX ON job_queue (job_id); CREATE UNIQUE INDEX ON job_queue (queue, dedupe_key) WHERE dedupe_key IS NOT NULL;
      CREATE INDEX job_queue_claim_idx ON job_queue (queue, run_at, id) WHERE status = 'pending'; CREATE INDEX job_queue_lease_idx ON job_queue (locked_until) WHERE status = 'running';
      CREATE INDEX job_queue_terminal_idx ON job_queue (finished_at) WHERE status IN ('succeeded', 'failed'); COMMENT ON TABLE job_queue IS 'Background job queue with leases, one a tenant.';
      COMMENT ON COLUMN job_queue.attempts IS 'Raised at the claim, not at the end.'; COMMENT ON COLUMN job_queue.lease_token IS 'Fencing token for writes after the claim.'`,
    add: {
      job_id: "'job_' || left(md5('' || :n), 26)",
      queue: ':queue',
      payload: J,
      run_at: 'now()',
      max_attempts: '3',
    },
    delay: { run_at: LATER },
    ready: "status = 'pending' AND run_at <= now() AND attempts < max_attempts",
    claim: `WITH spec AS (SELECT key AS grp, (value->>'limit')::int AS lim, (value->>'leaseSecs')::numeric AS lease_secs
      FROM jsonb_each({{jsonb_build_object('mail', jsonb_build_object('limit', 1, 'leaseSecs', 60))}}::jsonb)), claimable AS (SELECT g.id, s.lease_secs FROM spec s
      CROSS JOIN LATERAL (SELECT id FROM "job_queue" WHERE "queue" = s.grp AND status = 'pending' AND run_at <= now() AND attempts < max_attempts ORDER BY run_at, id LIMIT s.lim
      FOR UPDATE SKIP LOCKED) g) UPDATE "job_queue" j SET status = 'running', attempts = j.attempts + 1, lease_token = gen_random_uuid(),
      locked_until = now() + make_interval(secs => c.lease_secs), locked_by = {{'w1'}}, started_at = COALESCE(j.started_at, now()), updated_at = now() FROM claimable c WHERE j.id = c.id RETURNING j.*`,
    start: `status = 'running', attempts = attempts + 1, lease_token = ${U}, locked_until = now() + interval '60 s', locked_by = 'w1', started_at = coalesce(started_at, now()), updated_at = now()`,
    done: "status = 'succeeded', lease_token = NULL, locked_until = NULL, locked_by = NULL, finished_at = now(), last_error = NULL, updated_at = now()",
    retry:
      "status = 'pending', run_at = now() + 2 ^ (attempts - 1) * interval '30 s', lease_token = NULL, locked_until = NULL, locked_by = NULL, last_error = 'timed out', updated_at = now()",
    fail: "status = 'failed', lease_token = NULL, locked_until = NULL, locked_by = NULL, finished_at = now(), last_error = 'timed out', updated_at = now()",
    cancel: 'DELETE',
  },
  // Bodies and states live in jobs. This is the table that workers take from, and the claim deletes its row.
  swift_jobs: {
    table: 'queues',
    before: `CREATE TABLE jobs (id uuid PRIMARY KEY, job bytea NOT NULL, last_modified timestamptz NOT NULL DEFAULT now(), queue_name text NOT NULL DEFAULT 'default',
      status smallint NOT NULL, worker_id text)`,
    columns: `job_id uuid PRIMARY KEY, created_at timestamptz NOT NULL, delayed_until timestamptz NOT NULL DEFAULT now(), queue_name text NOT NULL DEFAULT 'default',
      priority smallint NOT NULL DEFAULT 0`,
    more: 'CREATE INDEX ON queues (priority DESC, delayed_until, queue_name)',
    add: { job_id: U, created_at: 'now()', delayed_until: 'now()', queue_name: ':queue', priority: '2' },
    delay: { delayed_until: LATER },
    ready: 'delayed_until <= now()',
    claim: `WITH next_job AS (DELETE FROM queues WHERE job_id = (SELECT job_id FROM queues WHERE delayed_until <= now() AND queue_name = {{'mail'}}
      ORDER BY priority DESC, delayed_until ASC FOR UPDATE SKIP LOCKED LIMIT 1) RETURNING job_id) UPDATE jobs job SET status = {{1}}, last_modified = now(), worker_id = {{'w1'}}
      WHERE job.id = (SELECT job_id FROM next_job) RETURNING job.id, job.job`,
    done: 'DELETE',
    cancel: 'DELETE',
  },
  // No retry. The source's claim has a stray semicolon before FOR UPDATE, left out here so that it parses.
  go_psql_queue: {
    table: 'queue',
    columns: `id bigserial PRIMARY KEY, payload jsonb NOT NULL, status varchar(20) NOT NULL DEFAULT 'pending', created_at timestamptz DEFAULT now(),
      attempts int NOT NULL DEFAULT 0, last_attempted_at timestamptz`,
    more: 'CREATE INDEX idx_queue_status_created_at ON queue (status, created_at)',
    add: { payload: J, created_at: 'now()' },
    ready: "status = 'pending'",
    claim: `SELECT id, payload, status, created_at, attempts, last_attempted_at FROM queue WHERE status = {{'pending'}} ORDER BY created_at LIMIT 1 FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    start: "status = 'processing', last_attempted_at = now(), attempts = attempts + 1",
    done: "status = 'processed'",
    fail: "status = 'failed'",
    runs: 1,
  },
};
