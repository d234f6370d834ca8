// Each input small, large and ten times large. The ratios are to the small one.

import type { Browser } from '@playwright/test';
import type { Target } from '../../electron/engine/connect/target.ts';
import { Cluster } from '../../electron/tools/lab/cluster.ts';
import { launchChromium } from '../support/chromium.ts';
import { doorbell, launch, queueFlags, ROW_LINE, toExit, toLine, toWindow, untilShown, withWindow } from './command.ts';
import { connect, createQueue } from './database.ts';
import { medians, printMedians, report, timeOf } from './figures.ts';

const ROUNDS = 3;
const VALUE = 'someone@example.com';
const watch = (...flags: string[]) => doorbell('watch', '--json', ...flags);
const tenantChannels = (length: number) => Array.from({ length }, (_, n) => `--channel=tenant_${n}`);

type Timings = Record<string, () => Promise<number>>;

/** `prepare` grows the input to a size, and gives what to time there. */
export async function grow(
  title: string,
  sizes: number[],
  prepare: (size: number, browser: Browser) => Promise<Timings>,
  rounds = ROUNDS,
) {
  const browser = await launchChromium();
  const times: Record<string, number[]> = {};
  try {
    for (const size of sizes) {
      const timings = await prepare(size, browser);
      const found = await medians(rounds, Object.values(timings));
      for (const [index, label] of Object.keys(timings).entries())
        times[label] = [...(times[label] ?? []), found[index]];
    }
  } finally {
    await browser.close();
  }
  const taken = rounds > 1 ? `medians of ${rounds}` : 'once each';
  console.log(`\n${title}: ${sizes.map((size) => size.toLocaleString('en')).join(', ')} (${taken})`);
  for (const [label, each] of Object.entries(times)) printMedians(label, each);
  return times;
}

/** On a server of its own, which the other measures need not carry. */
async function onCluster(settings, measure: (target: Target, client) => Promise<void>) {
  const cluster = await Cluster.create(settings);
  try {
    const client = await connect(cluster.target());
    await measure(cluster.target(), client).finally(() => client.end());
  } finally {
    cluster.remove();
  }
}

export function catalog() {
  return onCluster({ max_locks_per_transaction: 1024, shared_buffers: '256MB' }, async (target, client) => {
    await client.query(`
      CREATE TABLE jobs (id bigint PRIMARY KEY, status text DEFAULT 'pending', payload jsonb DEFAULT '{"to": "${VALUE}"}') PARTITION BY RANGE (id);
      CREATE INDEX ON jobs (id) WHERE status = 'pending';
      CREATE FUNCTION ring() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_notify('jobs', NEW.id::text); RETURN NULL; END $$;
      CREATE TRIGGER ring AFTER INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION ring()`);
    let made = 0;
    const times = await grow(
      'Tables beside a queue with a tenth as many partitions',
      [50, 500, 5_000],
      async (size, browser) => {
        for (; made < size; made += 10) {
          const tables = Array.from(
            { length: 10 },
            (_, n) =>
              `CREATE TABLE t${made + n} (id int, owner_id int, status varchar(9), total float8, created_at date);`,
          );
          await client.query(`${tables.join('')}
          CREATE TABLE jobs_${made} PARTITION OF jobs FOR VALUES FROM (${made}) TO (${made + 10});
          INSERT INTO jobs VALUES (${made})`);
        }
        await client.query(
          'ANALYZE jobs, pg_class, pg_attribute, pg_trigger, pg_inherits, pg_index, pg_type, pg_depend',
        );
        return {
          discover: () => toLine('public.jobs', doorbell('discover'), target),
          'watch, first row': () => toLine(ROW_LINE, watch(), target),
          'doctor --for 100ms': () => toExit(doorbell('doctor', '--for', '100ms'), target),
          'window, first row': () => toWindow(browser, VALUE, [], target),
        };
      },
    );
    report('The same among 5,000 tables', { own: times['watch, first row'].at(-1) });
  });
}

export function connections() {
  return onCluster({ max_connections: 330 }, async (target, client) => {
    await createQueue(client, 'jobs', 10);
    const workers = [];
    await grow('Listening workers', [3, 30, 300], async (size, browser) => {
      while (workers.length < size) {
        const worker = await connect({ ...target, application_name: `worker ${workers.length}` });
        await worker.query(`LISTEN jobs; LISTEN tenant_${workers.length}`);
        workers.push(worker);
      }
      return {
        'doctor --for 100ms': () => toExit(doorbell('doctor', '--for', '100ms', ...queueFlags('jobs')), target),
        'the same, with a channel each': () =>
          toExit(doorbell('doctor', '--for', '100ms', '--table', 'jobs', ...tenantChannels(size)), target),
        'window, first row': () => toWindow(browser, VALUE, queueFlags('jobs'), target),
      };
    }).finally(() => Promise.all(workers.map((worker) => worker.end())));
  });
}

export async function largeInputs(target: Target) {
  const queue = 'large_jobs';
  const flags = queueFlags(queue);
  const client = await connect(target);
  await createQueue(client, queue, 1);

  await grow('Bytes in each of 2,000 payloads', [80, 800, 7_999], async (size, browser) => {
    const ring = () =>
      client.query(
        `SELECT count(pg_notify('${queue}', rpad(n || '-end-', ${size}, 'x'))) FROM generate_series(1, 2000) n`,
      );
    return {
      async 'watch, last hint'() {
        const watcher = launch(watch(...flags), target);
        await watcher.line(ROW_LINE);
        return timeOf(() => Promise.all([ring(), watcher.line('2000-end-')])).finally(watcher.stop);
      },
      'window, last hint': () =>
        withWindow(browser, flags, target, async (page) => {
          await untilShown(page, VALUE);
          return timeOf(() => Promise.all([ring(), untilShown(page, '2000-end-')]));
        }),
    };
  });

  await grow('Channels', [20, 200, 2_000], async (size, browser) => {
    const channels = tenantChannels(size);
    return {
      'watch, first row': () => toLine(ROW_LINE, watch('--table', queue, ...channels), target),
      'window, first row': () => toWindow(browser, VALUE, ['--table', queue, ...channels], target),
    };
  });

  await grow('Bytes in each of 10 job values', [1_000, 1_000_000, 10_000_000], async (size, browser) => {
    await client.query(`TRUNCATE ${queue};
      INSERT INTO ${queue} (payload) SELECT jsonb_build_object('to', '${VALUE}', 'body', text)
      FROM (SELECT string_agg(md5(n::text), '') AS text FROM generate_series(1, ${size} / 32) n) body, generate_series(1, 10)`);
    return {
      'watch, first row': () => toLine(ROW_LINE, watch(...flags), target),
      'jobs --json': () => toExit(doorbell('jobs', '--json', '--table', queue), target),
      'window, first row': () => toWindow(browser, 'before-listen', flags, target),
    };
  });
  await client.query(`DROP TABLE ${queue}`);
  await client.end();
}
