import type { InspectionResult, Reach, RowFact, Scope } from '../../../shared/evidence/evidence.ts';
import { LIMITS } from '../../../shared/limits.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { type Rank, rankOf } from '../../../shared/profiles/rank.ts';
import type { TextRow } from '../postgres/connection.ts';
import type { QueryConnection, Statement } from '../postgres/query-connection.ts';
import { mayBeLocked, withHolders } from './holders.ts';
import { partialReason } from './partial-reason.ts';
import { toMs, toRowFact } from './row-columns.ts';
import { type Mark, Statements } from './statements.ts';
import { Sweep } from './sweep.ts';

export const QUICK_HEAD_ROWS = 100;
const FRESH_ROWS = 1_000;
const RECENT_ROWS = 100;

export interface ReadRequest {
  scope: Scope;
  keys: readonly string[];
  /** The head is known to take longer than a statement may. */
  skipHead: boolean;
  /** Asked after the main read: which rows on show did it not come across? */
  leftover(seen: ReadonlyMap<string, unknown>): string[];
  /** Gets the first rows at once, when nothing else in the inspection could change them. */
  onFirst?(rows: RowFact[]): void;
}

type Part = 'named' | 'fresh' | 'recent' | 'head' | 'strays' | 'page' | 'moved' | 'bounds' | 'standing';

/** Does one inspection's reading, and says how far it saw. It judges nothing. */
export class TableReader {
  statements: Statements;
  /** Ready rows at the last read of the head, up to its cap and one more. */
  headSize = 0;
  readonly #query: QueryConnection;
  readonly #sweep = new Sweep();
  #top: Rank | null = null;
  #lastFull: Mark | null = null;
  #rowSecurity = true;

  constructor(query: QueryConnection, profile: Profile) {
    this.#query = query;
    this.statements = new Statements(profile);
  }

  async read(request: ReadRequest): Promise<{ result: InspectionResult; serverMs: number }> {
    const { scope, keys, onFirst } = request;
    const headCap = scope === 'full' ? LIMITS.headRows : QUICK_HEAD_ROWS;
    const plan = this.#plan(request, headCap);
    const answers = await this.#query.read([...plan.values()], (rows) => {
      const isFinal = (plan.has('named') || plan.has('fresh')) && !rows.some(mayBeLocked);
      if (isFinal && rows.length > 0) onFirst?.(this.#inListOrder(rows.map(toRowFact)));
    });
    const found = new Map([...plan.keys()].map((part, index) => [part, answers[index] as TextRow[]]));
    const standing = found.get('standing')?.[0] as TextRow;
    const [oldestTransaction = 0, nextTransaction = 0] = (standing.snapshot as string).split(':', 2).map(toXid);
    const rowSecurity = standing.secured === 't';
    this.#rowSecurity = rowSecurity;

    const head = found.get('head');
    const reach: Reach = { head: head !== undefined && head.length <= headCap, ...this.#newestReach(found) };
    if (head && (scope === 'full' || reach.head || this.headSize <= headCap)) this.headSize = head.length;
    const rows = new Map<string, TextRow>();
    collect(rows, head?.slice(0, headCap));
    for (const part of ['strays', 'page', 'moved', 'recent', 'fresh', 'named'] as const) collect(rows, found.get(part));

    const followUpBegan = performance.now();
    const leftover = request.leftover(rows).filter((key) => !rows.has(key));
    if (leftover.length > 0) collect(rows, (await this.#query.read([this.statements.byKey(leftover)]))[0]);
    const facts = await withHolders(this.#query, this.statements.profile, [...rows.values()]);
    const followUpMs =
      leftover.length > 0 || [...rows.values()].some(mayBeLocked) ? performance.now() - followUpBegan : 0;

    const bounds = found.get('bounds')?.[0];
    if (bounds) {
      this.#lastFull = { oldestTransaction, time: standing.began as string };
      const finished = this.#sweep.advance(bounds, this.#lastFull, this.statements.profile.key.indexed !== false);
      if (finished && reach.head) reach.table = { finished };
    }
    const { profile } = this.statements;
    const serverTime = toMs(standing.time) as number;
    return {
      serverMs: serverTime - (toMs(standing.began) as number) + followUpMs,
      result: {
        serverTime,
        nextTransaction,
        rowSecurity,
        mayUpdate: standing.updatable === 't',
        rows: this.#inListOrder(facts),
        missing: [...new Set([...keys, ...leftover])].filter((key) => !rows.has(key)),
        reach,
        partial: partialReason({ profile, rowSecurity, headCap, ...request, wholeHead: reach.head }),
      },
    };
  }

  #plan({ scope, keys, skipHead }: ReadRequest, headCap: number): Map<Part, Statement> {
    const { statements } = this;
    const plan = new Map<Part, Statement>();
    const ranked = statements.profile.newest !== null;
    const wide = scope === 'quick' || scope === 'full';
    if (keys.length > 0) plan.set('named', statements.byKey(keys));
    if (ranked && scope !== 'recheck') {
      plan.set('fresh', statements.newest('>', this.#top, this.#freshCap));
      if (wide && this.#top !== null) plan.set('recent', statements.newest('<=', this.#top, RECENT_ROWS));
    }
    if (wide && !skipHead) plan.set('head', statements.head(headCap + 1));
    if (scope === 'full') {
      const { strays } = statements.profile;
      if (strays && !skipHead) plan.set('strays', statements.where(strays, QUICK_HEAD_ROWS));
      const { bounds, rows } = this.#sweep.next(statements);
      plan.set('bounds', bounds).set('page', rows);
      const hasHiddenTail = skipHead || this.headSize > LIMITS.headRows;
      if (ranked && hasHiddenTail && this.#lastFull) plan.set('moved', statements.newestMoved(this.#lastFull));
    }
    return plan.set('standing', statements.standing(this.#rowSecurity || scope === 'full'));
  }

  /** At the first look every row is above the top, and old finished ones are of little interest. */
  get #freshCap(): number {
    return this.#lastFull ? FRESH_ROWS : RECENT_ROWS;
  }

  /** Also moves the top to the newest row seen. */
  #newestReach(found: ReadonlyMap<Part, TextRow[]>): Pick<Reach, 'newest'> {
    const [fresh, recent] = [found.get('fresh'), found.get('recent')];
    if (!fresh) return {};
    const rank = (row: TextRow | undefined) => (row ? rankOf(toRowFact(row), this.statements.profile) : null);
    let above = this.#top;
    if (fresh.length === this.#freshCap) above = rank(fresh.at(-1));
    else if (recent) above = recent.length === RECENT_ROWS ? rank(recent.at(-1)) : null;
    const wasCapped = fresh.length === this.#freshCap || recent?.length === RECENT_ROWS;
    if (fresh.length > 0 || recent) this.#top = rank(fresh[0] ?? recent?.[0]);
    // A row stamped `infinity` has no rank to stop at.
    return wasCapped && above === null ? {} : { newest: { above: above === null ? null : String(above) } };
  }

  /** Oldest first, so that the newest row ends up at the live edge. */
  #inListOrder(facts: RowFact[]): RowFact[] {
    const { profile } = this.statements;
    if (facts.length === 1) return facts;
    if (profile.newest === null) return facts.sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
    const ranked = facts.map((fact) => ({ fact, rank: rankOf(fact, profile) ?? 0n }));
    return ranked.sort((a, b) => (a.rank < b.rank ? -1 : Number(a.rank > b.rank))).map(({ fact }) => fact);
  }
}

function collect(into: Map<string, TextRow>, rows: readonly TextRow[] = []): void {
  for (const row of rows) if (row.id !== null) into.set(row.id as string, row);
}

/** Row versions carry only the low 32 bits of a transaction id. */
function toXid(xid8: string): number {
  return Number(BigInt.asUintN(32, BigInt(xid8)));
}
