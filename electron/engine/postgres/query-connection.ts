import { LIMITS } from '../../../shared/limits.ts';
import type { Target } from '../connect/target.ts';
import { Connection, type Parameter, type TextRow } from './connection.ts';

export interface Statement {
  text: string;
  values?: readonly Parameter[];
}

// SET LOCAL only: behind a transaction pooler, session state would leak to other clients.
const BEGIN = [
  'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
  `SET LOCAL statement_timeout = ${LIMITS.statementMs}`,
  `SET LOCAL lock_timeout = ${LIMITS.lockWaitMs}`,
  `SET LOCAL idle_in_transaction_session_timeout = ${LIMITS.statementMs}`,
  'SET LOCAL max_parallel_workers_per_gather = 0',
  'SET LOCAL jit = off',
  'SET LOCAL extra_float_digits = 3',
].join('; ');
const BEGIN_DEADLINE_MS = 3_000;
/** The `idleMs` of a connection that is used only when a person asks. */
export const ON_DEMAND_IDLE_MS = 60_000;

/** Runs read-only transactions one at a time, each in one round trip, and connects again whenever it must. */
export class QueryConnection {
  readonly #target: Target;
  readonly #name: string;
  #connection: Connection | null = null;
  #closing = new AbortController();
  #turn: Promise<unknown> = Promise.resolve();

  #idle: NodeJS.Timeout | undefined;
  readonly #idleMs: number | undefined;

  /** With `idleMs`, the connection is closed whenever it has gone unused for that long. */
  constructor(target: Target, applicationName: string, idleMs?: number) {
    this.#idleMs = idleMs;
    this.#target = target;
    this.#name = applicationName;
  }

  /** The connection last used, for its address and security. */
  get current(): Pick<Connection, 'address' | 'security'> | null {
    return this.#connection;
  }

  /** All statements see one snapshot. `onFirst` gets the first one's rows without waiting for the others. */
  read(statements: readonly Statement[], onFirst?: (rows: TextRow[]) => void): Promise<TextRow[][]> {
    return this.#transact(statements, 'ROLLBACK', onFirst);
  }

  async rows<Row = TextRow>(text: string, values: readonly Parameter[] = []): Promise<Row[]> {
    const [rows] = await this.read([{ text, values }]);
    return rows as Row[];
  }

  /** The only commit on this connection. The channel must be Doorbell's own. */
  async ringPrivately(channel: string, payload: string): Promise<void> {
    await this.#transact([{ text: 'SELECT pg_catalog.pg_notify($1, $2)', values: [channel, payload] }], 'COMMIT');
  }

  /** Fails whatever is queued, under way or asked for later, until `reopen`. */
  async disconnect(): Promise<void> {
    this.#closing.abort(new Error('Doorbell closed the connection'));
    clearTimeout(this.#idle);
    await this.#connection?.close();
  }

  reopen(): void {
    this.#closing = new AbortController();
  }

  #transact(statements: readonly Statement[], end: string, onFirst?: (rows: TextRow[]) => void): Promise<TextRow[][]> {
    const { signal } = this.#closing;
    const done = this.#turn.then(async () => {
      signal.throwIfAborted();
      clearTimeout(this.#idle);
      if (!this.#connection?.isOpen) this.#connection = await Connection.open(this.#target, this.#name, signal);
      return pipeline(this.#connection, statements, end, onFirst);
    });
    this.#turn = done
      .catch(() => {})
      .then(() => {
        if (this.#idleMs === undefined || signal.aborted) return;
        this.#idle = setTimeout(() => {
          this.#turn = this.#turn.then(() => this.#connection?.close());
        }, this.#idleMs);
      });
    return done;
  }
}

async function pipeline(
  connection: Connection,
  statements: readonly Statement[],
  end: string,
  onFirst?: (rows: TextRow[]) => void,
): Promise<TextRow[][]> {
  const send = ({ text, values }: Statement) => connection.query(text, values);
  // Two writes, so that the server is at work on the first statement while the rest are being encoded.
  const opening = connection.together(() => [
    connection.script(BEGIN, BEGIN_DEADLINE_MS),
    ...statements.slice(0, 1).map(send),
  ]);
  const rest = connection.together(() => [...statements.slice(1).map(send), connection.script(end)]);
  const first = opening[1]?.then(({ rows }) => onFirst?.(rows));
  const [outcomes] = await Promise.all([Promise.allSettled([...opening, ...rest]), first?.catch(() => {})]);
  const results = outcomes.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value.rows;
  });
  await first;
  return results.slice(1, -1);
}
