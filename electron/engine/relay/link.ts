import { connect, type Socket } from 'node:net';
import { type Conditions, Pipe } from './pipe.ts';

export interface Address {
  host: string;
  port: number;
}

export interface LinkConditions {
  requests: Conditions;
  replies: Conditions;
}

/** Each direction closes on its own, so that bytes still in flight the other way arrive. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true };

/** One client's connection through the relay. */
export class Link {
  readonly closed: Promise<unknown>;
  readonly #sockets: Socket[];
  readonly #requests: Pipe;
  readonly #replies: Pipe;

  constructor(client: Socket, { host, port }: Address, conditions: LinkConditions) {
    const server = connect({ host, port, ...SOCKET_OPTIONS });
    this.#sockets = [client, server];
    this.#requests = new Pipe(client, server, conditions.requests);
    this.#replies = new Pipe(server, client, conditions.replies);
    this.closed = Promise.all(this.#sockets.map((socket) => new Promise((resolve) => socket.once('close', resolve))));
  }

  apply(conditions: LinkConditions): void {
    this.#requests.apply(conditions.requests);
    this.#replies.apply(conditions.replies);
  }

  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}
