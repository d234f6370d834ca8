// The application under watch: producers, and workers that do everything right.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Target } from '../../electron/engine/connect/target.ts';
import type { Dice } from './dice.ts';
import { enqueueSql, type Queue } from './queues.ts';
import { poolFor, type Record } from './record.ts';

const SILENT_SHARE = 0.05;
const DELAYED_SHARE = 0.05;
const RETRIED_SHARE = 0.05;
const ROLLED_BACK_SHARE = 0.05;
/** All producers rest at the end of each cycle: only a quiet channel can show that an opaque hint is missing. */
const CYCLE_MS = 7_000;
const LULL_MS = 2_000;
const RETRY_MS = 50;
const HEARTBEAT_MS = 400;
const DEADLINE_MS = 1_000;
/** Slower than Doorbell's patience, so that it hides nothing from the findings. */
const SAFETY_POLL_MS = 4_000;

interface Part {
  name: string;
  target: Target;
  record: Record;
  dice: Dice;
  signal: AbortSignal;
}

const rest = (ms: number, signal: AbortSignal) => sleep(ms, null, { signal }).catch(() => {});

export async function produce({ name, target, record, dice, signal }: Part, queue: Queue) {
  const pool = poolFor(target, name);
  const began = Date.now();
  while (!signal.aborted) {
    const move = dice.chance(SILENT_SHARE) ? 'silent' : dice.chance(DELAYED_SHARE) ? 'delayed' : 'rung';
    const delayMs = move === 'delayed' ? Math.round(dice.between(100, 1_500)) : 0;
    const enqueue = enqueueSql(queue, move, dice.pick([1, 1, 1, 1, 2, 5]), delayMs);
    // Held open now and then, so that ids commit out of order.
    const hold = `SELECT pg_sleep(${dice.chance(0.2) ? dice.between(0, 0.2) : 0})`;
    const end = dice.chance(ROLLED_BACK_SHARE) ? 'ROLLBACK' : 'COMMIT';
    // Whether a failed call committed is for the record to say.
    await record.commit(pool, `BEGIN; ${enqueue}; ${hold}; ${end}`).catch(() => {});
    await rest(dice.between(0, 300), signal);
    const leftOfCycle = CYCLE_MS - ((Date.now() - began) % CYCLE_MS);
    if (leftOfCycle < LULL_MS) await rest(leftOfCycle, signal);
  }
  await pool.end();
}

/** LISTEN, then drain, after every connect. It remembers hints, retries claims, and tests its listener. */
export async function work({ name, target, record, dice, signal }: Part) {
  const pool = poolFor(target, name, DEADLINE_MS);
  const move = (update: string, label: string) =>
    record.commit(
      pool,
      `WITH job AS (${update} RETURNING id) INSERT INTO moves SELECT id, '${label}' FROM job RETURNING xid`,
    );
  const claim = `UPDATE jobs SET state = 'running', worker = '${name}', claimed_at = now() WHERE id = (
    SELECT id FROM jobs WHERE state = 'ready' AND run_at <= now() ORDER BY run_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)`;
  // By its name, which also finds a job whose claim committed unanswered.
  const release = (change: string) => `UPDATE jobs SET ${change} WHERE state = 'running' AND worker = '${name}'`;
  let wanted = false;
  let draining: Promise<void> | null = null;

  async function drain() {
    while (wanted && !signal.aborted) {
      wanted = false;
      try {
        if ((await move(claim, 'claimed')).length === 0) continue;
        wanted = true;
        await sleep(dice.between(0, 60));
        if (dice.chance(RETRIED_SHARE)) await move(release("state = 'ready', run_at = now()"), 'retried');
        else await move(release("state = 'done', finished_at = now()"), 'finished');
      } catch {
        wanted = true;
        await sleep(RETRY_MS);
      }
    }
    draining = null;
  }

  function wake() {
    wanted = true;
    draining ??= drain();
  }

  const poll = setInterval(wake, SAFETY_POLL_MS);
  while (!signal.aborted) {
    const deadlines = { connectionTimeoutMillis: DEADLINE_MS, query_timeout: DEADLINE_MS };
    const listener = new pg.Client({ ...target, ...deadlines, application_name: name }).on('notification', wake);
    const lost = new Promise((resolve) => listener.on('error', resolve));
    try {
      await listener.connect();
      await listener.query('LISTEN bell');
      wake();
      while (!signal.aborted && !(await Promise.race([lost, sleep(HEARTBEAT_MS)]))) await listener.query('SELECT 1');
    } catch {}
    listener.connection.stream.destroy();
    await sleep(RETRY_MS);
  }
  clearInterval(poll);
  await draining;
  await pool.end();
}
