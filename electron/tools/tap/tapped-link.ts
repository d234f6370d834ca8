import type { Duplex } from 'node:stream';
import { CLEAR, Pipe } from '../../engine/relay/pipe.ts';
import type { Breakpoints, WorkerConnection } from '../../engine/stepper/breakpoints.ts';
import { Conversation, type ConversationOptions } from './conversation.ts';
import { Framer } from './framer.ts';
import type { Message } from './holds.ts';
import { Pausing } from './pausing.ts';

interface LinkOptions extends Omit<ConversationOptions, 'mayPass'> {
  worker: Duplex;
  server: Duplex;
  breakpoints: Breakpoints | undefined;
  mayPass(message: Message, pipe: Pipe): boolean;
  isSuspended(): boolean;
}

/** A worker's connection after its start-up: both directions, parsed as they pass. */
export class TappedLink implements WorkerConnection {
  readonly who: LinkOptions['who'];
  readonly conversation: Conversation;
  #endedBy: 'worker' | 'other' | null = null;
  #awaitsResume = false;
  readonly #streams: Duplex[];
  readonly #pausing: Pausing;
  readonly #breakpoints: Breakpoints | undefined;
  readonly #requests: Pipe;
  readonly #replies: Pipe;

  constructor({ worker, server, mayPass, isSuspended, breakpoints, ...options }: LinkOptions) {
    this.#breakpoints = breakpoints;
    this.who = options.who;
    this.#streams = [worker, server];
    for (const event of ['end', 'error']) {
      worker.once(event, () => {
        // A paused claim must not take a job for a worker that has given up on it.
        if (this.#pausing.isPaused) for (const stream of this.#streams) stream.destroy();
        this.#end('worker');
      });
      server.once(event, () => this.#end('other'));
    }
    // Both readers ask about each statement, one after the other.
    let last = { sql: '', statements: options.classify('') };
    const classify = (sql: string) => {
      if (sql !== last.sql) last = { sql, statements: options.classify(sql) };
      return last.statements;
    };
    const conversation = new Conversation({
      ...options,
      classify,
      mayPass: (message) => mayPass(message, message.kind === 'request' ? this.#requests : this.#replies),
    });
    this.conversation = conversation;
    this.#pausing = new Pausing({
      report: options.report,
      classify,
      breakpoints,
      conversation,
      connection: this,
      proceed: (pipe) => (pipe === 'requests' ? this.#requests : this.#replies).proceed(),
    });
    const requests = new Framer(this.#pausing.requests);
    const replies = new Framer(this.#pausing.replies);
    this.#requests = new Pipe(worker, server, CLEAR, (chunk) => {
      this.#awaitsResume = isSuspended() && this.isIdle;
      return this.#awaitsResume ? 0 : requests.scan(chunk);
    });
    this.#replies = new Pipe(server, worker, CLEAR, (chunk) => {
      const passing = replies.scan(chunk);
      conversation.reportHints();
      return passing;
    });
  }

  get pid(): number {
    return this.conversation.pid;
  }

  get inTransaction(): boolean {
    return this.conversation.inTransaction;
  }

  get hasEnded(): boolean {
    return this.#endedBy !== null;
  }

  get isIdle(): boolean {
    return this.hasEnded || !(this.inTransaction || this.#pausing.awaitsAnswer);
  }

  /** The server or the tap ended it, and not the worker. */
  get dropped(): boolean {
    return this.#endedBy === 'other' && !this.conversation.hasTerminated;
  }

  resume(): void {
    if (this.#awaitsResume) this.#requests.proceed();
  }

  silence(blackHole: boolean): void {
    for (const pipe of [this.#requests, this.#replies]) pipe.apply({ ...CLEAR, blackHole });
  }

  cut(): void {
    for (const stream of this.#streams) stream.destroy();
    this.#end('other');
  }

  #end(by: 'worker' | 'other'): void {
    this.#endedBy ??= by;
    this.#breakpoints?.closed(this);
  }
}
