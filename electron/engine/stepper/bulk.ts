// Retries, releases or cancels many jobs, in short transactions on a connection of its own.
import { BROWSE_LIMITS, type JobFilter } from '../../../shared/contract/browse.ts';
import type { BulkRequest } from '../../../shared/contract/stepper.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import {
  type BulkAction,
  type BulkPlan,
  type BulkProgress,
  type BulkResult,
  MOST_BULK_JOBS,
  type SkippedJobs,
} from '../../../shared/steps/bulk.ts';
import { UserError } from '../../../shared/user-error.ts';
import { count } from '../../../shared/wording.ts';
import { JobBrowser } from '../browse/job-browser.ts';
import { keyOf } from '../inspection/row-columns.ts';
import { Connection } from '../postgres/connection.ts';
import { causeOf } from '../postgres/errors.ts';
import type { Statement } from '../postgres/query-connection.ts';
import { beginWrite } from './actor.ts';
import type { StepOwner } from './context.ts';
import { APPLIES_TO, eligible, outcomeColumns, PAST_TENSE, wrongOutcome, wrongRowCount } from './job-rules.ts';
import { writeRefusal } from './refusals.ts';
import { ringFor, selectJobs, write } from './statements.ts';

const LISTED_JOBS = 5;
/** A batch holds its row locks until it commits, so its size follows how long the last one took. */
const BATCH = { first: 10, most: 500, aimMs: 300, roundTrips: 3 };
/** Each is a line in the server's log, and so many mean that the rest would fail too. */
const MOST_ERRORS = 20;

/** Where a filter names no state. A cancelled job is revived only when that is asked for. */
const DEFAULT_STATES: Record<BulkAction, JobFilter['state'][]> = {
  retry: ['failed'],
  release: ['running'],
  cancel: ['ready', 'scheduled'],
};

/** What a plan's run will do: the statements that were shown, on the jobs that were counted. */
interface Work {
  action: BulkAction;
  profile: Profile;
  jobs: string[];
  lock(jobs: string[]): Statement;
  ring(jobs: string[]): Statement[];
}

export class BulkActions {
  progress: BulkProgress | null = null;
  readonly #owner: StepOwner;
  #plans = 0;
  #planned: (Work & { id: number }) | null = null;
  #stop = new AbortController();
  #running: Promise<unknown> = Promise.resolve();

  constructor(owner: StepOwner) {
    this.#owner = owner;
  }

  /** Only reads, so it needs no arming. It replaces the plan before it. */
  async plan({ action, jobs: named, filter }: BulkRequest): Promise<BulkPlan> {
    const context = this.#owner.context();
    const { profile, channels, readConnection } = context;
    if (!profile) throw new UserError('No table is chosen.');
    const refusal = writeRefusal([action], profile, context.mayUpdate);
    if (refusal) throw new UserError(refusal);
    if (this.progress) throw new UserError(`A ${this.progress.action} is under way; wait for it, or stop it.`);
    this.#stop.abort();
    this.#stop = new AbortController();
    const id = ++this.#plans;

    const browser = new JobBrowser(this.#owner.target);
    const candidates = named
      ? parseKeys(named, profile)
      : await matching(browser, profile, { action, filter }, this.#stop.signal).finally(() => browser.close());
    const condition = eligible(action, profile, context);
    const jobs: string[] = [];
    const leftAlone = new SkippedByReason();
    for (let from = 0; from < candidates.length; from += LIMITS.keysPerRead) {
      const some = candidates.slice(from, from + LIMITS.keysPerRead);
      const { text, values } = selectJobs(profile, `${keyOf(profile)} AS id, ${condition} AS eligible`, some);
      const rows = await readConnection.rows(text, values).catch((error) => {
        throw new UserError(`The jobs could not be read: ${causeOf(error)}.`);
      });
      const found = new Map(rows.map((row) => [row.id, row.eligible === 't']));
      for (const job of some) {
        if (found.get(job)) jobs.push(job);
        else leftAlone.add(job, found.has(job) ? APPLIES_TO[action] : 'this role sees no such row');
      }
    }

    const [channel] = channels;
    const payload = context.safePayload();
    const fixed = { ...context, safePayload: () => payload };
    const ringsSafely = action !== 'cancel' && channel !== undefined && payload !== null;
    const work: Work = {
      action,
      profile,
      jobs,
      lock: (some) =>
        selectJobs(profile, `${keyOf(profile)} AS id`, some, ` AND ${condition}\nFOR UPDATE OF j SKIP LOCKED`),
      ring: (some) => (ringsSafely && ringFor(some, channel, fixed)) || [],
    };
    if (id === this.#plans) this.#planned = { ...work, id };
    const statements = [...write(action, '', profile), ...work.ring([''])];
    return {
      id,
      action,
      count: jobs.length,
      jobs: jobs.slice(0, LISTED_JOBS),
      leftAlone: leftAlone.list,
      sql: statements.map(({ text }) => text),
      ringing: action === 'cancel' ? null : describeRinging(profile, channel, ringsSafely),
    };
  }

  /** A plan runs once. */
  run(planId: number): Promise<BulkResult> {
    const work = this.#planned;
    if (!this.#owner.isArmed()) return Promise.reject(new UserError('Writes are not armed.'));
    if (work?.id !== planId || this.progress)
      return Promise.reject(new UserError('That count is out of date; ask for the action again.'));
    this.#planned = null;
    this.#stop = new AbortController();
    const result = this.#runBatches(work, this.#stop.signal).finally(() => this.#report(null));
    this.#running = result;
    return result;
  }

  /** Ends a count at once, and a run after the batch under way. What is committed stays. */
  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#running;
  }

  #report(progress: BulkProgress | null): void {
    this.progress = progress;
    this.#owner.session.reconcileSoon();
    this.#owner.changed();
  }

  async #runBatches(work: Work, stop: AbortSignal): Promise<BulkResult> {
    const { action, jobs } = work;
    const leftAlone = new SkippedByReason();
    let pending = jobs;
    let changed = 0;
    let errors = 0;
    let stopped: string | null = null;
    let connection: Connection | undefined;
    this.#report({ action, done: 0, total: jobs.length });
    try {
      connection = await Connection.open(this.#owner.target, 'doorbell bulk', stop);
      // A smaller batch would not shorten its round trips, so their time does not count.
      const pingedAt = performance.now();
      await connection.query('SELECT 1');
      const networkMs = BATCH.roundTrips * (performance.now() - pingedAt);
      for (let size = BATCH.first; pending.length > 0 && !stop.aborted && errors < MOST_ERRORS; ) {
        const batch = pending.slice(0, size);
        const startedAt = performance.now();
        const { committed, left, failed } = await runBatch(connection, work, batch);
        const pace = BATCH.aimMs / Math.max(1, performance.now() - startedAt - networkMs);
        size = Math.max(1, Math.min(BATCH.most, Math.floor(size * Math.min(pace, failed ? 1 : 4))));
        for (const [job, reason] of left) leftAlone.add(job, reason);
        const rest = batch.filter((job) => !left.has(job));
        if (committed) changed += rest.length;
        if (failed) errors++;
        pending = [...(committed ? [] : rest), ...pending.slice(batch.length)];
        this.#report({ action, done: jobs.length - pending.length, total: jobs.length });
      }
      if (pending.length > 0) stopped = stop.aborted ? 'It was stopped' : `The server refused ${MOST_ERRORS} jobs`;
    } catch (error) {
      stopped = error instanceof UserError ? error.message : `It could not go on (${causeOf(error)})`;
    } finally {
      await connection?.close();
    }
    stopped &&= `${stopped}, with ${count(pending.length, 'job')} to go.`;
    const were = changed === 1 ? 'was' : 'were';
    const message = `${count(changed, 'job')} ${were} ${PAST_TENSE[action]}.${stopped ? ` ${stopped}` : ''}`;
    return { action, changed, leftAlone: leftAlone.list, stopped, message };
  }
}

/** Through the browser, so that a filter means here exactly what it means in the list of jobs. */
async function matching(
  browser: JobBrowser,
  profile: Profile,
  { action, filter = {} }: BulkRequest,
  signal: AbortSignal,
): Promise<string[]> {
  const jobs = new Set<string>();
  for (const state of filter.state ? [filter.state] : DEFAULT_STATES[action]) {
    let after: string | undefined;
    do {
      const request = { filter: { ...filter, state }, after, limit: BROWSE_LIMITS.pageRows };
      const page = await browser.page(profile, request, { signal });
      if (page.stopped === 'time-limit') throw new UserError('Counting the jobs took too long; narrow the filter.');
      if (page.stopped) throw new UserError('The count was stopped, and nothing was changed.');
      for (const { id } of page.jobs) jobs.add(id);
      if (jobs.size > MOST_BULK_JOBS)
        throw new UserError(`More than ${count(MOST_BULK_JOBS, 'job')} match, which is the limit; narrow the filter.`);
      after = page.next ?? undefined;
    } while (after !== undefined);
  }
  // The list is newest first, and a job's new due time should keep its place in the queue.
  return [...jobs].reverse();
}

/**
 * One transaction, in three round trips. If a job does not take the change, all of it is rolled back and that job is
 * named in `left`, so that the others can be tried again without it.
 */
async function runBatch(connection: Connection, { action, profile, lock, ring }: Work, batch: string[]) {
  const send = ({ text, values }: Statement) => connection.query(text, values);
  const [, { rows }] = await Promise.all([connection.script(beginWrite(LIMITS.statementMs)), send(lock(batch))]);
  const locked = new Set(rows.map(({ id }) => id));
  const jobs = batch.filter((job) => locked.has(job));
  const left = new Map(
    batch.flatMap((job) => (locked.has(job) ? [] : [[job, 'it was locked, or had changed since it was counted']])),
  );
  const skipped = left.size;

  const [writes, check] = connection.together(
    () =>
      [
        jobs.map((job) => Promise.all(write(action, job, profile).map(send))),
        Promise.all(
          [selectJobs(profile, outcomeColumns(profile), jobs), ...(jobs.length > 0 ? ring(jobs) : [])].map(send),
        ),
      ] as const,
  );
  const [outcomes] = await Promise.all([Promise.allSettled(writes), check.catch(() => {})]);
  // Every statement after the first error fails too, and says nothing of its own job.
  const firstError = outcomes.findIndex(({ status }) => status === 'rejected');
  const failure = outcomes[firstError];
  if (failure?.status === 'rejected') {
    if (!connection.isOpen) throw failure.reason;
    left.set(jobs[firstError] as string, `the server refused it: ${causeOf(failure.reason)}`);
  } else {
    const after = new Map((await check)[0]?.rows.map((row) => [row.id, row]));
    for (const [index, job] of jobs.entries()) {
      const [written] = await (writes[index] ?? []);
      const reason = (written && wrongRowCount(written.rowCount)) || wrongOutcome(action, after.get(job));
      if (reason) left.set(job, reason);
    }
  }

  const committed = left.size === skipped;
  await connection.query(committed ? 'COMMIT' : 'ROLLBACK').catch((error) => {
    if (!committed || connection.isOpen) throw error;
    throw new UserError(
      `No answer came to the commit of ${count(jobs.length, 'more job')} (${causeOf(error)}), so they may have been changed`,
    );
  });
  return { committed, left, failed: firstError >= 0 };
}

function parseKeys(ids: readonly string[], { key }: Profile): string[] {
  const keys = ids.map((id) => parseKey(id, key.type));
  if (keys.includes(null)) throw new UserError(`A job's id must be a key of type ${key.type}, and one is not.`);
  return [...new Set(keys as string[])];
}

function describeRinging({ actions }: Profile, channel: string | undefined, ringsSafely: boolean): string {
  if (ringsSafely) return `Each batch rings the channel ${channel} as it commits.`;
  if (actions.notify?.onUpdate) return "The table's own trigger rings for them.";
  const why = channel === undefined ? 'the queue has no channel' : 'no payload is known to be safe for its workers';
  return `Nothing will be rung, because ${why}. A worker finds them at its next hint or poll.`;
}

class SkippedByReason {
  readonly #byReason = new Map<string, SkippedJobs>();

  get list(): SkippedJobs[] {
    return [...this.#byReason.values()];
  }

  add(job: string, reason: string): void {
    const entry = this.#byReason.get(reason) ?? { reason, count: 0, jobs: [] };
    this.#byReason.set(reason, entry);
    if (entry.count++ < LISTED_JOBS) entry.jobs.push(job);
  }
}
