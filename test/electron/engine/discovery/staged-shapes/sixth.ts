// Tables that are only referred to are cut down to their keys. A claim that an ORM sends is in its usual form.
// A trigger that stamps updated_at would read the real clock, so the steps set that column themselves.
import { each, JSONB, LATER } from './parts.ts';

const JSON_TEXT = "json_build_object('n', :n)::text";
const BYTES = `convert_to(${JSON_TEXT}, 'UTF8')`;
const SECONDS = 'floor(extract(epoch FROM now()))::bigint';
const MILLIS = 'floor(extract(epoch FROM now()) * 1000)::bigint';
const SHA = "encode(sha256(convert_to('job ' || :n, 'UTF8')), 'hex')";
const NUQ_COLUMNS =
  'id status created_at priority data finished_at listen_channel_id returnvalue failedreason lock owner_id group_id';
const HARNESS_FAILURE = `job_updated = ${MILLIS}, job_run_by = '', job_consecutive_failures = job_consecutive_failures + 1, job_last_failure_error = 'timed out'`;
const BITMAGNET_RUNS = "retries + (status <> 'pending')::int";
const ENGINE_RELEASE = 'current_attempt_id = NULL, revision = revision + 1';

export const SIXTH = {
  // firecrawl/firecrawl, an application, self-hosted: a failure is final, and the only retry is the reaper's for a stalled job.
  firecrawl: {
    table: 'queue_scrape',
    before: "CREATE TYPE job_status AS ENUM ('queued', 'active', 'completed', 'failed')",
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), status job_status NOT NULL DEFAULT 'queued', data jsonb, created_at timestamptz NOT NULL DEFAULT now(),
      priority int NOT NULL DEFAULT 0, lock uuid, locked_at timestamptz, stalls integer, finished_at timestamptz, listen_channel_id text, returnvalue jsonb,
      failedreason text, owner_id uuid, group_id uuid`,
    more: `CREATE INDEX ON queue_scrape (locked_at) WHERE status = 'active'; CREATE INDEX ON queue_scrape (priority, created_at, id) WHERE status = 'queued';
      CREATE INDEX ON queue_scrape (created_at) WHERE status = 'failed'; CREATE INDEX ON queue_scrape (created_at) WHERE status = 'completed';
      CREATE INDEX ON queue_scrape (group_id, owner_id) WHERE data->>'mode' = 'single_urls';
      CREATE INDEX ON queue_scrape (group_id, status) WHERE data->>'mode' = 'single_urls';
      CREATE INDEX ON queue_scrape (group_id, finished_at, created_at) WHERE status = 'completed' AND data->>'mode' = 'single_urls';
      CREATE INDEX ON queue_scrape (group_id, status) WHERE status IN ('active', 'queued')`,
    add: {
      data: "jsonb_build_object('mode', 'single_urls', 'url', 'https://example.com/' || :n)",
      priority: '10',
      owner_id: "md5('team')::uuid",
      group_id: "md5('crawl' || :n / 10)::uuid",
    },
    ready: "status = 'queued'",
    claim: `WITH next AS (SELECT ${each(NUQ_COLUMNS, (c) => c)} FROM queue_scrape WHERE queue_scrape.status = 'queued'::job_status
      ORDER BY queue_scrape.priority ASC, queue_scrape.created_at ASC FOR UPDATE SKIP LOCKED LIMIT 1)
      UPDATE queue_scrape q SET status = 'active'::job_status, lock = {{gen_random_uuid()}}, locked_at = now() FROM next WHERE q.id = next.id
      RETURNING ${each(NUQ_COLUMNS, (c) => `q.${c}`)}`,
    start: "status = 'active', lock = gen_random_uuid(), locked_at = now()",
    done: `status = 'completed', lock = NULL, locked_at = NULL, finished_at = now(), returnvalue = '{"markdown": "# Example"}'`,
    retry: "status = 'queued', lock = NULL, locked_at = NULL, stalls = coalesce(stalls, 0) + 1",
    fail: "status = 'failed', lock = NULL, locked_at = NULL, finished_at = now(), failedreason = 'timed out'",
    runs: 1,
  },

  // celery/kombu, a library, its SQLAlchemy transport: taking a message hides it for good and stamps it; nothing is written afterwards.
  kombu: {
    table: 'kombu_message',
    before: `CREATE SEQUENCE message_id_sequence; CREATE TABLE kombu_queue (id integer PRIMARY KEY, name varchar(200) UNIQUE);
      INSERT INTO kombu_queue VALUES (1, 'default'), (2, 'mail'), (3, 'pdf')`,
    columns: `id integer PRIMARY KEY, visible boolean, timestamp timestamp, payload text NOT NULL, version smallint NOT NULL,
      queue_id integer CONSTRAINT "FK_kombu_message_queue" REFERENCES kombu_queue (id)`,
    more: 'CREATE INDEX ix_kombu_message_visible ON kombu_message (visible); CREATE INDEX ix_kombu_message_timestamp ON kombu_message (timestamp)',
    add: {
      id: "nextval('message_id_sequence')",
      visible: 'true',
      payload: JSON_TEXT,
      version: '1',
      queue_id: '(SELECT id FROM kombu_queue WHERE name = :queue)',
    },
    ready: 'visible <> false',
    claim: `SELECT ${each('id visible timestamp payload version queue_id', (c) => `kombu_message.${c} AS kombu_message_${c}`)} FROM kombu_message
      WHERE kombu_message.queue_id = 2 AND kombu_message.visible != false ORDER BY kombu_message.timestamp, kombu_message.id LIMIT 1 FOR UPDATE`,
    inTransaction: true,
    done: 'visible = false, timestamp = now(), version = version + 1',
  },

  // drupal/drupal, an application, its core queue as of version 8: epoch seconds; a release, or cron once the lease is over, sets expire back to 0.
  drupal: {
    table: 'queue',
    columns: `item_id serial PRIMARY KEY CHECK (item_id >= 0), name varchar(255) NOT NULL DEFAULT '', data bytea, expire integer NOT NULL DEFAULT 0,
      created integer NOT NULL DEFAULT 0`,
    more: `CREATE INDEX queue__name_created__idx ON queue (name, created); CREATE INDEX queue__expire__idx ON queue (expire);
      COMMENT ON TABLE queue IS 'Holds the items of queues.'; COMMENT ON COLUMN queue.name IS 'Name of the queue.';
      COMMENT ON COLUMN queue.expire IS 'Timestamp at which the lease of a claim expires.'; COMMENT ON COLUMN queue.created IS 'Timestamp of creation.'`,
    add: { name: ':queue', data: "convert_to('i:' || :n || ';', 'UTF8')", created: SECONDS },
    ready: 'expire = 0',
    claim:
      "SELECT data, created, item_id FROM queue q WHERE expire = 0 AND name = 'mail' ORDER BY created, item_id ASC LIMIT 1 OFFSET 0",
    start: `expire = ${SECONDS} + 30`,
    done: 'DELETE',
    retry: 'expire = 0',
  },

  // harness/harness (Gitness), an application, one-off jobs with two retries: every column has a prefix, and times are epoch milliseconds.
  gitness: {
    table: 'jobs',
    columns: `job_uid text CONSTRAINT pk_jobs_uid PRIMARY KEY, job_created bigint NOT NULL, job_updated bigint NOT NULL, job_type text NOT NULL, job_priority integer NOT NULL,
      job_data text NOT NULL, job_result text NOT NULL, job_max_duration_seconds integer NOT NULL, job_max_retries integer NOT NULL, job_state text NOT NULL,
      job_scheduled bigint NOT NULL, job_total_executions integer, job_run_by text NOT NULL, job_run_deadline bigint, job_run_progress integer NOT NULL,
      job_last_executed bigint, job_is_recurring boolean NOT NULL, job_recurring_cron text NOT NULL, job_consecutive_failures integer NOT NULL,
      job_last_failure_error text NOT NULL, job_group_id text NOT NULL DEFAULT ''`,
    more: `CREATE INDEX jobs_scheduled ON jobs (job_scheduled) WHERE job_state = 'scheduled'; CREATE INDEX jobs_run_deadline ON jobs (job_run_deadline) WHERE job_state = 'running';
      CREATE INDEX jobs_last_executed ON jobs (job_last_executed) WHERE job_state = 'finished' OR job_state = 'failed'; CREATE INDEX job_group_id ON jobs (job_group_id)`,
    add: {
      job_uid: "'import-repo-' || :n",
      job_created: MILLIS,
      job_updated: MILLIS,
      job_type: ':queue',
      job_priority: '0',
      job_data: JSON_TEXT,
      job_result: "''",
      job_max_duration_seconds: '600',
      job_max_retries: '2',
      job_state: "'scheduled'",
      job_scheduled: MILLIS,
      job_total_executions: '0',
      job_run_by: "''",
      job_run_deadline: MILLIS,
      job_run_progress: '0',
      job_last_executed: '0',
      job_is_recurring: 'false',
      job_recurring_cron: "''",
      job_consecutive_failures: '0',
      job_last_failure_error: "''",
    },
    ready: `job_state = 'scheduled' AND job_scheduled <= ${MILLIS}`,
    claim: `SELECT ${each(
      `uid created updated type priority data result max_duration_seconds max_retries state scheduled total_executions run_by run_deadline run_progress
      last_executed is_recurring recurring_cron consecutive_failures last_failure_error group_id`,
      (c) => `job_${c}`,
    )} FROM jobs WHERE job_state = {{'scheduled'}} AND job_scheduled <= {{${MILLIS}}} ORDER BY job_priority desc, job_scheduled asc, job_uid asc LIMIT 11`,
    start: `job_updated = ${MILLIS}, job_last_executed = ${MILLIS}, job_state = 'running', job_run_deadline = ${MILLIS} + job_max_duration_seconds * 1000,
      job_run_by = 'gitness-1', job_total_executions = job_total_executions + 1, job_result = '', job_last_failure_error = ''`,
    done: `job_updated = ${MILLIS}, job_state = 'finished', job_run_by = ''`,
    retry: `job_state = 'scheduled', job_scheduled = ${MILLIS} + 15000, ${HARNESS_FAILURE}`,
    fail: `job_state = 'failed', ${HARNESS_FAILURE}`,
    cancel: `job_updated = ${MILLIS}, job_state = 'canceled'`,
  },

  // backstage/backstage, an application, the scaffolder's tasks: "state" holds a task's own checkpoints, and the outcome's details are in another table.
  backstage: {
    table: 'tasks',
    columns: `id uuid PRIMARY KEY, spec text NOT NULL, status text NOT NULL, created_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP, last_heartbeat_at timestamptz,
      secrets text, created_by text, state text, workspace bytea`,
    more: `CREATE TABLE task_events (id bigserial PRIMARY KEY, task_id uuid NOT NULL REFERENCES tasks (id) ON DELETE CASCADE, body text NOT NULL, event_type text NOT NULL,
      created_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP)`,
    add: {
      id: 'gen_random_uuid()',
      spec: JSON_TEXT,
      status: "'open'",
      secrets: "'{}'",
      created_by: "'user:default/guest'",
    },
    ready: "status = 'open'",
    claim: `select * from "tasks" where "status" = {{'open'}} limit {{1}}`,
    inTransaction: true,
    start: "status = 'processing', last_heartbeat_at = now(), secrets = NULL",
    done: "status = 'completed', secrets = NULL",
    fail: "status = 'failed', secrets = NULL",
    runs: 1,
  },

  // fedify-dev/fedify, a library, with no ordering keys: a message is due at created + delay, and the claim deletes it.
  fedify: {
    table: 'fedify_message_v2',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), message jsonb NOT NULL, delay interval DEFAULT '0 seconds', created timestamptz DEFAULT CURRENT_TIMESTAMP,
      ordering_key text`,
    add: { message: JSONB, delay: "interval '0 s'" },
    delay: { delay: ":delay * interval '1 s'" },
    ready: 'created + delay < now()',
    claim: `WITH candidate AS (SELECT id, ordering_key FROM "fedify_message_v2" WHERE created + delay < CURRENT_TIMESTAMP AND ordering_key IS NULL
      ORDER BY created LIMIT 1 FOR UPDATE SKIP LOCKED) DELETE FROM "fedify_message_v2" WHERE id IN (SELECT id FROM candidate) RETURNING message, ordering_key`,
    done: 'DELETE',
  },

  // bluesky-social/atproto, an application, Ozone's takedown pushes: no time of creation; the limit of ten failures is only in the poll.
  ozone: {
    table: 'repo_push_event',
    columns: `id serial PRIMARY KEY, "eventType" varchar NOT NULL, "subjectDid" varchar NOT NULL, "takedownRef" varchar, "confirmedAt" timestamptz,
      "lastAttempted" timestamptz, attempts integer NOT NULL DEFAULT 0, CONSTRAINT repo_push_event_unique_evt UNIQUE ("subjectDid", "eventType")`,
    more: 'CREATE INDEX repo_push_confirmation_idx ON repo_push_event ("confirmedAt", attempts)',
    add: {
      eventType: "(ARRAY['pds_takedown', 'appview_takedown'])[1 + :n % 2]",
      subjectDid: "'did:plc:' || left(md5(:n::text), 24)",
      takedownRef: "'BSKY-TAKEDOWN-' || :n",
    },
    ready: '"confirmedAt" IS NULL AND attempts < 10',
    claim:
      'select "id" from "repo_push_event" where "confirmedAt" is null and "attempts" < {{10}} for update skip locked',
    done: '"confirmedAt" = now()',
    retry: '"lastAttempted" = now(), attempts = attempts + 1',
    fail: '"lastAttempted" = now(), attempts = attempts + 1',
    runs: 10,
  },

  // apache/airflow, an application, the Edge executor's jobs before they are purged: a key of five columns; a retry is a new row.
  airflow_edge: {
    table: 'edge_job',
    columns: `dag_id varchar(250) NOT NULL, task_id varchar(250) NOT NULL, run_id varchar(250) NOT NULL, map_index integer NOT NULL DEFAULT -1, try_number integer NOT NULL,
      state varchar(20), queue varchar(256), concurrency_slots integer, command varchar(2048), queued_dttm timestamptz, edge_worker varchar(64), last_update timestamptz,
      PRIMARY KEY (dag_id, task_id, run_id, map_index, try_number)`,
    more: 'CREATE INDEX rj_order ON edge_job (state, queued_dttm, queue)',
    add: {
      dag_id: "'daily_report'",
      task_id: "'step_' || :n % 4",
      run_id: "'manual__' || :n / 4",
      try_number: '1',
      state: "'queued'",
      queue: ':queue',
      concurrency_slots: '1',
      command: JSON_TEXT,
      queued_dttm: 'now()',
    },
    ready: "state = 'queued'",
    claim: `SELECT ${each('dag_id task_id run_id map_index try_number state queue concurrency_slots command queued_dttm edge_worker last_update', (c) => `edge_job.${c}`)}
      FROM edge_job WHERE edge_job.state = 'queued' AND edge_job.concurrency_slots <= 8 AND edge_job.queue IN ('mail') ORDER BY edge_job.queued_dttm LIMIT 1
      FOR NO KEY UPDATE OF edge_job SKIP LOCKED`,
    inTransaction: true,
    start: "state = 'running', edge_worker = 'edge-1', last_update = now()",
    done: "state = 'success', last_update = now()",
    fail: "state = 'failed', last_update = now()",
    runs: 1,
  },

  // craftcms/cms, an application, with its default of one attempt: timeUpdated is the lock, and a failed job keeps it.
  craft: {
    table: 'queue',
    columns: `id serial PRIMARY KEY, channel varchar(255) NOT NULL DEFAULT 'queue', job bytea NOT NULL, description text, "timePushed" integer NOT NULL, ttr integer NOT NULL,
      delay integer NOT NULL DEFAULT 0, priority integer NOT NULL DEFAULT 1024, "dateReserved" timestamp(0), "timeUpdated" integer, progress smallint NOT NULL DEFAULT 0,
      "progressLabel" varchar(255), attempt integer, fail boolean DEFAULT false, "dateFailed" timestamp(0), error text`,
    more: 'CREATE INDEX ON queue (channel, fail, "timeUpdated", "timePushed"); CREATE INDEX ON queue (channel, fail, "timeUpdated", delay)',
    add: { job: BYTES, description: "'Updating search indexes'", timePushed: SECONDS, ttr: '300' },
    delay: { delay: ':delay' },
    ready: `fail = false AND "timeUpdated" IS NULL AND "timePushed" + delay <= ${SECONDS}`,
    claim: `SELECT * FROM "queue" WHERE ("channel"={{'queue'}}) AND (("fail"={{false}}) AND ("timeUpdated" IS NULL)) AND ("timePushed" + "delay" <= {{${SECONDS}}})
      ORDER BY "priority", "id" LIMIT 1`,
    start: `"dateReserved" = date_trunc('second', now()), "timeUpdated" = ${SECONDS}, attempt = coalesce(attempt, 0) + 1`,
    done: 'DELETE',
    fail: `fail = true, "dateFailed" = date_trunc('second', now()), error = 'timed out'`,
    runs: 1,
  },

  // element-hq/synapse, an application: one time, in epoch milliseconds, is first the due time and then that of the last change.
  synapse: {
    table: 'scheduled_tasks',
    columns:
      'id text PRIMARY KEY, action text NOT NULL, status text NOT NULL, timestamp bigint NOT NULL, resource_id text, params text, result text, error text',
    more: 'CREATE INDEX scheduled_tasks_status ON scheduled_tasks (status); CREATE INDEX scheduled_tasks_timestamp ON scheduled_tasks (timestamp)',
    add: {
      id: 'left(md5(:n::text), 16)',
      action: ':queue',
      status: "'scheduled'",
      timestamp: MILLIS,
      resource_id: "'!room' || :n || ':example.com'",
      params: JSON_TEXT,
    },
    delay: { timestamp: `${MILLIS} + :delay * 1000` },
    ready: `status = 'scheduled' AND timestamp <= ${MILLIS}`,
    claim: `SELECT * FROM scheduled_tasks WHERE status = ANY(ARRAY['scheduled']) AND timestamp <= ${Date.now()} ORDER BY timestamp LIMIT 5`,
    inTransaction: true,
    start: `status = 'active', timestamp = ${MILLIS}`,
    done: `status = 'complete', timestamp = ${MILLIS}`,
    fail: `status = 'failed', timestamp = ${MILLIS}, error = 'timed out'`,
    runs: 1,
  },

  // airbytehq/airbyte-platform, an application: a poll pushes poll_deadline ahead, a retry is that deadline passing, and cancelling also acks.
  airbyte: {
    unknown: ['cancelled', 'running', 'scheduled'],
    table: 'workload_queue',
    before:
      'CREATE TABLE workload (id varchar(256) PRIMARY KEY); CREATE TABLE workload_label (id uuid PRIMARY KEY, workload_id varchar(256), key varchar(256), value varchar(256))',
    columns: `id uuid PRIMARY KEY, dataplane_group varchar(256) NOT NULL, priority integer NOT NULL, workload_id varchar(256) NOT NULL CONSTRAINT uniq_workload_id UNIQUE,
      poll_deadline timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP, acked_at timestamptz, created_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP,
      updated_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP`,
    more: `CREATE INDEX dataplane_group_priority_poll_deadline_idx ON workload_queue (dataplane_group, priority, poll_deadline) WHERE acked_at IS NULL;
      CREATE INDEX workload_id_idx ON workload_queue (workload_id)`,
    add: { id: 'gen_random_uuid()', dataplane_group: ':queue', priority: '0', workload_id: "'sync_' || :n" },
    ready: 'acked_at IS NULL AND now() > poll_deadline',
    claim: `WITH polled_q_ids AS MATERIALIZED (SELECT id FROM workload_queue WHERE ({{'mail'}}::text IS NULL OR dataplane_group = {{'mail'}})
      AND ({{0}}::int IS NULL OR priority = {{0}}) AND acked_at IS NULL AND now() > poll_deadline ORDER BY created_at ASC LIMIT {{10}} FOR UPDATE SKIP LOCKED),
      workloads AS (UPDATE workload_queue AS q SET poll_deadline = now() + ({{30}} * interval '1 minute'), updated_at = now() FROM workload w
        WHERE q.id = ANY(SELECT id FROM polled_q_ids) AND w.id = q.workload_id RETURNING w.*)
      SELECT workloads.*, ${each('id key value', (c) => `l.${c} AS workload_labels_${c}`)} FROM workloads LEFT JOIN workload_label l ON l.workload_id = workloads.id`,
    start: "poll_deadline = now() + interval '30 min', updated_at = now()",
    done: 'acked_at = now(), updated_at = now()',
    retry: 'poll_deadline = poll_deadline',
    cancel: 'acked_at = now(), updated_at = now()',
  },

  // getsentry/sentry, an application, its webhook mailboxes (here one row each): new rows are due in 2016, the backoff is written before a run, and a failure writes nothing.
  sentry_webhooks: {
    unknown: ['running', 'scheduled'],
    table: 'hybridcloud_webhookpayload',
    columns: `id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, mailbox_name varchar NOT NULL, provider varchar, destination_type varchar NOT NULL DEFAULT 'sentry_region',
      region_name varchar, integration_id bigint, date_added timestamptz NOT NULL, schedule_for timestamptz NOT NULL, attempts integer NOT NULL,
      request_method varchar NOT NULL, request_path varchar NOT NULL, request_headers text NOT NULL, request_body text NOT NULL,
      CONSTRAINT webhookpayload_region_name_not_null CHECK (NOT (destination_type = 'sentry_region') OR region_name IS NOT NULL)`,
    more: `CREATE INDEX ON hybridcloud_webhookpayload (mailbox_name); CREATE INDEX webhookpayload_provider_idx ON hybridcloud_webhookpayload (provider);
      CREATE INDEX webhookpayload_mailbox_id_idx ON hybridcloud_webhookpayload (mailbox_name, id);
      CREATE INDEX webhookpayload_priority_idx ON hybridcloud_webhookpayload ((CASE WHEN provider = 'stripe' THEN 1 ELSE 10 END), id)`,
    add: {
      mailbox_name: "'github:' || :n",
      provider: "'github'",
      region_name: "'us'",
      integration_id: ':n',
      date_added: 'now()',
      schedule_for: "'2016-08-01T00:00:00Z'",
      attempts: '0',
      request_method: "'POST'",
      request_path: "'/extensions/github/webhook/'",
      request_headers: "'{}'",
      request_body: JSON_TEXT,
    },
    ready: 'schedule_for <= now()',
    claim: `SELECT "hybridcloud_webhookpayload"."id", "hybridcloud_webhookpayload"."mailbox_name" FROM "hybridcloud_webhookpayload"
      WHERE ("hybridcloud_webhookpayload"."id" IN (SELECT MIN(U0."id") AS "id_min" FROM "hybridcloud_webhookpayload" U0 GROUP BY U0."mailbox_name")
      AND "hybridcloud_webhookpayload"."schedule_for" <= '${new Date().toISOString()}'::timestamptz)
      ORDER BY CASE WHEN "hybridcloud_webhookpayload"."provider" = 'stripe' THEN 1 ELSE 10 END ASC, "hybridcloud_webhookpayload"."id" ASC LIMIT 1000`,
    start: "attempts = attempts + 1, schedule_for = now() + least(60, 3 * 1.4 ^ (attempts + 1)) * interval '1 min'",
    done: 'DELETE',
    retry: 'attempts = attempts',
    fail: 'DELETE',
    runs: 11,
  },

  // JasperFx/wolverine, a library, its PostgreSQL transport with a buffered listener: the claim deletes; delayed messages wait in another table.
  wolverine: {
    table: 'wolverine_queue_mail',
    columns:
      "id uuid PRIMARY KEY, body bytea NOT NULL, message_type varchar NOT NULL, keep_until timestamptz, timestamp timestamptz DEFAULT timezone('UTC', now())",
    add: { id: 'gen_random_uuid()', body: BYTES, message_type: "'Shop.Send' || initcap(:queue)" },
    ready: 'true',
    claim: `WITH message AS (DELETE FROM wolverine_queue_mail WHERE CTID IN (SELECT ctid FROM wolverine_queue_mail ORDER BY wolverine_queue_mail.timestamp
      LIMIT {{20}} FOR UPDATE SKIP LOCKED) RETURNING body, timestamp) SELECT message.body from message ORDER BY message.timestamp`,
    done: 'DELETE',
  },

  // brandur/rocket-rides-atomic, an application: one enqueuer reads a batch, passes it on and deletes it.
  rocket_rides: {
    table: 'staged_jobs',
    columns: 'id bigserial PRIMARY KEY, job_name text NOT NULL, job_args jsonb NOT NULL',
    add: { job_name: "'send_ride_receipt'", job_args: JSONB },
    ready: 'true',
    claim: 'SELECT * FROM "staged_jobs" ORDER BY "id" LIMIT 1000',
    inTransaction: true,
    done: 'DELETE',
  },

  // bitmagnet-io/bitmagnet, an application: runs inside the claim's transaction; the first run is not counted, and an old error stays after a success.
  bitmagnet: {
    table: 'queue_jobs',
    before: "CREATE TYPE queue_job_status AS ENUM ('pending', 'processed', 'retry', 'failed')",
    columns: `id text PRIMARY KEY DEFAULT gen_random_uuid(), fingerprint text NOT NULL, queue text NOT NULL, status queue_job_status NOT NULL DEFAULT 'pending',
      payload jsonb NOT NULL, retries integer NOT NULL DEFAULT 0, max_retries integer NOT NULL DEFAULT 0, run_after timestamptz NOT NULL, ran_at timestamptz, error text,
      deadline timestamptz, archival_duration interval NOT NULL, created_at timestamptz NOT NULL, priority integer NOT NULL DEFAULT 0`,
    // Upstream the GIN index has queue too, which needs an extension.
    more: `CREATE INDEX ON queue_jobs (queue, status); CREATE INDEX ON queue_jobs (id, queue, status, priority, run_after); CREATE INDEX ON queue_jobs USING gin (payload);
      CREATE UNIQUE INDEX queue_jobs_fingerprint_idx ON queue_jobs (fingerprint) WHERE status IN ('pending', 'retry');
      CREATE FUNCTION queue_announce_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify(NEW.queue, NEW.id); RETURN NEW; END $$;
      CREATE TRIGGER queue_announce_job AFTER INSERT ON queue_jobs FOR EACH ROW WHEN (NEW.run_after <= NEW.created_at) EXECUTE FUNCTION queue_announce_job()`,
    add: {
      fingerprint: SHA,
      queue: ':queue',
      payload: JSONB,
      max_retries: '2',
      run_after: 'now()',
      archival_duration: "interval '7 days'",
      created_at: 'now()',
    },
    delay: { run_after: LATER },
    ready: "status IN ('pending', 'retry') AND run_after <= now()",
    claim: `SELECT * FROM "queue_jobs" WHERE "queue_jobs"."queue" = {{'mail'}} AND "queue_jobs"."status" IN ({{'pending'}},{{'retry'}}) AND "queue_jobs"."run_after" <= {{now()}}
      ORDER BY "queue_jobs"."status" = {{'retry'}},"queue_jobs"."priority","queue_jobs"."run_after","queue_jobs"."id" LIMIT 1 FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: `status = 'processed', retries = ${BITMAGNET_RUNS}, ran_at = now()`,
    retry: `status = 'retry', retries = ${BITMAGNET_RUNS}, ran_at = now(), error = 'timed out',
      run_after = now() + ((${BITMAGNET_RUNS}) ^ 4 + 16 + 15 * (${BITMAGNET_RUNS})) * interval '1 s'`,
    fail: `status = 'failed', retries = ${BITMAGNET_RUNS}, ran_at = now(), error = 'timed out'`,
  },

  // LukeMathWalker/zero-to-production, an application: only a key; the row is deleted in the claim's transaction, whether the mail went or not.
  zero2prod: {
    table: 'issue_delivery_queue',
    before:
      "CREATE TABLE newsletter_issues (newsletter_issue_id uuid PRIMARY KEY); INSERT INTO newsletter_issues VALUES (md5('issue')::uuid)",
    columns: `newsletter_issue_id uuid NOT NULL REFERENCES newsletter_issues (newsletter_issue_id), subscriber_email text NOT NULL,
      PRIMARY KEY (newsletter_issue_id, subscriber_email)`,
    add: { newsletter_issue_id: "md5('issue')::uuid", subscriber_email: "'reader' || :n || '@example.com'" },
    ready: 'true',
    claim: 'SELECT newsletter_issue_id, subscriber_email FROM issue_delivery_queue FOR UPDATE SKIP LOCKED LIMIT 1',
    inTransaction: true,
    done: 'DELETE',
    fail: 'DELETE',
    runs: 1,
  },

  // imbolc/pg_task, a library, with tasks of one step and two retries: only the last failure writes an error, which stops the task.
  imbolc_pg_task: {
    table: 'pg_task',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), step text NOT NULL, wakeup_at timestamptz NOT NULL DEFAULT now(), tried int NOT NULL DEFAULT 0,
      is_running boolean NOT NULL DEFAULT false, error text, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()`,
    more: `CREATE INDEX pg_task_wakeup_at_idx ON pg_task (wakeup_at);
      CREATE FUNCTION pg_task_notify_on_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('pg_task_changed', ''); RETURN NEW; END $$;
      CREATE TRIGGER pg_task_changed AFTER INSERT OR UPDATE ON pg_task FOR EACH ROW EXECUTE FUNCTION pg_task_notify_on_change();
      COMMENT ON COLUMN pg_task.wakeup_at IS 'When the current step is scheduled to run'; COMMENT ON COLUMN pg_task.tried IS 'How often the current step has ended in an error';
      COMMENT ON COLUMN pg_task.is_running IS 'Whether the current step is running'; COMMENT ON COLUMN pg_task.error IS 'Set once all retries are used up; null resumes the step'`,
    add: { step: "json_build_object('Send', json_build_object('n', :n))::text" },
    delay: { wakeup_at: LATER },
    ready: 'is_running = false AND error IS NULL AND wakeup_at <= now()',
    claim:
      'SELECT id, step, tried FROM pg_task WHERE is_running = false AND error IS NULL AND wakeup_at <= now() ORDER BY wakeup_at LIMIT 1 FOR UPDATE SKIP LOCKED',
    inTransaction: true,
    start: 'is_running = true, updated_at = now()',
    done: 'DELETE',
    retry: "is_running = false, tried = tried + 1, wakeup_at = now() + interval '1 s', updated_at = now()",
    fail: "is_running = false, tried = tried + 1, error = 'timed out', wakeup_at = now(), updated_at = now()",
  },

  // LaunchPlatform/bq (BeanQueue), a library, with a policy of three runs two minutes apart: no count of attempts; worker_id and an old error stay.
  beanqueue: {
    table: 'bq_tasks',
    before: `CREATE TYPE taskstate AS ENUM ('PENDING', 'PROCESSING', 'DONE', 'FAILED');
      CREATE TABLE bq_workers (id uuid PRIMARY KEY); INSERT INTO bq_workers VALUES (md5('worker')::uuid)`,
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), state taskstate NOT NULL DEFAULT 'PENDING', channel varchar NOT NULL, module varchar NOT NULL,
      func_name varchar NOT NULL, kwargs jsonb, result jsonb, error_message varchar, created_at timestamptz NOT NULL DEFAULT now(), scheduled_at timestamptz,
      worker_id uuid CONSTRAINT fk_workers_id REFERENCES bq_workers (id), parent_id uuid CONSTRAINT fk_task_parent_task_id REFERENCES bq_tasks (id)`,
    more: 'CREATE INDEX ix_bq_tasks_state ON bq_tasks (state); CREATE INDEX ix_bq_tasks_channel ON bq_tasks (channel)',
    add: { channel: ':queue', module: "'shop.tasks'", func_name: "'send'", kwargs: JSONB },
    delay: { scheduled_at: LATER },
    ready: "state = 'PENDING' AND (scheduled_at IS NULL OR now() >= scheduled_at)",
    claim: `UPDATE bq_tasks SET state='PROCESSING', worker_id='0b1c2d3e-0000-4000-8000-000000000001'::uuid::UUID WHERE bq_tasks.id IN (SELECT bq_tasks.id FROM bq_tasks
      WHERE bq_tasks.channel IN ('mail') AND bq_tasks.state = 'PENDING' AND (bq_tasks.scheduled_at IS NULL OR now() >= bq_tasks.scheduled_at)
      ORDER BY bq_tasks.created_at LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING bq_tasks.id`,
    inTransaction: true,
    start: "state = 'PROCESSING', worker_id = md5('worker')::uuid",
    done: `state = 'DONE', result = '{"sent": true}'`,
    retry: "state = 'PENDING', error_message = 'timed out', scheduled_at = now() + interval '2 min'",
    fail: "state = 'FAILED', error_message = 'timed out'",
  },

  // juntossomosmais/django-outbox-pattern, a library: 1 waits, 2 is sent, -1 failed; retries are in memory. An idle publisher only asks whether a row exists.
  juntos_outbox: {
    table: 'published',
    columns: `id uuid PRIMARY KEY, version varchar(100), destination varchar(255) NOT NULL, body jsonb NOT NULL, added timestamptz NOT NULL, expires_at timestamptz NOT NULL,
      retry integer NOT NULL CHECK (retry >= 0), status integer NOT NULL, headers jsonb NOT NULL`,
    more: 'CREATE INDEX ON published (added); CREATE INDEX published_status_27c9ec_btree ON published (status)',
    add: {
      id: 'gen_random_uuid()',
      destination: "'/topic/' || :queue",
      body: JSONB,
      added: 'now()',
      expires_at: "now() + interval '1 day'",
      retry: '0',
      status: '1',
      headers: "jsonb_build_object('dop-msg-type', 'Published')",
    },
    ready: 'status = 1 AND expires_at >= now()',
    claim: `SELECT 1 AS "a" FROM "published" WHERE ("published"."expires_at" >= '${new Date().toISOString()}'::timestamptz AND "published"."status" = 1) LIMIT 1`,
    done: 'status = 2',
    fail: "status = -1, retry = 50, expires_at = now() + interval '15 days'",
    runs: 1,
  },

  // fedify-dev/hollo, an application, the items of one running import: the poll also locks items in progress, but starts only pending ones.
  hollo: {
    table: 'import_job_items',
    before: `CREATE TYPE import_job_status AS ENUM ('pending', 'processing', 'completed', 'failed', 'cancelled');
      CREATE TABLE import_jobs (id uuid PRIMARY KEY); INSERT INTO import_jobs VALUES (md5('import')::uuid)`,
    columns: `id uuid PRIMARY KEY, job_id uuid NOT NULL REFERENCES import_jobs (id) ON DELETE CASCADE, status import_job_status NOT NULL DEFAULT 'pending',
      data jsonb NOT NULL, error_message text, processed_at timestamptz, created timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP`,
    more: 'CREATE INDEX ON import_job_items (job_id, status)',
    add: { id: 'gen_random_uuid()', job_id: "md5('import')::uuid", data: JSONB },
    ready: "status = 'pending'",
    claim: `select ${each('id job_id status data error_message processed_at created', (c) => `"${c}"`)} from "import_job_items"
      where ("import_job_items"."job_id" = {{md5('import')::uuid}} and ("import_job_items"."status" = {{'pending'}} or "import_job_items"."status" = {{'processing'}}))
      limit {{10}} for update skip locked`,
    inTransaction: true,
    start: "status = 'processing'",
    done: "status = 'completed', processed_at = now()",
    fail: "status = 'failed', error_message = 'timed out', processed_at = now()",
    runs: 1,
  },

  // kitsune-soc/kitsune, an application: 'failed' will be tried again, and ended jobs are deleted. Upstream's retry has no WHERE; here it changes its own row.
  kitsune: {
    table: 'jobs',
    before: `CREATE TYPE job_state AS ENUM ('queued', 'running', 'failed', 'completed');
      CREATE TABLE job_context (id uuid PRIMARY KEY); INSERT INTO job_context SELECT md5(n::text)::uuid FROM generate_series(0, 2000) n`,
    columns: `id uuid PRIMARY KEY REFERENCES job_context (id) ON DELETE CASCADE ON UPDATE CASCADE, meta jsonb NOT NULL, state job_state NOT NULL,
      fail_count integer NOT NULL DEFAULT 0, run_at timestamptz NOT NULL, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()`,
    more: 'CREATE INDEX "idx-jobs-run_at" ON jobs (run_at); CREATE INDEX "idx-jobs-state" ON jobs USING hash (state); CREATE INDEX "idx-jobs-updated_at" ON jobs (updated_at)',
    add: { id: 'md5(:n::text)::uuid', meta: `'{"inner": null}'`, state: "'queued'", run_at: 'now()' },
    delay: { run_at: LATER },
    ready:
      "(state IN ('queued', 'failed') AND run_at <= now()) OR (state = 'running' AND updated_at < now() - interval '10 min')",
    claim: `SELECT ${each('id meta state fail_count run_at created_at updated_at', (c) => `"jobs"."${c}"`)} FROM "jobs"
      WHERE ((("jobs"."state" = ANY({{ARRAY['queued', 'failed']}})) AND ("jobs"."run_at" <= now()))
      OR (("jobs"."state" = {{'running'}}) AND ("jobs"."updated_at" < {{now() - interval '10 min'}}))) LIMIT {{10}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    start: "state = 'running', updated_at = now()",
    done: 'DELETE',
    retry:
      "state = 'failed', fail_count = fail_count + 1, run_at = now() + 0.75 * 2 ^ fail_count * interval '1 s', updated_at = now()",
    fail: 'DELETE',
    runs: 11,
  },

  // Dawid268/pg-task-engine, a library: available_at is null unless the job waits; leases and errors are in a table of attempts.
  dawid_task_engine: {
    table: 'jobs',
    columns: `id uuid PRIMARY KEY, task_name text NOT NULL, task_version integer NOT NULL CHECK (task_version >= 1), queue text NOT NULL,
      payload jsonb NOT NULL CHECK (jsonb_typeof(payload) = 'object'),
      status text NOT NULL CHECK (status IN ('queued', 'running', 'retry_scheduled', 'succeeded', 'failed', 'cancelled')),
      created_at timestamptz NOT NULL DEFAULT clock_timestamp(), scheduled_at timestamptz NOT NULL, available_at timestamptz, first_started_at timestamptz,
      finished_at timestamptz, attempts_count integer NOT NULL DEFAULT 0 CHECK (attempts_count >= 0), max_attempts integer NOT NULL CHECK (max_attempts >= 1),
      timeout_interval interval NOT NULL CHECK (timeout_interval > '0 s'), retry_delay_interval interval NOT NULL CHECK (retry_delay_interval > '0 s'),
      current_attempt_id uuid, result_present boolean NOT NULL DEFAULT false, result jsonb, cancel_requested boolean NOT NULL DEFAULT false,
      revision bigint NOT NULL DEFAULT 0 CHECK (revision >= 0), idempotency_key varchar(128), intent_sha256 char(64) NOT NULL,
      CHECK ((status IN ('queued', 'retry_scheduled') AND available_at IS NOT NULL AND current_attempt_id IS NULL AND finished_at IS NULL)
        OR (status = 'running' AND available_at IS NULL AND current_attempt_id IS NOT NULL AND finished_at IS NULL)
        OR (status IN ('succeeded', 'failed', 'cancelled') AND available_at IS NULL AND current_attempt_id IS NULL AND finished_at IS NOT NULL)),
      CHECK ((status = 'succeeded' AND result_present AND result IS NOT NULL) OR (status <> 'succeeded' AND NOT result_present AND result IS NULL)),
      CHECK (attempts_count <= max_attempts)`,
    more: `CREATE UNIQUE INDEX jobs_idempotency_key_uniq ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;
      CREATE INDEX jobs_ready_by_queue_idx ON jobs (queue, available_at, created_at) WHERE status IN ('queued', 'retry_scheduled')`,
    add: {
      id: 'gen_random_uuid()',
      task_name: "'shop.send'",
      task_version: '1',
      queue: ':queue',
      payload: JSONB,
      status: "'queued'",
      scheduled_at: 'now()',
      available_at: 'now()',
      max_attempts: '3',
      timeout_interval: "interval '5 min'",
      retry_delay_interval: "interval '5 s'",
      intent_sha256: SHA,
    },
    delay: { scheduled_at: LATER, available_at: LATER },
    ready: "status IN ('queued', 'retry_scheduled') AND available_at <= now() AND attempts_count < max_attempts",
    claim: `SELECT id, status, attempts_count FROM jobs WHERE queue = {{'mail'}} AND status IN ('queued', 'retry_scheduled') AND available_at <= clock_timestamp()
      AND attempts_count < max_attempts AND ({{false}}::boolean OR (task_name, task_version) IN (SELECT accepted.name, accepted.version
        FROM unnest({{ARRAY['shop.send']}}::text[], {{ARRAY[1]}}::integer[]) AS accepted(name, version)))
      ORDER BY available_at, created_at, id FOR UPDATE SKIP LOCKED LIMIT 1`,
    inTransaction: true,
    start: `status = 'running', attempts_count = attempts_count + 1, available_at = NULL, current_attempt_id = gen_random_uuid(),
      first_started_at = coalesce(first_started_at, now()), revision = revision + 2`,
    done: `status = 'succeeded', finished_at = now(), result_present = true, result = '{"sent": true}', ${ENGINE_RELEASE}`,
    retry: `status = 'retry_scheduled', available_at = now() + retry_delay_interval, ${ENGINE_RELEASE}`,
    fail: `status = 'failed', finished_at = now(), ${ENGINE_RELEASE}`,
    cancel: "status = 'cancelled', available_at = NULL, finished_at = now(), revision = revision + 1",
  },

  // AymanKastali/outboxexpress, an application: publishes inside the claim's transaction; passing errors are retried without end, and a lasting one fails at once.
  outboxexpress: {
    table: 'outbox',
    columns: `id bigserial PRIMARY KEY, event_id uuid NOT NULL UNIQUE, aggregate_type text NOT NULL, aggregate_id text NOT NULL, event_type text NOT NULL,
      schema_version integer NOT NULL DEFAULT 1, payload jsonb NOT NULL, headers jsonb NOT NULL DEFAULT '{}', occurred_at timestamptz NOT NULL DEFAULT now(),
      status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'published', 'failed')), attempts integer NOT NULL DEFAULT 0,
      available_at timestamptz NOT NULL DEFAULT now(), last_error text, published_at timestamptz`,
    more: `CREATE INDEX outbox_pending_idx ON outbox (available_at, id) WHERE status = 'pending'; CREATE INDEX outbox_failed_idx ON outbox (id) WHERE status = 'failed';
      CREATE INDEX outbox_purge_idx ON outbox (published_at, id) WHERE status = 'published'`,
    add: {
      event_id: 'gen_random_uuid()',
      aggregate_type: "'User'",
      aggregate_id: 'md5(:n::text)::uuid::text',
      event_type: ':queue',
      payload: JSONB,
    },
    ready: "status = 'pending' AND available_at <= now()",
    claim: `SELECT id, event_id, aggregate_type, aggregate_id, event_type, schema_version, payload, headers, occurred_at, attempts FROM outbox
      WHERE status = 'pending' AND available_at <= now() ORDER BY id LIMIT {{100}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: "status = 'published', published_at = now(), last_error = NULL",
    retry:
      "attempts = attempts + 1, available_at = now() + least(300, 2 ^ attempts) * interval '1 s', last_error = 'timed out'",
    fail: "status = 'failed', last_error = 'message too large'",
    runs: 1,
  },

  // andycancado/pg-task-queue, a library: reads pending rows at start-up and then goes by notifications; a failure writes neither a time nor error_message.
  andycancado_tasks: {
    table: 'tasks',
    before: "CREATE TYPE task_status AS ENUM ('pending', 'processing', 'completed', 'failed')",
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name varchar(255) NOT NULL, payload jsonb, status task_status DEFAULT 'pending',
      created_at timestamptz DEFAULT CURRENT_TIMESTAMP, updated_at timestamptz DEFAULT CURRENT_TIMESTAMP, started_at timestamptz, completed_at timestamptz, error_message text`,
    more: `CREATE INDEX idx_tasks_status ON tasks (status);
      CREATE FUNCTION notify_task_changes() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('task_changes',
        json_build_object('operation', TG_OP, 'id', NEW.id, 'name', NEW.name, 'status', NEW.status, 'created_at', NEW.created_at)::text); RETURN NEW; END $$;
      CREATE TRIGGER task_changes_trigger AFTER INSERT OR UPDATE ON tasks FOR EACH ROW EXECUTE FUNCTION notify_task_changes()`,
    add: { name: ':queue', payload: JSONB },
    ready: "status = 'pending'",
    claim: `SELECT id, name, payload, created_at, status::text as "status!" FROM tasks WHERE status = 'pending'::task_status`,
    start: "status = 'processing', started_at = now(), updated_at = now()",
    done: "status = 'completed', completed_at = now(), updated_at = now()",
    fail: "status = 'failed', updated_at = now()",
    runs: 1,
  },
};
