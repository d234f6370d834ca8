// A process of a fleet whose workers and table are Graphile Worker's or pg-boss's own.
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { addressFor } from '../../support/address.ts';
import type { JobSpec, Library, WorkerSpec } from '../fleet.ts';
import { runApplication } from './application.ts';
import { type Process, runPart } from './process.ts';

interface Adapter {
  /** Starts a worker, and gives the means to stop it gracefully. */
  work(
    url: string,
    spec: WorkerSpec,
    handle: (id: number) => Promise<void>,
    onListen: (pid: number) => void,
  ): Promise<() => Promise<void>>;
  producer(url: string): Promise<(client: pg.PoolClient, job: JobSpec) => Promise<string>>;
}

const ADAPTERS: Record<Library, () => Promise<Adapter>> = {
  async 'graphile-worker'() {
    const { Logger, run } = await import('graphile-worker');
    return {
      async work(connectionString, { queues, slots, pollMs }, handle, onListen) {
        const events = new EventEmitter().on('pool:listen:success', ({ client }) => onListen(client.processID));
        const taskList = Object.fromEntries(queues.map((task) => [task, ({ id }) => handle(id)]));
        const quiet = { logger: new Logger(() => () => {}), noHandleSignals: true, crontab: '' };
        const runner = await run({
          connectionString,
          taskList,
          concurrency: slots,
          pollInterval: pollMs,
          events,
          ...quiet,
        });
        return () => runner.stop();
      },
      producer:
        async () =>
        async (client, { id, queue, delayMs }) => {
          const add = "SELECT id FROM graphile_worker.add_job($1, $2, run_at := now() + $3 * interval '1 ms')";
          return (await client.query(add, [queue, { id }, delayMs ?? 0])).rows[0].id;
        },
    };
  },
  async 'pg-boss'() {
    const { PgBoss } = await import('pg-boss');
    const start = (connectionString: string, useListenNotify = false) =>
      new PgBoss({ connectionString, useListenNotify, schedule: false, migrate: false, max: 4 }).start();
    return {
      async work(url, { queues: [queue], slots, pollMs, listens }, handle, onListen) {
        const boss = await start(url, listens);
        if (listens) onListen(0);
        const seconds = (pollMs as number) / 1000;
        const polls = { pollingIntervalSeconds: seconds, notifyPollingIntervalSeconds: seconds };
        for (let slot = 0; slot < slots; slot++) {
          const worker = await boss.work(queue, polls, async ([job]) => {
            await handle((job.data as JobSpec).id);
            // Left to itself it takes one job for each hint or poll. This makes it drain.
            boss.notifyWorker(worker);
          });
        }
        return () => boss.stop();
      },
      async producer(url) {
        const boss = await start(url);
        return async (client, { id, queue, delayMs }) => {
          const db = { executeSql: (text, values) => client.query(text, values) };
          return (await boss.send(queue, { id }, { db, ...(delayMs && { startAfter: `${delayMs} ms` }) })) as string;
        };
      },
    };
  },
};

const adapter = await ADAPTERS[process.argv[2]]();

function worker({ fleet, worker: index, direct, at, log, exit }: Process) {
  const spec = fleet.workers[index as number];
  const url = `${addressFor(direct).url}${spec.name && `?application_name=${spec.name}`}`;
  async function handle(id: number) {
    log({ kind: 'asked' });
    log({ kind: 'answered', ids: [id] });
    await sleep(fleet.jobs[id - 1].workMs);
    log({ kind: 'finished', id, retryAt: null });
  }
  at(spec.startAt, async () => {
    const stop = await adapter.work(url, spec, handle, (pid) => log({ kind: 'listening', pid }));
    log({ kind: 'up' });
    if (spec.stopAt === null) return;
    at(spec.stopAt, async () => {
      log({ kind: 'not-listening' });
      log({ kind: 'down' });
      if (!spec.killed) await stop();
      exit(spec.killed);
    });
  });
}

runPart({
  worker,
  async application(process) {
    const send = await adapter.producer(addressFor(process.direct).url);
    runApplication(process, async (client, jobs) => {
      const keys: string[] = [];
      for (const job of jobs) keys.push(await send(client, job));
      return keys;
    });
  },
});
