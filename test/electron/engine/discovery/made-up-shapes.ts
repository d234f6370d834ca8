// Job tables that nobody wrote: each is a random mix of the ways in which programs mark a job's progress.
import fc from 'fast-check';

const oneOf = fc.constantFrom;

export const designs = fc.record(
  {
    status: oneOf('none', 'none', 'words', 'words', 'words', 'numbers'),
    hasDefault: oneOf(true, true, false),
    claim: oneOf('status', 'status', 'status', 'lock', 'flag', 'lease', 'leaseAndOwner', 'start', 'inTransaction'),
    sent: oneOf('inTransaction', 'literal', 'bound'),
    start: oneOf('none', 'none', 'kept', 'cleared'),
    end: oneOf('time', 'time', 'timeOnFailureToo', 'flag', 'deleted', 'none'),
    attempts: oneOf('none', 'atStart', 'atStart', 'atFailure', 'atFailure', 'atEnd', 'down'),
    hasLimit: fc.boolean(),
    error: oneOf('none', 'kept', 'kept', 'cleared'),
    backoff: oneOf('none', 'due', 'due', 'ownColumn'),
    retry: oneOf('waiting', 'waiting', 'waiting', 'retry', 'failed', 'none'),
    fail: oneOf('status', 'status', 'status', 'time', 'flag', 'limit', 'deleted'),
    hasUpdated: fc.boolean(),
    hasSerial: fc.boolean(),
    unnamed: oneOf('', '', '', '', 'due', 'retry', 'error', 'attempts', 'started', 'ended', 'lock', 'failed'),
  },
  { noNullPrototype: true },
);

const NAMES = {
  ...{ due: 'run_at', retry: 'next_attempt_at', error: 'last_error', attempts: 'attempts', started: 'started_at' },
  ...{ ended: 'finished_at', lock: 'locked_at', failed: 'failed_at' },
};
const WORDS = { waiting: "'pending'", running: "'running'", done: "'done'", failed: "'failed'", retry: "'retrying'" };
const NUMBERS = { waiting: 0, running: 1, done: 2, failed: 3, retry: 4 };
const RUNS = 3;

/** Choices that do not go together fall back on the nearest that does. */
function settle(design) {
  const hasStatus = design.status !== 'none';
  const settled = { ...design, hasStatus };
  if (!hasStatus && design.claim === 'status') settled.claim = 'lock';
  if (!hasStatus && design.end === 'none') settled.end = 'time';
  if (!hasStatus && design.fail === 'status') settled.fail = 'time';
  if (hasStatus && /time|flag/.test(design.fail)) settled.fail = 'status';
  if (design.attempts === 'none') settled.retry = 'none';
  if (settled.retry === 'none' && design.fail === 'limit') settled.fail = hasStatus ? 'status' : 'time';
  if (
    /retry|failed/.test(settled.retry) &&
    (!hasStatus || settled.fail !== 'status' || !/status|inT/.test(settled.claim))
  )
    settled.retry = 'waiting';
  if (settled.claim === 'start') settled.start = 'cleared';
  if (settled.claim === 'inTransaction') settled.sent = 'inTransaction';
  if (settled.retry === 'none' && design.backoff === 'ownColumn') settled.backoff = 'none';
  return settled;
}

export function shapeOf(chosen) {
  const design = settle(chosen);
  const { hasStatus, claim, attempts, backoff } = design;
  const name = {
    ...NAMES,
    ...(design.end === 'flag' && { ended: 'done' }),
    ...(design.fail === 'flag' && { failed: 'dead' }),
  };
  if (claim === 'flag') name.lock = 'locked';
  if (/lease/.test(claim)) name.lock = 'locked_until';
  if (design.unnamed) name[design.unnamed] = 'extra';
  const value = design.status === 'numbers' ? NUMBERS : WORDS;
  const list = (...parts) => parts.filter(Boolean).join(', ');
  const step = (...parts) => list(...parts, design.hasUpdated && 'updated_at = now()');
  const become = (state) => hasStatus && `status = ${value[state]}`;
  const hasLock = /lock|flag|lease/.test(claim);
  const hasOwner = claim === 'lock' || claim === 'leaseAndOwner';
  const [hasEnd, hasStart, hasError] = [
    !/deleted|none/.test(design.end),
    design.start !== 'none',
    design.error !== 'none',
  ];
  const count = attempts !== 'none' && `${name.attempts} = ${name.attempts} ${attempts === 'down' ? '-' : '+'} 1`;
  const left =
    attempts === 'down' ? `${name.attempts} > 0` : `${name.attempts} < ${design.hasLimit ? 'max_attempts' : RUNS}`;
  const lock = { flag: 'true', lock: 'now()' }[claim] ?? "now() + interval '1 min'";
  const take = [
    claim === 'status' && become('running'),
    hasLock && `${name.lock} = ${lock}`,
    hasOwner && "locked_by = 'w'",
    hasStart && `${name.started} = now()`,
    /atStart|down/.test(attempts) && count,
  ];
  const unseen = claim === 'inTransaction' ? take : [];
  const letGo = [
    ...unseen,
    hasLock && `${name.lock} = ${claim === 'flag' ? 'false' : 'NULL'}`,
    hasOwner && 'locked_by = NULL',
  ];
  const failure = [/atFailure|atEnd/.test(attempts) && count, hasError && `${name.error} = 'no'`];
  const end = hasEnd && `${name.ended} = ${design.end === 'flag' ? 'true' : 'now()'}`;
  const wait = backoff !== 'none' && (backoff === 'due' ? name.due : name.retry);
  const conditions = (bind) =>
    [
      hasStatus &&
        `(status = ${bind(value.waiting)}${{ retry: ` OR status = ${bind(value.retry)}`, failed: ` OR status = ${bind(value.failed)} AND ${left}` }[design.retry] ?? ''})`,
      !hasStatus && hasEnd && (design.end === 'flag' ? `NOT ${name.ended}` : `${name.ended} IS NULL`),
      { time: `${name.failed} IS NULL`, flag: `NOT ${name.failed}`, limit: left }[design.fail],
      { lock: `${name.lock} IS NULL`, flag: `NOT ${name.lock}`, start: `${name.started} IS NULL` }[claim],
      /lease/.test(claim) && `(${name.lock} IS NULL OR ${name.lock} < ${bind('now()')})`,
      backoff === 'due' && `${name.due} <= ${bind('now()')}`,
      backoff === 'ownColumn' && `(${name.retry} IS NULL OR ${name.retry} <= ${bind('now()')})`,
    ]
      .filter(Boolean)
      .join(' AND ') || 'true';
  const search = `SELECT id FROM jobs WHERE ${conditions((sql) => (design.sent === 'bound' ? `{{${sql}}}` : sql))} LIMIT 1 FOR UPDATE SKIP LOCKED`;
  const time = (column) => `${column} timestamptz`;
  const flagOr = (isFlag, column) => (isFlag ? `${column} bool NOT NULL DEFAULT false` : time(column));
  const endsInFailure = design.end === 'timeOnFailureToo' && design.fail !== 'limit' && design.retry !== 'failed';
  return {
    table: 'jobs',
    columns: list(
      design.hasSerial ? 'id serial PRIMARY KEY' : 'id uuid PRIMARY KEY DEFAULT gen_random_uuid()',
      'queue text NOT NULL, payload jsonb, created_at timestamptz NOT NULL DEFAULT now()',
      design.hasUpdated && 'updated_at timestamptz NOT NULL DEFAULT now()',
      hasStatus &&
        `status ${design.status === 'numbers' ? 'int' : 'text'} NOT NULL${design.hasDefault ? ` DEFAULT ${value.waiting}` : ''}`,
      backoff === 'due' && `${time(name.due)} NOT NULL DEFAULT now()`,
      backoff === 'ownColumn' && time(name.retry),
      hasLock && flagOr(claim === 'flag', name.lock),
      hasOwner && 'locked_by text',
      hasStart && time(name.started),
      hasEnd && flagOr(design.end === 'flag', name.ended),
      /time|flag/.test(design.fail) && flagOr(design.fail === 'flag', name.failed),
      count && `${name.attempts} int NOT NULL DEFAULT ${attempts === 'down' ? RUNS : 0}`,
      count && attempts !== 'down' && design.hasLimit && `max_attempts int NOT NULL DEFAULT ${RUNS}`,
      hasError && `${name.error} text`,
    ),
    add: { queue: ':queue', payload: "jsonb_build_object('n', :n)", ...(hasStatus && { status: value.waiting }) },
    delay: backoff === 'due' ? { [name.due]: "now() + :delay * interval '1 s'" } : undefined,
    ready: conditions((sql) => sql),
    claim: claim === 'inTransaction' ? search : `UPDATE jobs SET ${step(...take)} WHERE id = (${search})`,
    inTransaction: design.sent === 'inTransaction',
    start: claim === 'inTransaction' ? undefined : step(...take),
    done:
      design.end === 'deleted'
        ? 'DELETE'
        : step(
            become('done'),
            end,
            ...letGo,
            attempts === 'atEnd' && count,
            design.error === 'cleared' && `${name.error} = NULL`,
          ),
    retry:
      design.retry !== 'none' &&
      step(
        become(design.retry),
        ...letGo,
        ...failure,
        design.start === 'cleared' && claim !== 'inTransaction' && `${name.started} = NULL`,
        wait && `${wait} = now() + interval '45 s'`,
      ),
    fail:
      design.fail === 'deleted'
        ? 'DELETE'
        : step(
            become(design.fail === 'limit' ? 'waiting' : 'failed'),
            ...letGo,
            ...failure,
            endsInFailure && end,
            design.fail === 'limit' &&
              design.start === 'cleared' &&
              claim !== 'inTransaction' &&
              `${name.started} = NULL`,
            { time: `${name.failed} = now()`, flag: `${name.failed} = true` }[design.fail],
          ),
    runs: RUNS,
  };
}
