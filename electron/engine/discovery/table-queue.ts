import type { QueueRequest } from '../../../shared/contract/connections.ts';
import type { RowFact } from '../../../shared/evidence/evidence.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { Loaded } from '../profiles/queue.ts';
import type { Move } from './status-meanings.ts';
import { tableProfile } from './table-profile.ts';
import { SampledRows } from './table-sample.ts';
import type { TableName } from './table-shape.ts';
import { type Study, studyTable } from './table-study.ts';
import type { Status } from './words.ts';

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
  study: Study;
  readonly #query: QueryConnection;
  readonly #request: QueueRequest;
  #moves = new Map<string, Move>();
  /** The rows that raised a question since the last study. */
  #ids = new Set<string>();
  #metStatuses = new Set<Status>();
  #restMs = FIRST_REST_MS;
  #studiedAt = 0;

  static async open(query: QueryConnection, table: TableName, request: QueueRequest): Promise<TableQueue> {
    return new TableQueue(query, request, await studyTable(query, table, { corrections: request.corrections }));
  }

  private constructor(query: QueryConnection, request: QueueRequest, study: Study) {
    this.#query = query;
    this.#request = request;
    this.study = study;
    this.profile = this.#profileOf(study);
  }

  get loaded(): Loaded {
    return { profile: this.profile, version: this.study.shape.version };
  }

  /** When, by `performance.now()`, the rows seen are worth another study. Null if they raise no question. */
  get studyDueAt(): number | null {
    return this.#ids.size > 0 ? this.#studiedAt + this.#restMs : null;
  }

  /** `from` is the row's former status, and `isNew` says that it was inserted while Doorbell watched. */
  notice({ id, state, status, createdAt }: RowFact, from: Status | undefined, isNew: boolean): void {
    const { roles, statuses, sample, provisional } = this.study;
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
  async studyAgain(migrated: boolean): Promise<Loaded> {
    const { study, profile } = this;
    const ids = migrated ? [] : [...this.#ids];
    this.#ids.clear();
    this.#studiedAt = performance.now();
    this.#restMs = Math.min(2 * this.#restMs, LONGEST_REST_MS);
    const options = { corrections: this.#request.corrections, before: study, moves: [...this.#moves.values()], ids };
    let next = await studyTable(this.#query, study.shape, options);
    if (
      next.roles.status?.position !== study.roles.status?.position ||
      next.roles.status?.type !== study.roles.status?.type
    ) {
      this.#moves.clear();
      if (migrated)
        next = await studyTable(this.#query, study.shape, {
          ...options,
          moves: [],
          before: { ...study, claims: [], sample: { ...study.sample, patterns: [] } },
        });
    }
    // A trigger that is dropped or switched off is a fault to report, so the hints that it sent are still expected.
    const hadTrigger = ringsOf(study) !== '[]' || profile.channels.length > 0;
    const keepsHints = hadTrigger && (ringsOf(next) === '[]' || ringsOf(next) === ringsOf(study));
    const { channels, payload, promise } = profile;
    this.study = next;
    this.profile = { ...this.#profileOf(next), ...(keepsHints && { channels, payload, promise }) };
    if (JSON.stringify(this.profile) !== JSON.stringify(profile)) this.#restMs = FIRST_REST_MS;
    return this.loaded;
  }

  #profileOf({ shape, roles, statuses }: Study): Profile {
    const profile = tableProfile(shape, roles, statuses, this.#request);
    if (!this.#request.corrections?.silent) return profile;
    return { ...profile, channels: [], channelsSql: undefined, promise: { on: ['insert'], sameTransaction: false } };
  }
}

function ringsOf({ shape }: Study): string {
  const rings = shape.triggers.filter(({ onInsert }) => onInsert).flatMap((trigger) => trigger.rings);
  return JSON.stringify([...rings, ...shape.computedChannels]);
}
