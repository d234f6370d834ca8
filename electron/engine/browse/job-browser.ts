import {
  BROWSE_LIMITS,
  type Job,
  type JobPage,
  type Overview,
  type PageRequest,
} from '../../../shared/contract/browse.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import { type Profile, tableLabel } from '../../../shared/profiles/profile.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Target } from '../connect/target.ts';
import { causeOf, codeOf, isTimeout, SQLSTATE } from '../postgres/errors.ts';
import { ON_DEMAND_IDLE_MS, QueryConnection } from '../postgres/query-connection.ts';
import { cancellable, type Read } from './cancellable.ts';
import { nameConditions } from './conditions.ts';
import { type Layout, readLayout } from './layout.ts';
import { readOverview } from './overview.ts';
import { findJob, readPage, TIME_LIMIT, type Watch } from './page.ts';

/**
 * Browses on a connection of its own, opened on demand, so that a search holds up neither the ledger nor `why`.
 * Every failure is a UserError.
 */
export class JobBrowser {
  readonly query: QueryConnection;
  readonly #target: Target;
  readonly #searchMs: number;
  readonly #layouts = new WeakMap<Profile, Layout>();
  readonly #closing = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();

  constructor(target: Target, searchMs: number = BROWSE_LIMITS.searchMs) {
    this.#searchMs = searchMs;
    this.#target = target;
    this.query = new QueryConnection(target, 'doorbell browse', ON_DEMAND_IDLE_MS);
  }

  overview(profile: Profile): Promise<Overview> {
    return this.#call(profile, [], readOverview);
  }

  /** Aborting `watch.signal` cancels the statement on the server; the page then resolves with what was found. */
  page(profile: Profile, request: PageRequest, watch: Watch = {}): Promise<JobPage> {
    const clock = new AbortController();
    const timer = setTimeout(() => clock.abort(TIME_LIMIT), this.#searchMs);
    const signals = watch.signal ? [watch.signal, clock.signal] : [clock.signal];
    const page = this.#call(profile, signals, (read, layout) => readPage(read, layout, request, watch));
    return page.finally(() => clearTimeout(timer));
  }

  /** Null when no such job is visible. */
  detail(profile: Profile, id: string): Promise<Job | null> {
    return this.#call(profile, [], async (read, layout) => {
      const key = parseKey(id, profile.key.type);
      return key === null ? null : findJob(read, layout, key, {}, LIMITS.jobValueBytes);
    });
  }

  /** Also true if the table is too large to tell. */
  hasQueue(profile: Profile, queue: string): Promise<boolean> {
    return this.#call(profile, [], async (read, { from }) => {
      const began = performance.now();
      const text = `SELECT FROM ${from} WHERE ${nameConditions(profile, { queue })} LIMIT 1`;
      return read({ text }).then(
        ([rows]) => rows?.length === 1,
        (error) => isTimeout(error, began) || Promise.reject(error),
      );
    });
  }

  /** For other long reads of the table, which then share this connection and its way to cancel. */
  run<Answer>(profile: Profile, signal: AbortSignal, work: (read: Read) => Promise<Answer>): Promise<Answer> {
    return this.#call(profile, [signal], work);
  }

  suspend(): Promise<void> {
    return this.query.disconnect();
  }

  resume(): void {
    this.query.reopen();
  }

  /** Cancels whatever is under way. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#calls);
    await this.query.disconnect();
  }

  async #call<Answer>(
    profile: Profile,
    signals: AbortSignal[],
    work: (read: Read, layout: Layout) => Promise<Answer>,
  ): Promise<Answer> {
    const read = cancellable(this.query, this.#target, AbortSignal.any([...signals, this.#closing.signal]));
    const call = this.#layoutOf(profile).then((layout) => work(read, layout));
    this.#calls.add(call);
    try {
      return await call;
    } catch (error) {
      // The table may have been altered.
      this.#layouts.delete(profile);
      if (error instanceof UserError) throw error;
      const code = codeOf(error) === SQLSTATE.insufficientPrivilege ? 'denied' : undefined;
      throw new UserError(`The jobs in ${tableLabel(profile)} could not be read: ${causeOf(error)}.`, { code });
    } finally {
      this.#calls.delete(call);
    }
  }

  async #layoutOf(profile: Profile): Promise<Layout> {
    const layout = this.#layouts.get(profile) ?? (await readLayout(this.query, profile));
    this.#layouts.set(profile, layout);
    return layout;
  }
}
