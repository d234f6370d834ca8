// Made-up tables, in each of which a name or a row's age suggests a wrong state.
const STATUS = "status text NOT NULL DEFAULT 'pending'";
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
const longBackoff = jobs(
  `${STATUS}, attempts int NOT NULL DEFAULT 0, last_error text, updated_at timestamptz NOT NULL DEFAULT now()`,
  {
    ready: "status = 'pending' OR (status = 'failed' AND attempts < 3 AND updated_at < now() - interval '5 minutes')",
    start: "status = 'sending', updated_at = now()",
    done: "status = 'sent', updated_at = now()",
    retry: `status = 'failed', ${FAILURE}`,
    fail: `status = 'failed', ${FAILURE}`,
  },
);
const started = { ready: 'started_at IS NULL', start: 'started_at = now()', runs: 1 };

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
};
