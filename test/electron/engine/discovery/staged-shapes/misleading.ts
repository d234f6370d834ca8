// Made-up tables, in each of which a name or a row's age suggests a wrong state.
import { LATER } from './parts.ts';

const STATUS = "status text NOT NULL DEFAULT 'pending'";
const COUNTED = 'attempts int NOT NULL DEFAULT 0, last_error text, updated_at timestamptz NOT NULL DEFAULT now()';
const FAILURE = "attempts = attempts + 1, last_error = 'no', updated_at = now()";

/** A table of jobs, whose claim is what `ready` and `start` make it. */
function jobs(columns, shape) {
  const { ready, start } = shape;
  return {
    table: 'jobs',
    columns: `id uuid PRIMARY KEY DEFAULT gen_random_uuid(), payload jsonb, created_at timestamptz NOT NULL DEFAULT now(), ${columns}`,
    add: { payload: "jsonb_build_object('n', :n)" },
    claim: `UPDATE jobs SET ${start} WHERE id IN (SELECT id FROM jobs WHERE ${ready} LIMIT 1 FOR UPDATE SKIP LOCKED)`,
    ...shape,
  };
}

// A failed job rests so long that it seems to have stayed.
const longBackoff = jobs(`${STATUS}, ${COUNTED}`, {
  ready: "status = 'pending' OR (status = 'failed' AND attempts < 3 AND updated_at < now() - interval '5 minutes')",
  start: "status = 'sending', updated_at = now()",
  done: "status = 'sent', updated_at = now()",
  retry: `status = 'failed', ${FAILURE}`,
  fail: `status = 'failed', ${FAILURE}`,
});
const started = { ready: 'started_at IS NULL', start: 'started_at = now()', runs: 1 };
const hidden = { inTransaction: true };
const byStatus = { start: "status = 'running'", done: "status = 'done'" };
const lateStart = jobs(`${STATUS}, started_at timestamptz`, {
  ...byStatus,
  unknown: ['scheduled'],
  ready: "status = 'pending' AND created_at <= now() - interval '1 min'",
  start: "status = 'running', started_at = now()",
});

export const MISLEADING = {
  long_backoff: longBackoff,
  long_backoff_hidden: { ...longBackoff, inTransaction: true, unknown: ['ready', 'scheduled'] },
  long_backoff_bound: {
    ...longBackoff,
    claim: longBackoff.claim.replace(/(?<=status = )'\w+'/g, '{{$&}}'),
    unknown: ['ready', 'scheduled'],
  },
  ready_is_the_end: jobs(`${STATUS}, error text`, {
    inTransaction: true,
    ready: "status = 'pending'",
    start: "status = 'downloading'",
    done: "status = 'ready'",
    fail: "status = 'error', error = 'no'",
    runs: 1,
  }),
  run_at_is_the_start: jobs('run_at timestamptz', {
    inTransaction: true,
    ready: 'run_at IS NULL',
    start: 'run_at = now()',
    done: 'DELETE',
  }),
  processed_at_is_the_start: jobs('processed_at timestamptz', {
    unknown: ['running'],
    ready: 'processed_at IS NULL',
    start: 'processed_at = now()',
    done: 'DELETE',
  }),
  delivered_is_the_start: jobs(STATUS, {
    inTransaction: true,
    unknown: ['running'],
    ready: "status = 'pending'",
    start: "status = 'delivered'",
    done: 'DELETE',
  }),
  failed_for_ever_retried: jobs(`${STATUS}, ${COUNTED}`, {
    unknown: ['ready'],
    claim:
      "UPDATE jobs SET status = {{'running'}} WHERE id IN (SELECT id FROM jobs WHERE status IN ({{'pending'}}, {{'failed'}}) LIMIT 1 FOR UPDATE)",
    ready: "status IN ('pending', 'failed')",
    start: "status = 'running'",
    done: "status = 'done'",
    retry: `status = 'failed', ${FAILURE}`,
  }),
  failed_at_ends_nothing: jobs(
    `${COUNTED}, run_at timestamptz NOT NULL DEFAULT now(), locked_at timestamptz, failed_at timestamptz`,
    {
      ready: 'locked_at IS NULL AND run_at <= now()',
      start: 'locked_at = now()',
      done: 'DELETE',
      retry: `${FAILURE}, locked_at = NULL, failed_at = now(), run_at = now() + interval '1 min'`,
    },
  ),
  created_at_delays: jobs(STATUS, {
    ...byStatus,
    unknown: ['scheduled'],
    delay: { created_at: LATER },
    ready: "status = 'pending' AND created_at <= now()",
  }),
  waits_from_creation: jobs(STATUS, {
    ...byStatus,
    ready: "status = 'pending' AND created_at <= now() - interval '1 min'",
  }),
  waits_from_creation_hidden: { ...lateStart, inTransaction: true },
  waits_from_creation_bound: { ...lateStart, claim: lateStart.claim.replace("now() - interval '1 min'", '{{$&}}') },
  retry_stays_running: jobs(`${STATUS}, ${COUNTED}, run_at timestamptz NOT NULL DEFAULT now(), locked_by text`, {
    inTransaction: true,
    unknown: ['ready', 'running', 'scheduled'],
    ready: "status IN ('pending', 'running') AND locked_by IS NULL AND run_at <= now()",
    start: "status = 'running', locked_by = 'w1'",
    done: "status = 'done', locked_by = NULL",
    retry: `${FAILURE}, locked_by = NULL, run_at = now() + interval '5 min'`,
  }),
  failure_is_cancelled: jobs(`${STATUS}, ${COUNTED}`, {
    ...byStatus,
    unknown: ['failed'],
    ready: "status = 'pending'",
    retry: `status = 'pending', ${FAILURE}`,
    fail: `status = 'cancelled', ${FAILURE}`,
    cancel: "status = 'cancelled'",
  }),
  lease_delays: jobs(`${STATUS}, locked_until timestamptz`, {
    ...byStatus,
    delay: { locked_until: LATER },
    ready: "status = 'pending' AND (locked_until IS NULL OR locked_until < now())",
    start: "status = 'running', locked_until = now() + interval '1 min'",
  }),
  second_end: jobs('started_at timestamptz, finished_at timestamptz, bounced_at timestamptz', {
    ...started,
    unknown: ['failed'],
    done: 'finished_at = now()',
    fail: 'finished_at = now(), bounced_at = now()',
  }),
  rare_outcome: jobs('started_at timestamptz, finished_at timestamptz, verdict text', {
    ...started,
    unknown: ['failed'],
    done: "finished_at = now(), verdict = 'success'",
    fail: "finished_at = now(), verdict = 'broken'",
  }),
  cancel_is_an_end: jobs('started_at timestamptz, finished_at timestamptz', {
    ...started,
    unknown: ['cancelled'],
    ready: 'started_at IS NULL AND finished_at IS NULL',
    done: 'finished_at = now()',
    cancel: 'finished_at = now()',
  }),
  one_failure_ends: jobs(`started_at timestamptz, finished_at timestamptz, ${COUNTED}`, {
    ...started,
    unknown: ['failed'],
    done: 'finished_at = now()',
    fail: `finished_at = now(), ${FAILURE}`,
  }),
  code_is_the_outcome: jobs('started_at timestamptz, finished_at timestamptz, result int NOT NULL DEFAULT -1', {
    ...started,
    done: 'finished_at = now(), result = 0',
    fail: 'finished_at = now(), result = 2',
  }),
  number_delays: jobs(`${STATUS}, grace int NOT NULL DEFAULT 0`, {
    ...hidden,
    ...byStatus,
    unknown: ['scheduled'],
    delay: { grace: ':delay' },
    ready: "status = 'pending' AND created_at + grace * interval '1 s' <= now()",
  }),
  last_check_delays: jobs(`${STATUS}, last_checked timestamptz NOT NULL DEFAULT now()`, {
    ...hidden,
    ...byStatus,
    delay: { last_checked: LATER },
    ready: "status = 'pending' AND last_checked <= now()",
  }),
  lease_outlasts_holder: jobs('locked_until timestamptz, delivery uuid', {
    ...hidden,
    unknown: ['ready'],
    ready: 'delivery IS NULL',
    start: "delivery = gen_random_uuid(), locked_until = now() + interval '20 min'",
    done: 'DELETE',
    retry: 'delivery = NULL',
  }),
  worker_outlasts_flag: jobs('running bool NOT NULL DEFAULT false, worker_id text', {
    ...hidden,
    ready: 'NOT running',
    start: "running = true, worker_id = 'w1'",
    done: 'DELETE',
    retry: 'running = false',
  }),
  heartbeat_is_the_lock: jobs('heartbeat_at timestamptz', {
    ...hidden,
    ready: 'heartbeat_at IS NULL',
    start: 'heartbeat_at = now()',
    done: 'DELETE',
  }),
  expiry_is_no_lease: jobs('expires_at timestamptz', {
    ...hidden,
    unknown: ['ready'],
    delay: { expires_at: LATER },
    ready: 'true',
    claim: 'SELECT FROM jobs LIMIT 1 FOR UPDATE SKIP LOCKED',
    done: 'DELETE',
  }),
  default_is_unused: jobs(`status int NOT NULL DEFAULT 0, ${COUNTED}`, {
    ...hidden,
    add: { status: 1 },
    ready: 'status = 1',
    start: 'status = 2, updated_at = now()',
    done: 'status = 4, updated_at = now()',
    fail: 'status = 3, updated_at = now()',
    runs: 1,
  }),
  started_is_the_wait: jobs("status text NOT NULL CHECK (status IN ('started', 'relayed', 'failed'))", {
    ...hidden,
    add: { status: "'started'" },
    ready: "status = 'started'",
    claim: "SELECT FROM jobs WHERE status = 'started' LIMIT 1 FOR UPDATE SKIP LOCKED",
    done: "status = 'relayed'",
    fail: "status = 'failed'",
    runs: 1,
  }),
  uploaded_is_not_held: jobs("status text NOT NULL DEFAULT 'uploaded'", {
    ...hidden,
    ...byStatus,
    ready: "status = 'uploaded'",
  }),
};
