// A typical hand-made queue, and a real worker for it with faults that can be planted.
import { setTimeout as pause } from 'node:timers/promises';
import pg from 'pg';
import { diagnose } from '../../electron/engine/why/doctor.ts';
import { toCheck } from '../../shared/diagnosis/describe.ts';
import { onTestFinished } from './current-test.ts';
import { createDatabase } from './database.ts';
import { relayTo } from './relay.ts';
import { watching } from './session.ts';
import { until } from './until.ts';

export const RINGING_JOBS = `
  CREATE TABLE jobs (id bigserial PRIMARY KEY, state text NOT NULL DEFAULT 'ready', body text,
    run_at timestamptz NOT NULL DEFAULT now(), created_at timestamptz NOT NULL DEFAULT now(),
    claimed_at timestamptz, finished_at timestamptz, lease_until timestamptz);
  CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('bell', ''); RETURN NULL; END $$;
  CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`;

export const CLAIM = `UPDATE jobs SET state = 'running', claimed_at = now(), lease_until = now() + '1 minute'
  WHERE id = (SELECT id FROM jobs WHERE state = 'ready' AND run_at <= now() ORDER BY run_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING id`;
const FINISH = "UPDATE jobs SET state = 'done', finished_at = now() WHERE id = $1";

/** A database with that queue. `enqueue(n)` commits n jobs in one transaction, and gives their ids. */
export async function ringingQueue(cluster?, schema = RINGING_JOBS) {
  const db = await createDatabase(cluster);
  await db.sql(schema);
  const enqueue = async (jobs = 1) =>
    (await db.sql("INSERT INTO jobs (body) SELECT 'x' FROM generate_series(1, $1) RETURNING id", [jobs])).map(
      ({ id }) => id,
    );
  return { ...db, enqueue };
}

/** Opens Doorbell on the queue, knowing nothing, and gives doctor's checks by code. */
export async function examine(db, options = {}) {
  const { session } = await watching(db, options);
  return byCode(await diagnose(session, options.watchMs));
}

/** In words. Of several findings with one code, the first. */
export function byCode(checks) {
  return Object.fromEntries(checks.toReversed().map((check) => [check.code, toCheck(check)]));
}

/** By default a correct one: LISTEN, then drain, after every connect. */
export async function startWorker(db, options = {}) {
  const { name = '', rescans = true, drains = true, jobMs = 0, heartbeatMs, pollMs, listens = true } = options;
  const { claim = CLAIM, finish = FINISH, remembersHints = true, claimTarget = db.target, retryMs = 50 } = options;
  const { relay, target } = await relayTo(db);
  const pool = new pg.Pool({ ...claimTarget, application_name: name, max: 1, idleTimeoutMillis: 0 });
  pool.on('error', () => {});
  const stopping = new AbortController();
  const rest = (ms) => pause(ms, null, { signal: stopping.signal }).catch(() => {});
  let listener;
  let beat;
  let woken = false;

  async function drain() {
    worker.draining = true;
    while (woken && !stopping.signal.aborted) {
      woken = false;
      try {
        const [job] = (await pool.query(claim)).rows;
        if (!job) continue;
        if (jobMs > 0) await rest(jobMs);
        if (finish) await pool.query(finish, [job.id]);
        worker.done.push(job.id);
        woken ||= drains;
      } catch {
        woken = true;
        await rest(retryMs);
      }
    }
    worker.draining = false;
  }

  function wake() {
    worker.wakes++;
    if (worker.draining && !remembersHints) return;
    woken = true;
    if (!worker.draining) void drain();
  }

  async function listen() {
    while (!stopping.signal.aborted) {
      const client = new pg.Client({ ...target, application_name: name });
      const ended = new Promise((resolve) => client.on('error', resolve).on('end', resolve).on('notification', wake));
      listener = client;
      try {
        await client.connect();
        await client.query('LISTEN bell');
        if (rescans || worker.connects === 0) wake();
        Object.assign(worker, { listening: true, connects: worker.connects + 1, pid: client.processID });
        await ended;
      } catch {}
      worker.listening = false;
      client.connection.stream.destroy();
      await rest(retryMs);
    }
  }

  const worker = {
    done: [],
    connects: 0,
    wakes: 0,
    listening: false,
    draining: false,
    pid: 0,
    idle: () => until(() => (worker.listening || !listens) && !worker.draining),
    beatEvery(ms) {
      beat = setInterval(() => worker.listening && listener.query('SELECT 1').catch(() => {}), ms);
    },
    async cut() {
      relay.refuse();
      await until(() => !worker.listening);
    },
    async restore() {
      relay.restore();
      await until(() => worker.listening);
    },
  };
  if (heartbeatMs) worker.beatEvery(heartbeatMs);
  const poll = pollMs && setInterval(wake, pollMs);
  const listening = listens && listen();
  onTestFinished(async () => {
    stopping.abort();
    clearInterval(poll);
    clearInterval(beat);
    listener?.connection.stream.destroy();
    await Promise.all([listening, pool.end()]);
  });
  await until(() => worker.listening || !listens);
  return worker;
}
