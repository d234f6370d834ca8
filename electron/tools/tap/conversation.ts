import type { WireEvent } from '../../../shared/evidence/wire.ts';
import { endOfText, type Reader, textAt } from './framer.ts';
import { OTHER, type Statement, type StatementReader } from './statements.ts';
import { Subscriptions } from './subscriptions.ts';

type Unstamped<Event> = Event extends unknown ? Omit<Event, 'link' | 'at'> : never;
export type Sighting = Unstamped<WireEvent>;

export interface Overseer {
  see(sighting: Sighting): void;
  /** A statement was sent whose answer will not show for certain whether it claimed. */
  unclear(): void;
  /** Each says whether the message may pass. */
  mayListen(): boolean;
  mayAnswerEmptyClaim(): boolean;
}

export const now = () => Date.now();

/** Each of these is answered by one ReadyForQuery. */
const SYNC = { statement: OTHER, sentAt: 0 };
const QUERY_END = { statement: OTHER, sentAt: 0 };
const UNREMARKABLE = { statement: OTHER, sentAt: 0 };
const IDLE = 'I'.charCodeAt(0);
/** How functions say that they found nothing, in text or in binary. */
const NO_JOB = /^(?:f|0|\0*|null|\[\]|\{\}|\(,*\))$/;

/** Follows one connection's protocol, and matches each answer to the statement that it is for. */
export class Conversation {
  readonly requests: Reader = { bodies: 'QPBEC', read: (type, body) => this.#request(type, body) };
  readonly replies = { bodies: 'KCZA', read: (type: string, body: Buffer) => this.#reply(type, body) };
  readonly subscriptions = new Subscriptions();
  pid = 0;
  isOpen = false;
  inTransaction = false;
  readonly #who: { name: string; role: string };
  readonly #sql: StatementReader;
  readonly #overseer: Overseer;
  readonly #prepared = new Map<string, Statement>();
  readonly #portals = new Map<string, Statement>();
  #awaited: { statement: Statement; sentAt: number }[] = [];
  #hasListened = false;
  #toldOfTransaction = false;
  #failed = false;
  #rows = 0;
  #openCopies = 0;
  #hints: { kind: 'hint'; channel: string; count: number } | null = null;

  constructor(who: { name: string; role: string }, sql: StatementReader, overseer: Overseer) {
    this.#who = who;
    this.#sql = sql;
    this.#overseer = overseer;
  }

  /** A run of hints on one channel is one event. */
  reportHints(): void {
    const hints = this.#hints;
    this.#hints = null;
    if (hints) this.#overseer.see(hints);
  }

  #request(type: string, body: Buffer): boolean {
    switch (type) {
      case 'Q':
        return this.#send(this.#sql.read(textAt(body)), true);
      case 'E':
        return this.#send([this.#portals.get(textAt(body)) ?? OTHER], false);
      case 'P':
        remember(this.#prepared, textAt(body), this.#sql.read(textAt(body, endOfText(body) + 1))[0]);
        break;
      case 'B':
        remember(this.#portals, textAt(body), this.#prepared.get(textAt(body, endOfText(body) + 1)));
        break;
      case 'C':
        (body.toString('latin1', 0, 1) === 'S' ? this.#prepared : this.#portals).delete(textAt(body, 1));
        break;
      case 'S':
        if (this.#openCopies <= 0) this.#awaited.push(SYNC);
        break;
      case 'F':
        this.#awaited.push(QUERY_END);
        break;
      case 'c':
      case 'f':
        this.#openCopies--;
    }
    return true;
  }

  #send(statements: Statement[], isQuery: boolean): boolean {
    const channels: string[] = [];
    for (const sent of statements) {
      if (sent.kind === 'prepare') remember(this.#prepared, sent.name, sent.statement);
      const statement = sent.kind === 'execute' ? (this.#prepared.get(sent.name) ?? OTHER) : sent;
      if (statement.kind === 'listen') channels.push(statement.name);
      if (isCall(statement)) this.replies.bodies = 'KCZAD';
      if (isCall(statement) || statement.kind === 'unclear') this.#overseer.unclear();
      this.#awaited.push(statement === OTHER ? UNREMARKABLE : { statement, sentAt: now() });
    }
    if (isQuery) this.#awaited.push(QUERY_END);
    if (channels.length === 0) return true;
    this.#hasListened = true;
    this.#overseer.see({ kind: 'listen', channels });
    return this.#overseer.mayListen();
  }

  #reply(type: string, body: Buffer): boolean {
    if (type === 'A') {
      const channel = textAt(body, 4);
      if (this.#hints?.channel !== channel) this.reportHints();
      this.#hints ??= { kind: 'hint', channel, count: 0 };
      this.#hints.count++;
      return true;
    }
    this.reportHints();
    switch (type) {
      case 'D':
        if (!isCall(this.#awaited[0]?.statement) || holdsValue(body)) this.#rows++;
        break;
      case 'C':
      case 'I':
      case 's':
        return this.#complete(body);
      case 'E':
        this.#fail();
        break;
      case 'Z':
        this.#ready(body[0] !== IDLE);
        break;
      case 'K':
        if (body.length >= 4) this.pid = body.readInt32BE();
        break;
      case 'G':
        // The server ignores Sync until the copy ends.
        if (++this.#openCopies > 0) this.#awaited = this.#awaited.filter((awaited) => awaited !== SYNC);
    }
    return true;
  }

  #answered() {
    const next = this.#awaited[0];
    this.#rows = 0;
    return next === SYNC || next === QUERY_END ? UNREMARKABLE : (this.#awaited.shift() ?? UNREMARKABLE);
  }

  #complete(body: Buffer): boolean {
    const returned = this.#rows;
    const { statement, sentAt } = this.#answered();
    if (statement === OTHER && !this.#hasListened) return true;
    const tag = textAt(body);
    this.subscriptions.ran(statement);
    if (tag === 'COMMIT') this.#commit();
    else if (tag === 'ROLLBACK' && statement.kind !== 'rollback-to') this.subscriptions.rollBack();
    if (statement.kind !== 'look') return true;
    const rows = returned || statement.byCall ? returned : Number(/\d+$/.exec(tag)?.[0] ?? 0);
    this.#overseer.see({ kind: 'look', claims: statement.claims, sentAt, rows });
    return !statement.claims || rows > 0 || this.#overseer.mayAnswerEmptyClaim();
  }

  #fail(): void {
    const { statement, sentAt } = this.#answered();
    this.#failed = true;
    if (statement.kind === 'look') this.#overseer.see({ kind: 'look', claims: statement.claims, sentAt, rows: null });
  }

  #ready(inTransaction: boolean): void {
    if (!this.isOpen) {
      this.isOpen = true;
      this.#overseer.see({ kind: 'opened', pid: this.pid, ...this.#who });
      return;
    }
    let next = this.#awaited.shift();
    while (next && next !== SYNC && next !== QUERY_END) next = this.#awaited.shift();
    this.inTransaction = inTransaction;
    if (!inTransaction) {
      if (this.#failed) this.subscriptions.rollBack();
      else this.#commit();
      if (this.#awaited.length === 0 && this.#portals.size > 1_000) this.#portals.clear();
    }
    this.#failed = false;
    if (this.#hasListened && inTransaction !== this.#toldOfTransaction) {
      this.#toldOfTransaction = inTransaction;
      this.#overseer.see({ kind: 'transaction', open: inTransaction });
    }
  }

  #commit(): void {
    if (this.subscriptions.commit()) this.#overseer.see({ kind: 'subscribed', channels: this.subscriptions.channels });
  }
}

function isCall(statement: Statement = OTHER): boolean {
  return statement.kind === 'look' && statement.byCall === true;
}

/** A function that returns one value gives a row even when it has found no job. */
function holdsValue(row: Buffer): boolean {
  for (let at = 2; at + 4 <= row.length; ) {
    const end = at + 4 + Math.max(0, row.readInt32BE(at));
    if (!NO_JOB.test(row.toString('latin1', at + 4, end))) return true;
    at = end;
  }
  return false;
}

function remember(known: Map<string, Statement>, name: string, statement: Statement = OTHER): void {
  if (statement === OTHER) known.delete(name);
  else known.set(name, statement);
}
