export const THIRD = {
  // Two due times: scheduled_for for pending rows, next_retry_at for retry_pending ones. Cancelling writes an ordinary failed row, so it is left out.
  eclaire: {
    table: 'queue_jobs',
    columns: `id text PRIMARY KEY, queue text NOT NULL, key text, data jsonb NOT NULL, status text NOT NULL DEFAULT 'pending', priority integer NOT NULL DEFAULT 0,
      scheduled_for timestamptz, attempts integer NOT NULL DEFAULT 0, max_attempts integer NOT NULL DEFAULT 3, next_retry_at timestamptz, backoff_ms integer,
      backoff_type text, locked_by text, locked_at timestamptz, expires_at timestamptz, lock_token text, error_message text, error_details jsonb,
      created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(), completed_at timestamptz, stages jsonb, current_stage text,
      overall_progress integer DEFAULT 0, metadata jsonb`,
    more: `CREATE UNIQUE INDEX queue_jobs_queue_key_idx ON queue_jobs (queue, key);
      CREATE INDEX queue_jobs_queue_status_idx ON queue_jobs (queue, status);
      CREATE INDEX queue_jobs_status_scheduled_idx ON queue_jobs (status, scheduled_for);
      CREATE INDEX queue_jobs_status_retry_idx ON queue_jobs (status, next_retry_at);
      CREATE INDEX queue_jobs_status_expires_idx ON queue_jobs (status, expires_at)`,
    add: {
      id: "'qj_' || left(md5('j' || :n), 16)",
      queue: ':queue',
      data: "jsonb_build_object('assetId', :n)",
      backoff_ms: '30000',
      backoff_type: "'exponential'",
    },
    delay: { scheduled_for: "now() + :delay * interval '1 s'" },
    ready: `(status = 'pending' AND (scheduled_for IS NULL OR scheduled_for <= now())) OR (status = 'retry_pending' AND (next_retry_at IS NULL OR next_retry_at <= now()))
      OR (status = 'processing' AND expires_at < now() AND attempts < max_attempts)`,
    claim: `UPDATE "queue_jobs" SET status = 'processing', locked_by = {{'worker-1'}}, locked_at = {{now()}}::timestamptz, expires_at = {{now() + interval '5 min'}}::timestamptz,
      lock_token = {{'qj_1'}}, attempts = attempts + 1, updated_at = {{now()}}::timestamptz WHERE id = (SELECT id FROM "queue_jobs" WHERE queue = {{'mail'}} AND (
      (status = 'pending' AND (scheduled_for IS NULL OR scheduled_for <= {{now()}}::timestamptz))
      OR (status = 'retry_pending' AND (next_retry_at IS NULL OR next_retry_at <= {{now()}}::timestamptz))
      OR (status = 'processing' AND expires_at < {{now()}}::timestamptz AND attempts < max_attempts))
      ORDER BY CASE WHEN status = 'processing' THEN 0 ELSE 1 END, priority DESC, created_at ASC LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *`,
    start: `status = 'processing', locked_by = 'worker-1', locked_at = now(), expires_at = now() + interval '5 min', lock_token = 'qj_' || left(md5(id || attempts), 16),
      attempts = attempts + 1, updated_at = now()`,
    done: "status = 'completed', completed_at = now(), locked_by = NULL, locked_at = NULL, expires_at = NULL, lock_token = NULL, updated_at = now()",
    retry: `status = 'retry_pending', next_retry_at = now() + backoff_ms * power(2, attempts - 1) * interval '1 ms', error_message = 'fetch failed',
      error_details = jsonb_build_object('name', 'TypeError'), locked_by = NULL, locked_at = NULL, expires_at = NULL, lock_token = NULL, updated_at = now()`,
    fail: `status = 'failed', error_message = 'fetch failed', error_details = jsonb_build_object('name', 'TypeError'), completed_at = now(),
      locked_by = NULL, locked_at = NULL, expires_at = NULL, lock_token = NULL, updated_at = now()`,
    runs: 3,
  },

  // No retries. The error is merged into the task's data.
  fcoury_postgres_queue: {
    table: 'task_queue',
    columns: `id serial PRIMARY KEY, name varchar NOT NULL, task_data jsonb NOT NULL, status varchar NOT NULL DEFAULT 'queued', run_at timestamptz NOT NULL,
      interval bigint, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()`,
    add: { name: ':queue', task_data: "jsonb_build_object('n', :n)", run_at: 'now()' },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'queued' AND run_at <= now()",
    claim:
      "SELECT id, name, task_data, status, run_at, interval FROM task_queue WHERE status = 'queued' AND run_at <= NOW() ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED",
    inTransaction: true,
    start: "status = 'processing', updated_at = now()",
    done: "status = 'completed', updated_at = now()",
    fail: "status = 'failed', updated_at = now(), task_data = task_data || jsonb_build_object('error', 'connection refused')",
    runs: 1,
  },

  // A running task is 'hidden'. One time column only.
  nerdwallet: {
    table: 'tasks',
    columns: 'id serial PRIMARY KEY, task_type varchar(40), exec_time timestamp, state varchar(10)',
    more: 'CREATE INDEX task_idx_exec_time_state ON tasks (exec_time, task_type)',
    add: { task_type: ':queue', exec_time: 'now()', state: "'queue'" },
    delay: { exec_time: "now() + :delay * interval '1 s'" },
    ready: "state = 'queue' AND exec_time < now()",
    claim: `SELECT "task"."id", "task"."exec_time", "task"."task_type", "task"."state" FROM "tasks" AS "task" WHERE (state='queue' AND exec_time < CURRENT_TIMESTAMP)`,
    start: "state = 'hidden'",
    done: "state = 'success'",
    fail: "state = 'failure'",
    runs: 1,
  },

  // From its pull request 42. The claim orders by scheduled_at but does not wait for it. A retry is a fresh row; dead jobs go to another table.
  slugcmplr: {
    table: 'queued_jobs',
    columns: `id uuid NOT NULL, queue_name varchar(255) NOT NULL, queued_at timestamp NOT NULL, scheduled_at timestamp NOT NULL, data bytea NOT NULL,
      attempt int NOT NULL, PRIMARY KEY (id)`,
    add: {
      id: 'gen_random_uuid()',
      queue_name: ':queue',
      queued_at: 'now()',
      scheduled_at: 'now()',
      data: "convert_to(json_build_object('build', :n)::text, 'UTF8')",
      attempt: '0',
    },
    ready: 'true',
    claim: `DELETE FROM queued_jobs USING (SELECT id, queue_name, queued_at, scheduled_at, data, attempt FROM queued_jobs WHERE queued_jobs.queue_name = {{'mail'}}
      ORDER BY scheduled_at ASC LIMIT 1 FOR UPDATE SKIP LOCKED) jobs WHERE jobs.id = queued_jobs.id
      RETURNING queued_jobs.id, queued_jobs.queue_name, queued_jobs.queued_at, queued_jobs.scheduled_at, queued_jobs.data, queued_jobs.attempt`,
    inTransaction: true,
    done: 'DELETE',
    retry: 'queued_at = now(), scheduled_at = now(), attempt = attempt + 1',
    fail: 'DELETE',
    runs: 3,
  },

  // Jobs run inside the claim's transaction, and a failure rolls back. The claim has no filter, so it would take a COMPLETE row too;
  // ready follows the library's own query for remaining jobs.
  joque: {
    table: 'jobs',
    columns: `id bigserial PRIMARY KEY, state varchar(255) NOT NULL DEFAULT 'AVAILABLE', params jsonb NOT NULL DEFAULT '{}',
      queued_at timestamp NOT NULL DEFAULT now(), inserted_at timestamp NOT NULL, updated_at timestamp NOT NULL`,
    more: `CREATE INDEX jobs_queued_at_index ON jobs (queued_at);
      COMMENT ON COLUMN jobs.state IS 'State of the job'; COMMENT ON COLUMN jobs.params IS 'Serialized job parameters';
      COMMENT ON COLUMN jobs.queued_at IS 'Queued datetime(UTC)'`,
    add: { params: "jsonb_build_object('kind', :queue, 'n', :n)", inserted_at: 'now()', updated_at: 'now()' },
    ready: "state = 'AVAILABLE'",
    claim:
      'SELECT j0."id", j0."params", j0."state", j0."queued_at", j0."inserted_at", j0."updated_at" FROM "jobs" AS j0 FOR UPDATE SKIP LOCKED',
    inTransaction: true,
    done: "state = 'COMPLETE'",
  },

  // One-time tasks. Success and the last failure both remove the row.
  r2dbc_scheduler: {
    table: 'scheduled_job',
    columns: `task_name varchar(100), task_instance varchar(100), task_data jsonb, execution_time timestamptz, picked bool, picked_by varchar(50),
      last_success timestamptz, last_failure timestamptz, consecutive_failures int, last_heartbeat timestamptz, version bigint, PRIMARY KEY (task_name, task_instance)`,
    add: {
      task_name: ':queue',
      task_instance: "'order-' || :n",
      task_data: "jsonb_build_object('n', :n)",
      execution_time: 'now()',
      picked: 'false',
      version: '1',
    },
    delay: { execution_time: "now() + :delay * interval '1 s'" },
    ready: 'picked = false AND execution_time <= now()',
    claim: `UPDATE scheduled_job ut SET picked = true, picked_by = {{'app-1'}}, last_heartbeat = {{now()}}, version = version + 1
      WHERE (ut.task_name, ut.task_instance) IN (SELECT st.task_name, st.task_instance FROM scheduled_job st WHERE picked = false and execution_time <= {{now()}}
      AND task_name <> all ({{ARRAY['unknown']}}) ORDER BY execution_time FOR UPDATE SKIP LOCKED LIMIT {{10}}) RETURNING ut.*`,
    start: "picked = true, picked_by = 'app-1', last_heartbeat = now(), version = version + 1",
    done: 'DELETE',
    retry: `picked = false, picked_by = NULL, last_heartbeat = NULL, last_failure = now(), consecutive_failures = coalesce(consecutive_failures, 0) + 1,
      execution_time = now() + interval '5 min', version = version + 1`,
    fail: 'DELETE',
    runs: 5,
  },

  // The table has no failed state.
  jobman: {
    table: 'jobman',
    before: "CREATE TYPE jobman_status AS ENUM ('PENDING', 'RUNNING', 'FINISHED')",
    columns: `id serial PRIMARY KEY, job_type varchar(255) NOT NULL, data jsonb, opts jsonb, due_on timestamp NOT NULL, completed_on timestamp,
      job_status jobman_status DEFAULT 'PENDING', created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP`,
    add: { job_type: ':queue', data: "jsonb_build_object('n', :n)", due_on: 'now()' },
    delay: { due_on: "now() + :delay * interval '1 s'" },
    ready: "job_status = 'PENDING' AND due_on <= now()",
    claim: `WITH due_jobs AS (SELECT id, job_type, due_on, data FROM jobman WHERE due_on <= now() AND job_status = 'PENDING' FOR UPDATE SKIP LOCKED)
      UPDATE jobman SET job_status='RUNNING' WHERE id IN (SELECT id FROM due_jobs) RETURNING id, job_type, due_on, data, opts`,
    start: "job_status = 'RUNNING'",
    done: "job_status = 'FINISHED', completed_on = now()",
  },

  // expires_at is when a done row may be pruned. Dead jobs move to another table. worker_id stays after a run.
  soniq: {
    table: 'soniq_jobs',
    before: "CREATE TABLE soniq_workers (id uuid PRIMARY KEY); INSERT INTO soniq_workers VALUES (md5('worker')::uuid)",
    columns: `id uuid PRIMARY KEY, job_name text NOT NULL, args jsonb NOT NULL, args_hash text,
      status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'processing', 'done', 'cancelled')), attempts int DEFAULT 0, max_attempts int DEFAULT 3,
      queue text DEFAULT 'default', priority int DEFAULT 100, unique_job boolean DEFAULT false, dedup_key text, scheduled_at timestamptz, expires_at timestamptz,
      last_error text, result jsonb, producer_id text, created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now(),
      worker_id uuid REFERENCES soniq_workers ON DELETE SET NULL`,
    more: `CREATE INDEX idx_soniq_jobs_status_priority ON soniq_jobs (status, priority) WHERE status = 'queued';
      CREATE INDEX idx_soniq_jobs_queue_status ON soniq_jobs (queue, status);
      CREATE INDEX idx_soniq_jobs_queue_status_priority ON soniq_jobs (queue, status, priority, scheduled_at) WHERE status = 'queued';
      CREATE INDEX idx_soniq_jobs_scheduled_at ON soniq_jobs (scheduled_at) WHERE scheduled_at IS NOT NULL;
      CREATE INDEX idx_soniq_jobs_expires_at ON soniq_jobs (expires_at) WHERE expires_at IS NOT NULL;
      CREATE UNIQUE INDEX idx_soniq_jobs_unique_queued ON soniq_jobs (job_name, args_hash) WHERE status = 'queued' AND unique_job = true;
      CREATE INDEX idx_soniq_jobs_args_hash ON soniq_jobs (args_hash) WHERE unique_job = true;
      CREATE UNIQUE INDEX idx_soniq_jobs_dedup_key ON soniq_jobs (dedup_key) WHERE status = 'queued' AND dedup_key IS NOT NULL;
      CREATE INDEX idx_soniq_jobs_worker_id ON soniq_jobs (worker_id) WHERE worker_id IS NOT NULL`,
    add: {
      id: 'gen_random_uuid()',
      job_name: "'app.jobs.' || :queue",
      args: "jsonb_build_object('n', :n)",
      queue: ':queue',
      producer_id: "'web-1'",
    },
    delay: { scheduled_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'queued' AND (scheduled_at IS NULL OR scheduled_at <= now())",
    claim: `SELECT * FROM soniq_jobs WHERE status = 'queued' AND queue = {{'mail'}} AND (scheduled_at IS NULL OR scheduled_at <= NOW())
      ORDER BY priority ASC, scheduled_at ASC NULLS FIRST, created_at ASC FOR UPDATE SKIP LOCKED LIMIT 1`,
    inTransaction: true,
    start: "status = 'processing', attempts = attempts + 1, worker_id = md5('worker')::uuid, updated_at = now()",
    done: "status = 'done', expires_at = now() + interval '3600 s', updated_at = now()",
    retry: "status = 'queued', last_error = 'TimeoutError', scheduled_at = now() + interval '60 s', updated_at = now()",
    fail: 'DELETE',
    cancel: "status = 'cancelled', updated_at = now()",
    runs: 3,
  },

  // The status is a number inside the JSON text of data (1 available, 2 in progress, 3 successful, 4 failed), and in a ledger table.
  dealbot: {
    unknown: ['done', 'failed', 'ready', 'running'],
    table: 'tasks',
    columns: `uuid varchar(36) NOT NULL, worked_by text, data text NOT NULL CHECK (data != ''), created timestamp NOT NULL, cid varchar(255), tag text,
      parent varchar(36), PRIMARY KEY (uuid)`,
    more: 'CREATE INDEX ix_tasks_cid ON tasks (cid)',
    add: {
      uuid: "md5('t' || :n)::uuid::text",
      created: 'now()',
      cid: "'baguqeera' || md5('c' || :n)",
      tag: ':queue',
      data: "jsonb_build_object('UUID', md5('t' || :n)::uuid, 'Status', 1, 'Stage', '', 'RunCount', 0, 'RetrievalTask', jsonb_build_object('Miner', 'f0' || (1000 + :n)))::text",
    },
    ready: 'worked_by IS NULL',
    claim:
      "SELECT uuid, data FROM tasks WHERE worked_by IS NULL AND (tag is NULL OR tag = ANY({{ARRAY['mail']}})) ORDER BY created LIMIT 1",
    inTransaction: true,
    start: `worked_by = 'dealbot-1', cid = 'baguqeera' || md5(cid),
      data = (data::jsonb || jsonb_build_object('Status', 2, 'WorkedBy', 'dealbot-1', 'StartedAt', (extract(epoch FROM now()) * 1e9)::bigint))::text`,
    done: "cid = 'baguqeera' || md5(cid), data = (data::jsonb || jsonb_build_object('Status', 3, 'RunCount', 1))::text",
    fail: "cid = 'baguqeera' || md5(cid), data = (data::jsonb || jsonb_build_object('Status', 4, 'RunCount', 1, 'ErrorMessage', 'miner offline'))::text",
    runs: 1,
  },

  // Not malthe/pq. No retries; a failed task has completed_at too.
  ricwo_pq: {
    table: 'pq_tasks',
    before: "CREATE TYPE task_status AS ENUM ('PENDING', 'RUNNING', 'COMPLETED', 'FAILED')",
    columns: `id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, client_id varchar(255), name varchar(255) NOT NULL, payload jsonb NOT NULL, priority smallint NOT NULL,
      status task_status NOT NULL, run_at timestamptz NOT NULL, created_at timestamptz NOT NULL DEFAULT now(), started_at timestamptz, completed_at timestamptz,
      error text, failure_kind varchar(16), attempts integer NOT NULL, max_runtime_seconds float, requeue jsonb, worker_id bigint, claimed_max_runtime_seconds float,
      CONSTRAINT ck_pq_tasks_running_has_started_at CHECK (status <> 'RUNNING' OR started_at IS NOT NULL),
      CONSTRAINT ck_pq_tasks_requeue_only_while_running CHECK (requeue IS NULL OR status = 'RUNNING'),
      CONSTRAINT ck_pq_tasks_finished_has_completed_at CHECK (status NOT IN ('COMPLETED', 'FAILED') OR completed_at IS NOT NULL)`,
    more: `CREATE UNIQUE INDEX ix_pq_tasks_client_id ON pq_tasks (client_id);
      CREATE INDEX ix_pq_tasks_pending ON pq_tasks (priority DESC, run_at) WHERE status = 'PENDING';
      CREATE INDEX ix_pq_tasks_status_completed_at ON pq_tasks (status, completed_at) WHERE status <> 'PENDING'`,
    add: {
      name: "'app.tasks.' || :queue",
      payload: "jsonb_build_object('args', jsonb_build_array(:n), 'kwargs', '{}'::jsonb)",
      priority: '50',
      status: "'PENDING'",
      run_at: 'now()',
      attempts: '0',
    },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'PENDING' AND run_at <= now()",
    claim: `UPDATE pq_tasks SET status='RUNNING', started_at=now(), failure_kind=NULL, attempts=(pq_tasks.attempts + 1), worker_id=1,
      claimed_max_runtime_seconds=coalesce(pq_tasks.max_runtime_seconds, 1800) WHERE pq_tasks.id = (SELECT pq_tasks.id FROM pq_tasks
      WHERE pq_tasks.status = 'PENDING' AND pq_tasks.run_at <= now() ORDER BY pq_tasks.priority DESC, pq_tasks.run_at LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING pq_tasks.id, pq_tasks.client_id, pq_tasks.name, pq_tasks.payload, pq_tasks.priority, pq_tasks.status, pq_tasks.run_at, pq_tasks.created_at,
      pq_tasks.started_at, pq_tasks.completed_at, pq_tasks.error, pq_tasks.failure_kind, pq_tasks.attempts, pq_tasks.max_runtime_seconds, pq_tasks.requeue,
      pq_tasks.worker_id, pq_tasks.claimed_max_runtime_seconds`,
    inTransaction: true,
    start:
      "status = 'RUNNING', started_at = now(), attempts = attempts + 1, failure_kind = NULL, worker_id = 1, claimed_max_runtime_seconds = coalesce(max_runtime_seconds, 1800)",
    done: "status = 'COMPLETED', completed_at = now(), worker_id = NULL, claimed_max_runtime_seconds = NULL",
    fail: "status = 'FAILED', completed_at = now(), error = 'ConnectionError: refused', failure_kind = 'error', worker_id = NULL, claimed_max_runtime_seconds = NULL",
    runs: 1,
  },

  // The audit log is also the job queue. A retry is due ten minutes after lastFailure; five failures end it.
  odk_central: {
    table: 'audits',
    before: `CREATE TABLE actors (id serial PRIMARY KEY); INSERT INTO actors SELECT generate_series(1, 5);
      CREATE TABLE actees (id varchar(36) PRIMARY KEY); INSERT INTO actees SELECT md5('f' || g)::uuid::text FROM generate_series(0, 3) g`,
    columns: `"actorId" integer REFERENCES actors, action text NOT NULL, "acteeId" varchar(36) REFERENCES actees, details jsonb, "loggedAt" timestamptz(3),
      claimed timestamptz(3), processed timestamptz(3), "lastFailure" timestamptz(3), failures integer DEFAULT 0, id serial PRIMARY KEY, notes text`,
    more: `CREATE INDEX audits_actorid_loggedat_index ON audits ("actorId", "loggedAt");
      CREATE INDEX audits_actorid_action_loggedat_index ON audits ("actorId", action, "loggedAt");
      CREATE INDEX audits_action_acteeid_loggedat_index ON audits (action, "acteeId", "loggedAt");
      CREATE INDEX audits_acteeid_loggedat_index ON audits ("acteeId", "loggedAt");
      CREATE INDEX audits_claimed_processed_index ON audits (claimed, processed);
      CREATE INDEX audits_details_submission_index ON audits USING hash (((details -> 'submissionId')::integer));
      CREATE INDEX audits_details_entity_index ON audits USING hash (((details ->> 'entityId')::integer));
      CREATE INDEX audits_details_entity_def_index ON audits USING hash (((details ->> 'entityDefId')::integer));
      CREATE INDEX audits_details_entity_source_index ON audits USING hash (((details ->> 'sourceId')::integer));
      CREATE INDEX audits_details_entity_uuid_index ON audits USING hash ((details -> 'entity' ->> 'uuid'));
      CREATE INDEX audits_details_entity_uuid ON audits USING hash ((details -> 'entity' ->> 'uuid'))
        WHERE action IN ('entity.create', 'entity.update', 'entity.update.version', 'entity.update.resolve', 'entity.delete', 'entity.restore');
      CREATE INDEX audits_details_entityuuids ON audits USING gin ((details -> 'entityUuids') jsonb_path_ops) WHERE action = 'entity.purge'`,
    add: {
      actorId: '1 + :n % 5',
      action: ':queue',
      acteeId: "md5('f' || (:n % 4))::uuid::text",
      details: "jsonb_build_object('submissionId', :n)",
      loggedAt: 'now()',
      failures: '0',
    },
    ready: `processed IS NULL AND failures < 5 AND (claimed IS NULL OR claimed < now() - interval '2 hours') AND ("lastFailure" IS NULL OR "lastFailure" < now() - interval '10 minutes')`,
    claim: `with q as (select id from audits where processed is null and failures < 5 and (claimed is null or claimed < (now() - interval '2 hours'))
      and ("lastFailure" is null or "lastFailure" < (now() - interval '10 minutes')) order by "loggedAt" asc limit 1 for update skip locked)
      update audits set claimed=clock_timestamp() from q where audits.id=q.id returning *`,
    start: 'claimed = now()',
    done: 'processed = now()',
    retry: 'claimed = NULL, failures = failures + 1, "lastFailure" = now()',
    fail: 'claimed = NULL, failures = failures + 1, "lastFailure" = now()',
    runs: 5,
  },

  // ERROR means "will be retried". Two collectors claim: this one takes retries and delayed rows, another TO_AUTORUN.
  utask: {
    table: 'resolution',
    before: 'CREATE TABLE task (id bigserial PRIMARY KEY); INSERT INTO task SELECT generate_series(0, 500)',
    columns: `id bigserial PRIMARY KEY, public_id uuid UNIQUE NOT NULL, id_task bigint UNIQUE NOT NULL REFERENCES task ON DELETE CASCADE, resolver_username text,
      state text NOT NULL, instance_id bigint, created timestamptz NOT NULL DEFAULT now(), last_start timestamptz, last_stop timestamptz, next_retry timestamptz,
      run_count integer NOT NULL, run_max integer NOT NULL, crypt_key bytea NOT NULL, encrypted_resolver_input bytea, encrypted_steps bytea NOT NULL,
      steps_compression_alg text NOT NULL DEFAULT '', base_configurations jsonb NOT NULL`,
    more: `CREATE INDEX ON resolution (resolver_username); CREATE INDEX ON resolution (state); CREATE INDEX ON resolution (instance_id); CREATE INDEX ON resolution (next_retry)`,
    add: {
      public_id: 'gen_random_uuid()',
      id_task: ':n',
      resolver_username: "'user' || (:n % 4)",
      state: "'TO_AUTORUN'",
      run_count: '0',
      run_max: '3',
      crypt_key: "''",
      encrypted_resolver_input: "decode(md5('i' || :n), 'hex')",
      encrypted_steps: "decode(md5('s' || :n), 'hex')",
      base_configurations: "'{}'",
    },
    delay: { state: "'TO_AUTORUN_DELAYED'", next_retry: "now() + :delay * interval '1 s'" },
    ready: "state = 'TO_AUTORUN' OR (state IN ('ERROR', 'TO_AUTORUN_DELAYED') AND next_retry < now())",
    claim: `UPDATE "resolution" SET instance_id = {{1}}, state = {{'RETRY'}} WHERE id IN (SELECT id FROM "resolution" WHERE ((instance_id = {{1}} AND state = {{'RETRY'}})
      OR ((state = {{'ERROR'}} OR state = {{'TO_AUTORUN_DELAYED'}}) AND next_retry < NOW()) OR (state = {{'WAITING'}} AND next_retry > last_start AND next_retry < NOW()))
      LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id, public_id`,
    start: "state = 'RUNNING', instance_id = 1, last_start = now(), run_count = run_count + 1",
    done: "state = 'DONE', last_stop = now()",
    retry: "state = 'ERROR', last_stop = now(), next_retry = now() + run_count * interval '1 min'",
    fail: "state = 'BLOCKED_MAXRETRIES', last_stop = now()",
    cancel: "state = 'CANCELLED'",
    runs: 3,
  },

  // Tasks run from an in-memory channel; the table holds them until they end, and is read back at start-up.
  swiftwave: {
    table: 'enqueued_tasks',
    columns: 'id bigserial NOT NULL, queue_name text, body text, hash text, PRIMARY KEY (id)',
    add: {
      queue_name: ':queue',
      body: "json_build_object('app_id', :n)::text",
      hash: "encode(sha256(convert_to(json_build_object('app_id', :n)::text, 'UTF8')), 'hex')",
    },
    ready: 'true',
    claim: `SELECT * FROM "enqueued_tasks" WHERE queue_name = {{'mail'}}`,
    done: 'DELETE',
  },

  // The status is a domain. No end time and no error text; started_at and worker_id stay after a run.
  koyo: {
    table: 'koyo_jobs',
    before: "CREATE DOMAIN koyo_job_status AS text CHECK (VALUE IN ('ready', 'running', 'done', 'failed'))",
    columns: `id bigserial PRIMARY KEY, queue text NOT NULL, job text NOT NULL, arguments bytea NOT NULL, status koyo_job_status NOT NULL DEFAULT 'ready',
      priority integer NOT NULL DEFAULT 0, attempts integer NOT NULL DEFAULT 0, created_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP,
      scheduled_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP, started_at timestamptz, worker_id bigint`,
    more: `ALTER TABLE koyo_jobs SET (fillfactor = 70);
      CREATE INDEX koyo_jobs_dequeue_idx ON koyo_jobs (queue, status, priority, scheduled_at) WHERE status = 'ready'`,
    add: {
      queue: ':queue',
      job: "'run-' || :queue",
      arguments: "convert_to('(' || :n || ')', 'UTF8')",
      priority: '50',
      scheduled_at: 'now()',
    },
    delay: { scheduled_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'ready' AND scheduled_at <= now()",
    claim: `UPDATE koyo_jobs SET status = 'running', attempts = job.attempts + 1, started_at = CURRENT_TIMESTAMP, worker_id = {{1}}
      FROM (SELECT * FROM koyo_jobs WHERE queue = {{'mail'}} AND status = 'ready' AND scheduled_at <= CURRENT_TIMESTAMP ORDER BY priority ASC LIMIT {{4}} FOR UPDATE SKIP LOCKED) job
      WHERE koyo_jobs.id = job.id RETURNING koyo_jobs.id, koyo_jobs.queue, koyo_jobs.job, koyo_jobs.arguments, koyo_jobs.attempts`,
    start: "status = 'running', attempts = attempts + 1, started_at = now(), worker_id = 1",
    done: "status = 'done'",
    retry: "status = 'ready', scheduled_at = now() + interval '60 s'",
    fail: "status = 'failed'",
    runs: 3,
  },

  // From its pull request 1795. Dead messages move to another table.
  insforge: {
    table: 'outbox',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), channel text NOT NULL CHECK (channel IN ('email', 'sms', 'push')),
      status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'claimed', 'sent', 'failed', 'dead')), payload jsonb NOT NULL, idempotency_key text,
      claimed_by text, claimed_at timestamptz, lease_expires_at timestamptz, claim_token uuid DEFAULT NULL, retry_count int NOT NULL DEFAULT 0,
      max_retries int NOT NULL DEFAULT 5, next_attempt_at timestamptz DEFAULT now(), provider_message_id text, error_message text,
      created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()`,
    more: `CREATE UNIQUE INDEX idx_messaging_outbox_idempotency ON outbox (idempotency_key) WHERE idempotency_key IS NOT NULL;
      CREATE INDEX idx_messaging_outbox_fetch ON outbox (next_attempt_at, created_at) WHERE status = 'pending';
      CREATE INDEX idx_messaging_outbox_lease_expires ON outbox (lease_expires_at) WHERE status = 'claimed';
      CREATE FUNCTION notify_new_job() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN PERFORM pg_notify('messaging_new_job', NEW.id::text); RETURN NEW; END $f$;
      CREATE TRIGGER trg_messaging_notify_new_job AFTER INSERT ON outbox FOR EACH ROW WHEN (NEW.status = 'pending') EXECUTE FUNCTION notify_new_job()`,
    add: {
      channel: "'email'",
      payload: "jsonb_build_object('channel', 'email', 'to', 'user' || :n || '@example.org', 'subject', :queue)",
    },
    ready: "status = 'pending' AND next_attempt_at <= now()",
    claim: `UPDATE outbox SET status = 'claimed', claimed_by = {{'worker-1'}}, claimed_at = NOW(), lease_expires_at = NOW() + ({{'60'}} || ' seconds')::INTERVAL,
      claim_token = gen_random_uuid(), updated_at = NOW() WHERE id = (SELECT id FROM outbox WHERE status = 'pending' AND next_attempt_at <= NOW()
      ORDER BY next_attempt_at ASC, created_at ASC LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *`,
    start:
      "status = 'claimed', claimed_by = 'worker-1', claimed_at = now(), lease_expires_at = now() + interval '60 s', claim_token = gen_random_uuid(), updated_at = now()",
    done: "status = 'sent', provider_message_id = md5(id::text), claimed_by = NULL, claimed_at = NULL, lease_expires_at = NULL, claim_token = NULL, updated_at = now()",
    retry: `status = 'pending', retry_count = retry_count + 1, claimed_by = NULL, claimed_at = NULL, lease_expires_at = NULL, claim_token = NULL,
      error_message = 'mail server did not answer', next_attempt_at = now() + 5 * power(2, retry_count) * interval '1 s', updated_at = now()`,
    fail: 'DELETE',
    runs: 5,
  },

  // A vectorizer's queue: the source table's key and three more columns. The claim deletes inside the job's transaction; a retry inserts the key anew.
  pgai: {
    table: '_vectorizer_q_1',
    before: 'CREATE TABLE blog (id integer PRIMARY KEY, contents text)',
    columns:
      'id int4 NOT NULL, queued_at timestamptz NOT NULL DEFAULT now(), loading_retries int4 NOT NULL DEFAULT 0, loading_retry_after timestamptz',
    more: 'CREATE INDEX ON _vectorizer_q_1 (id)',
    add: { id: ':n' },
    ready: 'loading_retry_after IS NULL OR loading_retry_after < now()',
    claim: `WITH selected_rows AS (SELECT "id", "loading_retries" FROM "_vectorizer_q_1" WHERE loading_retry_after is null or loading_retry_after < now() LIMIT {{50}} FOR UPDATE SKIP LOCKED),
      locked_items AS (SELECT "id", "loading_retries", pg_try_advisory_xact_lock({{16500}}::int, hashtext(concat_ws('|', 'id', "id"))::int) AS locked
        FROM (SELECT DISTINCT "id", "loading_retries" FROM selected_rows ORDER BY "id") as ids),
      deleted_rows AS (DELETE FROM "_vectorizer_q_1" AS w USING locked_items AS l WHERE l.locked = true AND w."id" = l."id")
      SELECT s.*, "loading_retries" FROM locked_items l LEFT JOIN LATERAL (SELECT * FROM "blog" s WHERE l."id" = s."id" LIMIT 1) AS s ON true WHERE l.locked = true ORDER BY "id"`,
    inTransaction: true,
    done: 'DELETE',
    retry:
      "queued_at = now(), loading_retries = loading_retries + 1, loading_retry_after = now() + interval '3 min' * (loading_retries + 1)",
    fail: 'DELETE',
    runs: 4,
  },

  // Done and dead rows are both archived in place; a dead one has used up its reads and has no consumer.
  pgqrs: {
    table: 'pgqrs_messages',
    before: `CREATE TABLE pgqrs_queues (id bigserial PRIMARY KEY, queue_name text); INSERT INTO pgqrs_queues (queue_name) VALUES ('mail'), ('reports'), ('sync');
      CREATE TABLE pgqrs_workers (id bigserial PRIMARY KEY); INSERT INTO pgqrs_workers SELECT generate_series(1, 4)`,
    columns: `id bigserial PRIMARY KEY, queue_id bigint NOT NULL, payload jsonb NOT NULL, vt timestamptz DEFAULT now(), enqueued_at timestamptz DEFAULT now(),
      read_ct int DEFAULT 0, dequeued_at timestamptz, producer_worker_id bigint, consumer_worker_id bigint, archived_at timestamptz,
      CONSTRAINT fk_messages_queue_id FOREIGN KEY (queue_id) REFERENCES pgqrs_queues,
      CONSTRAINT fk_messages_producer_worker_id FOREIGN KEY (producer_worker_id) REFERENCES pgqrs_workers,
      CONSTRAINT fk_messages_consumer_worker_id FOREIGN KEY (consumer_worker_id) REFERENCES pgqrs_workers`,
    more: `CREATE INDEX idx_pgqrs_messages_hot_path ON pgqrs_messages (queue_id, vt, enqueued_at, id) WHERE archived_at IS NULL;
      CREATE INDEX idx_pgqrs_messages_consumer_worker_id_active ON pgqrs_messages (consumer_worker_id) WHERE archived_at IS NULL AND consumer_worker_id IS NOT NULL;
      CREATE INDEX idx_pgqrs_messages_archived_at ON pgqrs_messages (queue_id, archived_at) WHERE archived_at IS NOT NULL;
      CREATE INDEX idx_pgqrs_messages_producer_worker_id ON pgqrs_messages (producer_worker_id)`,
    add: { queue_id: '1 + :n % 3', payload: "jsonb_build_object('n', :n)", producer_worker_id: '1' },
    delay: { vt: "now() + :delay * interval '1 s'" },
    ready: '(vt IS NULL OR vt <= now()) AND consumer_worker_id IS NULL AND archived_at IS NULL AND read_ct < 5',
    claim: `UPDATE pgqrs_messages SET vt = {{now()}}::timestamptz + make_interval(secs => {{60}}::double precision), read_ct = read_ct + 1, dequeued_at = COALESCE(dequeued_at, {{now()}}),
      consumer_worker_id = {{2}} WHERE id IN (SELECT id FROM pgqrs_messages WHERE queue_id = {{1}} AND (vt IS NULL OR vt <= {{now()}}) AND consumer_worker_id IS NULL
      AND archived_at IS NULL AND read_ct < {{5}} ORDER BY enqueued_at ASC LIMIT {{1}} FOR UPDATE SKIP LOCKED)
      RETURNING id, queue_id, payload, vt, enqueued_at, read_ct, dequeued_at, producer_worker_id, consumer_worker_id, archived_at`,
    start:
      "vt = now() + interval '60 s', read_ct = read_ct + 1, dequeued_at = coalesce(dequeued_at, now()), consumer_worker_id = 1 + queue_id",
    done: 'archived_at = now()',
    retry: "vt = now() + interval '60 s', consumer_worker_id = NULL",
    fail: 'vt = now(), consumer_worker_id = NULL, archived_at = now()',
    runs: 5,
  },

  // A job passes READY, ENQUEUED (claimed), SENDING, SENT and LOGGED, and runs mostly as SENDING. A stopped job is soon LOGGED too, so cancel is left out.
  postman_gov_sg: {
    table: 'job_queue',
    before: `CREATE TYPE enum_job_queue_status AS ENUM ('READY', 'ENQUEUED', 'SENDING', 'SENT', 'STOPPED', 'LOGGED');
      CREATE TABLE credentials (name varchar(255) PRIMARY KEY); INSERT INTO credentials VALUES ('EMAIL_DEFAULT');
      CREATE TABLE campaigns (id serial PRIMARY KEY, type text, cred_name varchar(255)); INSERT INTO campaigns SELECT g, 'EMAIL', 'EMAIL_DEFAULT' FROM generate_series(0, 500) g;
      CREATE TABLE workers (id varchar(255) PRIMARY KEY); INSERT INTO workers SELECT 'sender-' || g FROM generate_series(0, 9) g`,
    columns: `id serial PRIMARY KEY, campaign_id integer REFERENCES campaigns ON UPDATE CASCADE, worker_id varchar(255) REFERENCES workers ON UPDATE CASCADE,
      send_rate integer, status enum_job_queue_status NOT NULL, created_at timestamptz NOT NULL, updated_at timestamptz NOT NULL, visible_at timestamptz NOT NULL DEFAULT now()`,
    more: `COMMENT ON COLUMN job_queue.visible_at IS 'Column Identifier to see if this job is scheduled';
      CREATE FUNCTION is_credential_used(campaign integer) RETURNS integer LANGUAGE sql AS 'SELECT NULL::integer';
      CREATE FUNCTION get_next_job(worker text) RETURNS json LANGUAGE plpgsql AS $f$
      DECLARE job int; campaign int; rate int;
      BEGIN
        UPDATE job_queue SET worker_id = worker, status = 'ENQUEUED', updated_at = clock_timestamp()
        WHERE NOT EXISTS (SELECT 1 FROM job_queue q WHERE q.worker_id = worker LIMIT 1)
          AND id = (SELECT q.id FROM job_queue q, campaigns p, credentials c WHERE q.status = 'READY' AND q.campaign_id = p.id AND p.cred_name = c.name
            AND is_credential_used(p.id) IS NULL AND q.visible_at <= clock_timestamp() ORDER BY id ASC LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING id, campaign_id, send_rate INTO job, campaign, rate;
        RETURN (SELECT json_build_object('job_id', job, 'campaign_id', campaign, 'rate', rate, 'type', type, 'cred_name', cred_name) FROM campaigns WHERE id = campaign);
      END $f$`,
    add: { campaign_id: ':n', send_rate: '35', status: "'READY'", created_at: 'now()', updated_at: 'now()' },
    delay: { visible_at: "now() + :delay * interval '1 s'" },
    ready: "status = 'READY' AND visible_at <= now()",
    claim: "SELECT get_next_job('sender-1')",
    start: "status = 'SENDING', worker_id = 'sender-' || id % 10, updated_at = now()",
    done: "status = 'LOGGED', worker_id = NULL, updated_at = now()",
  },

  // As of commit 63ff4a1. The workers' raw SQL never moves updated_at.
  gnothi: {
    table: 'jobs',
    before: `CREATE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'; CREATE TYPE machinetypes AS ENUM ('gpu', 'server')`,
    columns: `id uuid PRIMARY KEY DEFAULT uuid_generate_v4(), created_at timestamptz DEFAULT timezone('utc', now()), updated_at timestamptz DEFAULT timezone('utc', now()),
      method varchar NOT NULL, state varchar DEFAULT 'new', run_on machinetypes DEFAULT 'gpu', machine_id varchar, data_in jsonb, data_out jsonb`,
    more: `CREATE INDEX ix_jobs_created_at ON jobs (created_at); CREATE INDEX ix_jobs_updated_at ON jobs (updated_at); CREATE INDEX ix_jobs_method ON jobs (method);
      CREATE INDEX ix_jobs_state ON jobs (state); CREATE INDEX ix_jobs_run_on ON jobs (run_on); CREATE INDEX ix_jobs_machine_id ON jobs (machine_id)`,
    add: { method: ':queue', data_in: "jsonb_build_object('args', jsonb_build_array(:n))" },
    ready: "state = 'new'",
    claim: `update jobs set state='working', machine_id='gpu-1' where id = (select id from jobs where state='new' and run_on='gpu'
      order by created_at asc for update skip locked limit 1) returning id, method`,
    inTransaction: true,
    start: "state = 'working', machine_id = 'gpu-1'",
    done: "state = 'done', data_out = '{}'",
    fail: "state = 'error', data_out = jsonb_build_object('error', 'RuntimeError: out of memory')",
    runs: 1,
  },

  // eta is in epoch seconds. No key, no index; popping deletes.
  phive_queue: {
    table: 'queue',
    columns: 'id serial, eta integer NOT NULL, item text NOT NULL',
    more: `CREATE FUNCTION queue_pop(now integer) RETURNS SETOF queue LANGUAGE plpgsql AS $f$
      DECLARE first queue%rowtype;
      BEGIN
        SELECT * INTO first FROM queue WHERE eta <= now ORDER BY eta LIMIT 1 FOR UPDATE;
        IF FOUND THEN DELETE FROM queue WHERE id = first.id; RETURN NEXT first; END IF;
      END $f$`,
    add: { eta: 'floor(extract(epoch FROM now()))', item: "json_build_object('job', :queue, 'n', :n)::text" },
    delay: { eta: 'floor(extract(epoch FROM now())) + :delay' },
    ready: 'eta <= extract(epoch FROM now())',
    claim: 'SELECT item FROM queue_pop(1799064000)',
    done: 'DELETE',
  },

  // One poller under an outside lock; a failed event is tried again at the next poll.
  lumenpulse: {
    table: 'outbox_events',
    before: `CREATE FUNCTION uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'; CREATE TYPE outbox_events_status_enum AS ENUM ('pending', 'processed', 'failed')`,
    columns: `id uuid NOT NULL DEFAULT uuid_generate_v4(), "eventType" varchar(255) NOT NULL, payload jsonb NOT NULL, status outbox_events_status_enum NOT NULL DEFAULT 'pending',
      attempts integer NOT NULL DEFAULT 0, "lastError" text, "processedAt" timestamptz, "createdAt" timestamptz NOT NULL DEFAULT now(), CONSTRAINT "PK_outbox_events" PRIMARY KEY (id)`,
    more: 'CREATE INDEX "IDX_outbox_events_status_created" ON outbox_events (status, "createdAt")',
    add: { eventType: ':queue', payload: "jsonb_build_object('userId', :n)" },
    ready: "status = 'pending' AND attempts < 5",
    claim: `SELECT "OutboxEvent"."id" AS "OutboxEvent_id", "OutboxEvent"."eventType" AS "OutboxEvent_eventType", "OutboxEvent"."payload" AS "OutboxEvent_payload",
      "OutboxEvent"."status" AS "OutboxEvent_status", "OutboxEvent"."attempts" AS "OutboxEvent_attempts", "OutboxEvent"."lastError" AS "OutboxEvent_lastError",
      "OutboxEvent"."processedAt" AS "OutboxEvent_processedAt", "OutboxEvent"."createdAt" AS "OutboxEvent_createdAt" FROM "outbox_events" "OutboxEvent"
      WHERE (("OutboxEvent"."status" = {{'pending'}}) AND ("OutboxEvent"."attempts" < {{5}})) ORDER BY "OutboxEvent"."createdAt" ASC LIMIT 50`,
    done: `status = 'processed', attempts = attempts + 1, "processedAt" = now(), "lastError" = NULL`,
    retry: `attempts = attempts + 1, "lastError" = 'handler timed out'`,
    fail: `status = 'failed', attempts = attempts + 1, "lastError" = 'handler timed out'`,
    runs: 5,
  },

  // No back-off, and attempts counts only failures.
  x402_facilitator: {
    table: 'outbox_events',
    columns: `id bigserial PRIMARY KEY, event_id text NOT NULL UNIQUE, type text NOT NULL, payload jsonb NOT NULL,
      status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'claimed', 'published', 'failed')), attempts int NOT NULL DEFAULT 0, last_error text,
      claimed_at timestamptz, published_at timestamptz, created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()`,
    more: "CREATE INDEX idx_outbox_events_pending ON outbox_events (status, created_at) WHERE status IN ('pending', 'claimed')",
    add: { event_id: "md5('e' || :n)", type: ':queue', payload: "jsonb_build_object('settlement', :n)" },
    ready: "status = 'pending' OR (status = 'claimed' AND claimed_at < now() - interval '60 s')",
    claim: `UPDATE outbox_events SET status = 'claimed', claimed_at = NOW(), updated_at = NOW() WHERE id IN (SELECT id FROM outbox_events WHERE status = 'pending'
      OR (status = 'claimed' AND claimed_at < NOW() - ({{60000}}::int * INTERVAL '1 millisecond')) ORDER BY created_at LIMIT {{50}} FOR UPDATE SKIP LOCKED)
      RETURNING id, event_id, type, payload, attempts, created_at`,
    start: "status = 'claimed', claimed_at = now(), updated_at = now()",
    done: "status = 'published', published_at = now(), claimed_at = NULL, last_error = NULL, updated_at = now()",
    retry:
      "status = 'pending', attempts = attempts + 1, last_error = 'broker unavailable', claimed_at = NULL, updated_at = now()",
    fail: "status = 'failed', attempts = attempts + 1, last_error = 'broker unavailable', claimed_at = NULL, updated_at = now()",
    runs: 10,
  },

  // Published inside the claim's transaction; a failure leaves no trace.
  latitude: {
    table: 'outbox_events',
    columns: `id varchar(24) PRIMARY KEY, event_name text NOT NULL, aggregate_id varchar(24) NOT NULL, workspace_id varchar(24) NOT NULL, payload jsonb NOT NULL,
      published boolean NOT NULL DEFAULT false, published_at timestamptz, occurred_at timestamptz NOT NULL, created_at timestamptz NOT NULL DEFAULT now(),
      aggregate_type text NOT NULL DEFAULT ''`,
    more: `CREATE INDEX outbox_events_workspace_id_idx ON outbox_events (workspace_id); CREATE INDEX outbox_events_aggregate_type_idx ON outbox_events (aggregate_type)`,
    add: {
      id: "left(md5('e' || :n), 24)",
      event_name: ':queue',
      aggregate_id: "left(md5('a' || :n), 24)",
      workspace_id: "left(md5('w' || (:n % 2)), 24)",
      payload: "jsonb_build_object('n', :n)",
      occurred_at: 'now()',
      aggregate_type: "'project'",
    },
    ready: 'published = false',
    claim: `SELECT id, event_name, aggregate_id, workspace_id, payload, published, published_at, occurred_at, created_at FROM outbox_events
      WHERE published = false ORDER BY created_at ASC LIMIT {{100}} FOR UPDATE SKIP LOCKED`,
    inTransaction: true,
    done: 'published = true, published_at = now()',
  },

  // state is the job's own serialized data. Workers list unlocked rows and compare the due time in memory. The retry is a job that yields.
  coworker: {
    table: 'delayed_work',
    columns: `id bigserial PRIMARY KEY, locked_by varchar(255), created_at timestamp, run_at timestamp, stage integer, priority integer,
      work_unique_name varchar(255), strand varchar(255), state text`,
    more: `CREATE INDEX index_delayed_work_on_locked_by ON delayed_work (locked_by) WHERE locked_by IS NULL; CREATE INDEX index_delayed_work_on_strand ON delayed_work (strand)`,
    add: {
      created_at: 'now()',
      run_at: 'now()',
      stage: '1',
      priority: '100',
      work_unique_name: "'com.shop.jobs.' || initcap(:queue) || 'Job'",
      strand: ':queue',
      state: "json_build_object('n', :n)::text",
    },
    delay: { run_at: "now() + :delay * interval '1 s'" },
    ready: 'locked_by IS NULL AND coalesce(run_at, created_at) <= now()',
    claim:
      'SELECT id, stage, strand, priority, COALESCE(run_at, created_at) AS queued_at FROM delayed_work WHERE locked_by IS NULL AND id != ANY({{ARRAY[0]::bigint[]}})',
    inTransaction: true,
    start: "locked_by = 'node-1'",
    done: 'DELETE',
    retry: "run_at = now() + interval '60 s', locked_by = NULL",
    fail: 'DELETE',
    runs: 3,
  },
};
