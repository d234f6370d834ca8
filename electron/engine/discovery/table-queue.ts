import type { QueueRequest } from '../../../shared/contract/connections.ts';
import type { RowFact } from '../../../shared/evidence/evidence.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { TableName } from '../profiles/find-table.ts';
import type { Loaded } from './queue.ts';
import type { Move } from './status-meanings.ts';
import { analyseTable, type TableAnalysis } from './table-analysis.ts';
import { tableProfile } from './table-profile.ts';
import { SampledRows } from './table-sample.ts';
import type { StatusValue } from './words.ts';

/** A smaller sample may not show every kind of row. */
const ENOUGH_ROWS = 50;
const MOST_IDS = 50;
const MOST_MOVES = 200;
const FIRST_REST_MS = 500;
const LONGEST_REST_MS = 60_000;
/** A creation time this far ahead of Doorbell's clock is in the wrong zone. */
const AHEAD_MS = 600_000;

/** A hand-made table's profile, which gets better as rows show what the schema left open. */
export class TableQueue {
  profile: Profile;
  analysis: TableAnalysis;
  readonly #query: QueryConnection;
  readonly #request: QueueRequest;
  #moves = new Map<string, Move>();
  /** The rows that raised a question since the last study. */
  #ids = new Set<string>();
  #metStatuses = new Set<StatusValue>();
  #restMs = FIRST_REST_MS;
  #studiedAt = 0;

  static async open(query: QueryConnection, table: TableName, request: QueueRequest): Promise<TableQueue> {
    return new TableQueue(query, request, await analyseTable(query, table, { corrections: request.corrections }));
  }

  private constructor(query: QueryConnection, request: QueueRequest, analysis: TableAnalysis) {
    this.#query = query;
    this.#request = request;
    this.analysis = analysis;
    this.profile = this.#profileOf(analysis);
  }

  get loaded(): Loaded {
    return { profile: this.profile, version: this.analysis.shape.version };
  }

  /** When, by `performance.now()`, the rows seen are worth another study. Null if they raise no question. */
  get analysisDueAt(): number | null {
    return this.#ids.size > 0 ? this.#studiedAt + this.#restMs : null;
  }

  /** `from` is the row's former status, and `isNew` says that it was inserted while Doorbell watched. */
  notice({ id, state, status, createdAt }: RowFact, from: StatusValue | undefined, isNew: boolean): void {
    const { roles, statuses, sample, provisional } = this.analysis;
    if (state === 'gone') return;
    if (roles.status && (from === undefined ? isNew : from !== status)) {
      const name = JSON.stringify([from === undefined, from, status]);
      const move = this.#moves.get(name) ?? { from, to: status, count: 0 };
      if (move.count++ > 0 || this.#moves.size < MOST_MOVES) this.#moves.set(name, move);
    }
    const spelled = roles.status?.type === 'bpchar' ? (status?.trimEnd() ?? null) : status;
    const isNewStatus =
      roles.status &&
      !statuses.includes(spelled) &&
      !this.#metStatuses.has(spelled) &&
      this.#metStatuses.size < MOST_MOVES;
    if (isNewStatus) this.#metStatuses.add(spelled);
    const tellsZone = roles.zone && (roles.zone.or ? isNew : (createdAt ?? 0) > Date.now() + AHEAD_MS);
    if (isNewStatus) this.#restMs = FIRST_REST_MS;
    else if (this.#ids.size >= MOST_IDS) return;
    // A row that was there at the last study has nothing to add, unless the sample left it out.
    const hasMoved = isNew || from !== undefined;
    const isThin = hasMoved && new SampledRows(sample).count < ENOUGH_ROWS;
    if (isNewStatus || tellsZone || provisional || state === 'unknown' || isThin) this.#ids.add(id);
  }

  /** `migrated`: the schema has changed, so that what rows showed before may no longer hold. */
  async analyseAgain(migrated: boolean): Promise<Loaded> {
    const { analysis, profile } = this;
    const ids = migrated ? [] : [...this.#ids];
    this.#ids.clear();
    this.#studiedAt = performance.now();
    this.#restMs = Math.min(2 * this.#restMs, LONGEST_REST_MS);
    const options = { corrections: this.#request.corrections, before: analysis, moves: [...this.#moves.values()], ids };
    let next = await analyseTable(this.#query, analysis.shape, options);
    if (
      next.roles.status?.position !== analysis.roles.status?.position ||
      next.roles.status?.type !== analysis.roles.status?.type
    ) {
      this.#moves.clear();
      if (migrated)
        next = await analyseTable(this.#query, analysis.shape, {
          ...options,
          moves: [],
          before: { ...analysis, claims: [], sample: { ...analysis.sample, patterns: [] } },
        });
    }
    // A trigger that is dropped or switched off is a fault to report, so the hints that it sent are still expected.
    const hadTrigger = ringsOf(analysis) !== '[]' || profile.channels.length > 0;
    const keepsHints = hadTrigger && (ringsOf(next) === '[]' || ringsOf(next) === ringsOf(analysis));
    const { channels, payload, promise } = profile;
    this.analysis = next;
    this.profile = { ...this.#profileOf(next), ...(keepsHints && { channels, payload, promise }) };
    if (JSON.stringify(this.profile) !== JSON.stringify(profile)) this.#restMs = FIRST_REST_MS;
    return this.loaded;
  }

  #profileOf({ shape, roles, statuses }: TableAnalysis): Profile {
    const profile = tableProfile(shape, roles, statuses, this.#request);
    if (!this.#request.corrections?.silent) return profile;
    return { ...profile, channels: [], channelsSql: undefined, promise: { on: ['insert'], sameTransaction: false } };
  }
}

function ringsOf({ shape }: TableAnalysis): string {
  const rings = shape.triggers.filter(({ onInsert }) => onInsert).flatMap((trigger) => trigger.rings);
  return JSON.stringify([...rings, ...shape.computedChannels]);
}
