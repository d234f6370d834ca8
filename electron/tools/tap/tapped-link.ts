import type { Duplex } from 'node:stream';
import { CLEAR, Lane } from '../../engine/relay/lane.ts';
import { Conversation, type ConversationOptions } from './conversation.ts';
import { Framer } from './framer.ts';
import type { Message } from './holds.ts';

interface LinkOptions extends Omit<ConversationOptions, 'mayPass'> {
  worker: Duplex;
  server: Duplex;
  mayPass(message: Message, lane: Lane): boolean;
}

/** A worker's connection after its start-up: two lanes, read as they pass. */
export class TappedLink {
  readonly who: LinkOptions['who'];
  readonly conversation: Conversation;
  #endedBy: 'worker' | 'other' | null = null;
  readonly #streams: Duplex[];
  readonly #requests: Lane;
  readonly #replies: Lane;

  constructor({ worker, server, mayPass, ...options }: LinkOptions) {
    this.who = options.who;
    this.#streams = [worker, server];
    for (const event of ['end', 'error']) {
      worker.once(event, () => this.#end('worker'));
      server.once(event, () => this.#end('other'));
    }
    const conversation = new Conversation({
      ...options,
      mayPass: (message) => mayPass(message, message.kind === 'request' ? this.#requests : this.#replies),
    });
    this.conversation = conversation;
    const requests = new Framer(conversation.requests);
    const replies = new Framer(conversation.replies);
    this.#requests = new Lane(worker, server, CLEAR, (chunk) => requests.scan(chunk));
    this.#replies = new Lane(server, worker, CLEAR, (chunk) => {
      const passing = replies.scan(chunk);
      conversation.reportHints();
      return passing;
    });
  }

  /** The server or the tap ended it, and not the worker. */
  get dropped(): boolean {
    return this.#endedBy === 'other' && !this.conversation.hasTerminated;
  }

  silence(blackHole: boolean): void {
    for (const lane of [this.#requests, this.#replies]) lane.apply({ ...CLEAR, blackHole });
  }

  cut(): void {
    this.#end('other');
    for (const stream of this.#streams) stream.destroy();
  }

  #end(by: 'worker' | 'other'): void {
    this.#endedBy ??= by;
  }
}
