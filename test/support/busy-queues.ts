// One table with three queues, steady traffic and unnamed workers, of which the one for `emails` forgets to rescan.
import { setTimeout as pause } from 'node:timers/promises';
import pg from 'pg';
import { schemaOf } from '../fleet/table.ts';
import { until } from './until.ts';

const TABLE = { pickup: true, finish: true, owner: false, lease: false, keepsFinished: true, clockOffMs: null };
const TASKS = { web: 'render_page', reports: 'build_digest', emails: 'send_invoice' };
const INSERT = `INSERT INTO jobs (queue, task, tenant, payload)
  SELECT $1, $2, 'acme', jsonb_build_object('account', 4000 + floor(random() * 999)) FROM generate_series(1, $3) RETURNING id`;
const claimOf = (queue) => `UPDATE jobs SET status = 'running', started_at = now(), attempts = attempts + 1
  WHERE id = (SELECT id FROM jobs WHERE status = 'pending' AND queue = '${queue}' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id`;
const FINISH = "UPDATE jobs SET status = 'done', finished_at = now() WHERE id = $1";

export async function startBusyQueues(target) {
  const pool = new pg.Pool({ ...target, max: 1, idleTimeoutMillis: 0 }).on('error', () => {});
  await pool.query(`${schemaOf({ ...TABLE, hints: 'queue-name' })}; ALTER TABLE jobs ADD payload jsonb`);
  const listeners = {};
  const claimers = {};
  const draining = {};
  let running = true;

  async function drain(queue) {
    while (running) {
      const [job] = (await claimers[queue].query(claimOf(queue))).rows;
      if (!job) return;
      await pause(20);
      await claimers[queue].query(FINISH, [job.id]);
    }
  }

  async function listen(queue) {
    const client = new pg.Client(target).on('error', () => {});
    client.on('notification', ({ payload }) => {
      if (payload === queue) draining[queue] = (draining[queue] ?? Promise.resolve()).then(() => drain(queue));
    });
    await client.connect();
    await client.query('LISTEN jobs');
    listeners[queue] = client;
  }

  const enqueue = async (queue, jobs = 1) =>
    (await pool.query(INSERT, [queue, TASKS[queue] ?? 'sync', jobs])).rows.map(({ id }) => id);

  for (const queue of Object.keys(TASKS)) {
    // Workers that start apart can be matched with their claiming connections.
    if (Object.keys(claimers).length > 0) await pause(1600);
    claimers[queue] = new pg.Client(target).on('error', () => {});
    await Promise.all([claimers[queue].connect(), listen(queue)]);
  }
  let busy = ['web', 'web', 'emails', 'web', 'web', 'reports'];
  let ticks = 0;
  const traffic = (async () => {
    for (; running; ticks++) await Promise.all([enqueue(busy[ticks % busy.length]), pause(200)]);
  })();

  return {
    enqueue,
    /** Commits `emails` jobs while their worker reconnects, which takes it long enough for a sample to show. */
    async strandEmails(jobs) {
      await until(() => ticks > 30);
      busy = busy.filter((queue) => queue !== 'emails');
      const last = ticks;
      await until(() => ticks > last + 2);
      await listeners.emails.end();
      await pause(2500);
      const ids = await enqueue('emails', jobs);
      await pause(1500);
      await listen('emails');
      return ids;
    },
    async stop() {
      running = false;
      await Promise.all([traffic, ...Object.values(listeners).map((client) => client.end())]);
      await Promise.all(Object.values(draining));
      await Promise.all([pool, ...Object.values(claimers)].map((client) => client.end()));
    },
  };
}
