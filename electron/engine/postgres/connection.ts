import pg from 'pg';
import { LIMITS } from '../../../shared/limits.ts';
import type { Target } from '../connect/target.ts';

/** Every value stays the text that the server sent: pg would round big numbers and drop microseconds. */
export type TextRow = Record<string, string | null>;
export type Parameter = string | number | boolean | null | readonly string[];

export interface Result<Row = TextRow> {
  rows: Row[];
  /** The command tag. COMMIT of a failed transaction succeeds with the tag ROLLBACK. */
  command: string;
}

export interface Notification {
  channel: string;
  payload: string;
  processId: number;
}

const CONNECT_MS = 5_000;
const GOODBYE_MS = 500;
const ANSWER_MS = LIMITS.statementMs + 3_000;
const asText = { getTypeParser: () => (text: string) => text } as unknown as pg.CustomTypesConfig;

/** One pipelined connection, on which no call waits for ever. */
export class Connection {
  /** Resolves with the cause once the connection has ended, for any reason. */
  readonly ended: Promise<Error>;
  readonly #client: pg.Client;
  #cause: Error | null = null;
  #announceEnd: (cause: Error) => void = () => {};

  static async open(target: Target, applicationName: string, signal?: AbortSignal): Promise<Connection> {
    signal?.throwIfAborted();
    const connection = new Connection(target, applicationName);
    const abort = () => connection.destroy(new Error('Stopped while connecting'));
    signal?.addEventListener('abort', abort);
    try {
      await connection.#client.connect();
      return connection;
    } catch (error) {
      connection.destroy(error as Error);
      throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  }

  private constructor(target: Target, applicationName: string) {
    this.#client = new pg.Client({
      ...target,
      // A function, or pg would fall back on this process's PGPASSWORD.
      password: () => {
        if (target.password) return target.password;
        throw Object.assign(new Error('the server asks for a password'), { code: 'NO_PASSWORD' });
      },
      application_name: applicationName,
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      pipeline: true,
      types: asText,
    });
    this.ended = new Promise((resolve) => {
      this.#announceEnd = resolve;
    });
    this.#client.on('error', (error) => this.destroy(error));
  }

  get isOpen(): boolean {
    return this.#cause === null;
  }

  /** The pid from the handshake. A proxy invents its own, so it may differ from pg_backend_pid(). */
  get handshakePid(): number {
    return (this.#client as unknown as { processID: number }).processID;
  }

  onNotification(listener: (notification: Notification) => void): void {
    this.#client.on('notification', listener as (notification: pg.Notification) => void);
  }

  /** One statement, by the extended protocol, so that its text cannot smuggle in a second. */
  query<Row = TextRow>(text: string, values: readonly Parameter[] = [], deadlineMs = ANSWER_MS): Promise<Result<Row>> {
    return this.#send({ text, values, queryMode: 'extended' }, deadlineMs);
  }

  /** Several statements in one message. Only for text that Doorbell wrote itself. */
  async script(text: string, deadlineMs = ANSWER_MS): Promise<void> {
    await this.#send({ text }, deadlineMs);
  }

  /** Sends the calls that `send` makes in one write. */
  together<Value>(send: () => Value): Value {
    const { stream } = this.#client.connection;
    stream.cork();
    try {
      return send();
    } finally {
      stream.uncork();
    }
  }

  async close(): Promise<void> {
    if (!this.isOpen) return;
    const impatience = setTimeout(() => this.#client.connection.stream.destroy(), GOODBYE_MS);
    await this.#client.end();
    clearTimeout(impatience);
    this.destroy(new Error('The connection was closed'));
  }

  destroy(cause: Error): void {
    if (this.#cause) return;
    this.#cause = cause;
    this.#client.connection.stream.destroy();
    this.#announceEnd(cause);
  }

  #send<Row>(config: object, deadlineMs: number): Promise<Result<Row>> {
    if (this.#cause) return Promise.reject(this.#cause);
    return new Promise((resolve, reject) => {
      let answered = false;
      let bytesRead = this.#bytesRead();
      // After a stall of our own, timers fire before the socket is read. And an answer may be queued behind a
      // flood of hints. Neither is the server's silence.
      const expire = () => {
        if (answered) return;
        if (bytesRead === this.#bytesRead()) {
          return this.destroy(new Error(`The server did not answer within ${deadlineMs / 1000} s`));
        }
        bytesRead = this.#bytesRead();
        deadline.refresh();
      };
      const deadline = setTimeout(() => setImmediate(expire), deadlineMs);
      this.#client.query(config as pg.QueryConfig, (error, result) => {
        answered = true;
        clearTimeout(deadline);
        if (!error) return resolve(result as Result<Row>);
        if (error instanceof pg.DatabaseError && error.severity === 'FATAL') this.destroy(error);
        reject(this.#cause ?? error);
      });
    });
  }

  #bytesRead(): number {
    return (this.#client.connection.stream as unknown as { bytesRead: number }).bytesRead;
  }
}
