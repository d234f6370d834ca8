import type { Change } from '../../../shared/ledger/entries.ts';
import type { ActorState, InsertColumn, OwnSql, StepperState, StepRecord } from '../../../shared/steps/state.ts';
import { ACTORS, type ActorName, type Step, stepsOf } from '../../../shared/steps/step.ts';
import { messageOf } from '../../../shared/user-error.ts';
import type { Target } from '../connect/target.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import type { Journal } from '../session/journal.ts';
import { Subscribers } from '../subscribers.ts';
import { waitAtMost } from '../waiting.ts';
import { printStatement } from './actor.ts';
import { Director } from './director.ts';
import { insertColumns } from './insert-columns.ts';
import { liveWorkers, takenByWorker } from './notices.ts';
import { checkOwnSql } from './own-sql.ts';
import { refusalOf } from './permits.ts';
import type { Result, Stage } from './scene.ts';
import { statementsOf } from './statements.ts';

const KEPT_RECORDS = 1_000;

interface Wiring {
  target: Target;
  journal: Journal;
  onlooker: QueryConnection;
  holdMs: number;
  isArmed(): boolean;
  /** The listener has a route of its own, so its proof says nothing about the actors'. */
  listensElsewhere: boolean;
  /** A step has changed what the table shows. */
  onMoved(): void;
}

/** A debugger for the queue: a producer and two workers, each on a connection of its own. */
export class Stepper {
  records: StepRecord[] = [];
  revision = 0;
  readonly #wiring: Wiring;
  readonly #directors: Record<ActorName, Director>;
  readonly #subscribers = new Subscribers<StepRecord | null>();
  readonly #inserted = new Set<string>();
  /** Jobs that P inserted and that neither A nor B has touched. */
  readonly #untaken = new Set<string>();
  #ownSql: OwnSql = {};
  #numbered = 0;
  #warning: string | undefined;

  constructor(wiring: Wiring) {
    this.#wiring = wiring;
    const direct = (name: ActorName) =>
      new Director(name, {
        ...wiring,
        stage: () => this.#stage,
        record: (step, asked, result, sql) => this.#record(name, step, asked, result, sql),
        changed: () => this.changed(),
      });
    this.#directors = { P: direct('P'), A: direct('A'), B: direct('B') };
    wiring.journal.subscribe((changes, { type }) => {
      if (type !== 'hint') this.#follow(changes);
    });
  }

  get state(): StepperState {
    const [P, A, B] = ACTORS.map((name) => this.#stateOf(name)) as [ActorState, ActorState, ActorState];
    const warning = liveWorkers(this.#wiring.journal.diagnosis);
    return { armed: this.#wiring.isArmed(), actors: { P, A, B }, warning, ownSql: this.#ownSql };
  }

  subscribe(subscriber: (record: StepRecord | null) => void): () => void {
    return this.#subscribers.add(subscriber);
  }

  /** With `ask`, finishing a job that Doorbell did not insert is refused until it is confirmed. */
  run(step: Step, { ask = false } = {}): Promise<StepRecord> {
    return this.#directors[step.actor].run(step, ask && !step.confirmed);
  }

  preview(step: Step): { refusal: string | null; sql: string[] } {
    const { actor } = this.#directors[step.actor];
    const stage = this.#stage;
    const opens = !actor.transaction && !['commit', 'rollback', 'extend'].includes(step.step);
    try {
      const sql = statementsOf(step, actor, stage).map(printStatement);
      return { refusal: refusalOf(step, actor, stage), sql: opens ? ['BEGIN', ...sql] : sql };
    } catch (error) {
      return { refusal: messageOf(error), sql: [] };
    }
  }

  async columns(): Promise<InsertColumn[]> {
    const { profile } = this.#wiring.journal.ledger;
    return profile && !this.#ownSql.enqueue ? insertColumns(this.#wiring.onlooker, profile) : [];
  }

  setOwnSql({ enqueue, claim }: OwnSql): void {
    this.#ownSql = { enqueue: checkOwnSql('enqueue', enqueue), claim: checkOwnSql('claim', claim) };
    this.changed();
  }

  async rollBackAll(): Promise<void> {
    await Promise.all(ACTORS.map((name) => this.#directors[name].rollBack()));
  }

  async resolutions(withinMs: number): Promise<void> {
    await waitAtMost(Promise.all(ACTORS.map((name) => this.#directors[name].resolved())), withinMs);
  }

  /** Rolls back and disconnects. What the actors hold by a committed claim stays theirs. */
  async leave(): Promise<void> {
    await Promise.all(ACTORS.map((name) => this.#directors[name].leave()));
    this.changed();
  }

  async reset(): Promise<void> {
    await this.leave();
    for (const name of ACTORS) this.#directors[name].forget();
    this.#inserted.clear();
    this.#untaken.clear();
    this.changed();
  }

  stopResolving(): void {
    for (const name of ACTORS) this.#directors[name].stopResolving();
  }

  changed(record: StepRecord | null = null): void {
    this.revision++;
    this.#subscribers.tell(record);
  }

  get #stage(): Stage {
    const { journal, onlooker, isArmed, listensElsewhere } = this.#wiring;
    const { profile, listener, mayUpdate } = journal.ledger;
    const actors = ACTORS.map((name) => this.#directors[name].actor);
    const proxied = actors.some(({ pid, connection }) => pid !== null && pid !== connection?.handshakePid);
    return {
      armed: isArmed(),
      profile,
      mayUpdate,
      channels: [...new Set([...(profile?.channels ?? []), ...listener.channels])],
      pooled: listener.obstacle === 'pooler' || (proxied && listensElsewhere),
      ownSql: this.#ownSql,
      actors,
      inserted: this.#inserted,
      onlooker,
    };
  }

  #stateOf(name: ActorName): ActorState {
    const { pid, transaction, disposition, holding, listening, heard, busy } = this.#directors[name].actor;
    const rows = [...(transaction?.lockedRows ?? [])].slice(0, 20).map((id) => `row ${id}`);
    return {
      pid,
      transaction: transaction ? (transaction.failed ? 'failed' : 'open') : 'none',
      openedAt: transaction?.openedAt ?? null,
      expiresAt: transaction?.expiresAt ?? null,
      disposition,
      holding: [...holding.keys()],
      locks: transaction && !transaction.failed ? [...rows, ...transaction.locks] : [],
      listening,
      heard,
      busy,
      steps: stepsOf(name).map((step) => ({ step, ...this.preview({ actor: name, step }) })),
    };
  }

  #record(
    actor: ActorName,
    step: StepRecord['step'],
    asked: Step | null,
    result: Result,
    sql: string[] = [],
  ): StepRecord {
    const base = { type: 'step', number: ++this.#numbered, at: Date.now(), actor, step, asked, sql } as const;
    const record: StepRecord = { ...base, ...result, outcome: result.outcome ?? 'ok', jobs: result.jobs ?? [] };
    if (record.outcome === 'ok' && step === 'insert') {
      for (const id of record.jobs) this.#untaken.add(id);
      record.notice = (!asked?.silently && liveWorkers(this.#wiring.journal.diagnosis)) || undefined;
    }
    if (actor !== 'P' && (step === 'claim' || step === 'drain')) for (const id of record.jobs) this.#untaken.delete(id);
    this.records = [...this.records.slice(1 - KEPT_RECORDS), record];
    this.changed(record);
    return record;
  }

  #follow(changes: readonly Change[]): void {
    for (const change of changes) {
      if (change.type !== 'row' || !['running', 'done', 'failed', 'gone'].includes(change.state)) continue;
      if (!this.#untaken.delete(change.id)) continue;
      const notice = takenByWorker(change.id, change.state);
      // After the row's own change has been passed on.
      queueMicrotask(() => this.#record('P', 'notice', null, { message: notice.message, jobs: [change.id], notice }));
    }
    const warning = liveWorkers(this.#wiring.journal.diagnosis)?.message;
    if (warning === this.#warning) return;
    this.#warning = warning;
    this.changed();
  }
}
