import type { Duplex } from 'node:stream';
import pg from 'pg';
import type { Target } from '../connect/target.ts';
import { type LoginGuard, nameUnknownRequest } from './login-guard.ts';

/** pg refuses more than 100,000, which is below what hardened servers use. */
const SCRAM_ITERATIONS = 10_000_000;
const asText = { getTypeParser: () => (text: string) => text };

/** The parts of pg's protocol layer that its types leave out. */
const Protocol = pg.Connection as unknown as new (config: {
  stream: Duplex;
}) => Pick<pg.Connection, 'stream' | 'on' | 'once' | 'off' | 'emit'> & {
  _connecting: boolean;
  attachListeners(source: { on(event: string, listener: (chunk: Buffer) => void): void }): void;
};

/** pg's protocol layer on a stream that is already connected, and encrypted if it is to be. */
class Wire extends Protocol {
  #isLoggedIn = false;

  guardLogin(guard: LoginGuard): void {
    const check = (message: { name: string }) => guard.check(message);
    this.on('message', check);
    this.once('readyForQuery', () => {
      this.#isLoggedIn = true;
      this.off('message', check);
    });
  }

  connect(): void {
    const { stream } = this;
    this._connecting = true;
    stream.on('error', (error) => this.emit('error', error));
    stream.on('close', () => this.emit('end'));
    this.attachListeners({ on: (event, parse) => stream.on(event, (chunk) => this.#read(parse, chunk)) });
    process.nextTick(() => this.emit('connect'));
  }

  #read(parse: (chunk: Buffer) => void, chunk: Buffer): void {
    try {
      parse(chunk);
    } catch (error) {
      if (this.#isLoggedIn) throw error;
      this.emit('error', nameUnknownRequest(error as Error));
      this.stream.destroy();
    }
  }
}

/** The parts of pg's query that its types leave out. */
const Query = pg.Query as unknown as new (
  config: object,
) => {
  _result: { rows: Record<string, string | null>[] };
  submit(wire: pg.Connection): void;
  handleCommandComplete(message: unknown, wire: pg.Connection): void;
};

/** Several statements under one Sync. pg ends each with its own, after which the next would fail and be logged too. */
export class Batch extends Query {
  constructor(
    readonly statements: readonly object[],
    readonly onRows: (rows: Record<string, string | null>[]) => void,
  ) {
    super({});
  }

  override submit(wire: pg.Connection): void {
    for (const [index, statement] of this.statements.entries()) {
      // Flush has the first rows sent ahead of the others.
      const sync = index === this.statements.length - 1 ? wire.sync : index === 0 ? wire.flush : () => {};
      new Query({ ...statement, queryMode: 'extended' }).submit(Object.assign(Object.create(wire), { sync }));
    }
  }

  override handleCommandComplete(message: unknown, wire: pg.Connection): void {
    super.handleCommandComplete(message, wire);
    this.onRows(this._result.rows);
  }
}

interface Login {
  target: Target;
  applicationName: string;
  stream: Duplex;
  encrypted: boolean;
  guard: LoginGuard;
  password: () => Promise<string>;
}

/** A pg client that takes nothing from this process's PG* variables. */
export function createClient({ target, applicationName, stream, encrypted, guard, password }: Login): pg.Client {
  const { user, database, options } = target;
  const connection = new Wire({ stream });
  connection.guardLogin(guard);
  const client = new pg.Client({
    connection,
    user,
    password,
    ssl: false,
    sslnegotiation: 'postgres',
    enableChannelBinding: encrypted && target.tls?.channelBinding !== 'disable',
    scramMaxIterations: SCRAM_ITERATIONS,
    pipeline: true,
    types: asText,
  } as pg.ClientConfig);
  const getStartupConf = () => ({ user, database, application_name: applicationName, ...(options && { options }) });
  return Object.assign(client, { getStartupConf });
}
