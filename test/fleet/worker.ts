// A worker's logic, for the simulator and for real processes alike. It logs what it does as it does it.
import { channelsOf, type Fleet, type JobSpec, type WorkerEvent, type WorkerSpec } from './fleet.ts';

export interface Claim {
  limit: number;
  id: number | null;
  exceptTenants: string[];
}

export interface Claimed {
  id: number;
  attempts: number;
  /** Records the outcome: done, or due again at that time. */
  finish(retryAt: number | null, then: () => void): void;
}

/** As much of the job as the channel and the payload give away. */
export interface Hint {
  id: number | null;
  queue: string | null;
}

/** A clock and a database, real or simulated. */
export interface WorkerHost {
  now(): number;
  at(time: number, then: () => void): void;
  log(event: WorkerEvent): void;
  listen(channels: string[], onHint: (hint: Hint) => void, then: (pid: number) => void): void;
  closeListener(): void;
  heartbeat(): void;
  claim(claim: Claim, then: (rows: Claimed[]) => void): void;
  exit(killed: boolean): void;
}

export function runWorker({ table, jobs }: Pick<Fleet, 'table' | 'jobs'>, spec: WorkerSpec, host: WorkerHost) {
  let up = false;
  let listening = false;
  let claiming = false;
  let running = 0;
  let hints = 0;
  /** It claims until a claim comes back empty. */
  let draining = false;
  /** Single claims that it has yet to make, each for an id or for any job. */
  const pending: (number | null)[] = [];
  const declined = new Set<string>();

  function drain() {
    draining = true;
    claim();
  }

  function claim() {
    if (!up || claiming || running >= spec.slots || !(draining || pending.length > 0)) return;
    const all = draining;
    draining = false;
    claiming = true;
    const limit = all ? Math.min(spec.batch, spec.slots - running) : 1;
    host.log({ kind: 'asked' });
    host.claim({ limit, id: all ? null : (pending.shift() ?? null), exceptTenants: [...declined] }, (rows) => {
      claiming = false;
      host.log({ kind: 'answered', ids: rows.map(({ id }) => id) });
      for (const row of rows) work(row, jobs[row.id - 1]);
      if (all && rows.length > 0) draining = true;
      next();
    });
  }

  function next() {
    if (up) claim();
    else if (running === 0 && !claiming) host.exit(false);
  }

  function decline(tenant: string, declines: boolean) {
    if (declines) declined.add(tenant);
    else declined.delete(tenant);
    host.log({ kind: 'declines', tenants: [...declined] });
    if (!declines) drain();
  }

  function work(row: Claimed, job: JobSpec) {
    running++;
    const { tenantLimit } = spec;
    if (tenantLimit !== null) decline(job.tenant, true);
    if (typeof tenantLimit === 'number') host.at(host.now() + tenantLimit, () => decline(job.tenant, false));
    host.at(host.now() + job.workMs, () => {
      const retryAt = job.backoffMs !== null && row.attempts === 1 ? host.now() + job.backoffMs : null;
      row.finish(retryAt, () => {
        running--;
        host.log({ kind: 'finished', id: job.id, retryAt });
        if (tenantLimit === 'one-at-a-time') decline(job.tenant, false);
        if (spec.onHint === 'drain') draining = true;
        next();
      });
    });
  }

  function onHint({ id, queue }: Hint) {
    if (!listening || (queue !== null && !spec.queues.includes(queue))) return;
    const { ignoresHints: deaf, losesEveryNthHint: nth } = spec;
    if ((deaf && host.now() >= deaf.from && host.now() < deaf.to) || (nth && ++hints % nth === 0))
      return host.log({ kind: 'ignored-hint' });
    if (spec.onHint === 'drain') draining = true;
    else pending.push(spec.onHint === 'named-id' ? id : null);
    claim();
  }

  function listen() {
    host.listen(channelsOf(table, spec.queues), onHint, (pid) => {
      listening = true;
      host.log({ kind: 'listening', pid });
      if (spec.rescans) drain();
    });
  }

  function stopListening() {
    if (!listening) return;
    listening = false;
    host.log({ kind: 'not-listening' });
    host.closeListener();
  }

  function every(ms: number | null, action: () => void) {
    if (ms === null) return;
    host.at(host.now() + ms, () => {
      if (!up) return;
      action();
      every(ms, action);
    });
  }

  host.at(spec.startAt, () => {
    up = true;
    host.log({ kind: 'up' });
    if (spec.listens) listen();
    every(spec.pollMs, drain);
    every(spec.heartbeatMs, () => listening && host.heartbeat());
  });
  for (const { from, to } of spec.outages) {
    host.at(from, stopListening);
    host.at(to, listen);
  }
  if (spec.stopAt !== null)
    host.at(spec.stopAt, () => {
      up = false;
      stopListening();
      host.log({ kind: 'down' });
      if (spec.killed) host.exit(true);
      else next();
    });
}
