import { connect, type Socket } from 'node:net';
import { type Conditions, Lane } from './lane.ts';

export interface Address {
  host: string;
  port: number;
}

/** Each direction closes on its own, so that bytes still in flight the other way arrive. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true };

/** One client's connection through the relay. */
export class Link {
  readonly closed: Promise<unknown>;
  readonly #sockets: Socket[];
  readonly #lanes: Lane[];

  constructor(client: Socket, { host, port }: Address, conditions: Conditions) {
    const server = connect({ host, port, ...SOCKET_OPTIONS });
    this.#sockets = [client, server];
    this.#lanes = [new Lane(client, server, conditions), new Lane(server, client, conditions)];
    this.closed = Promise.all(this.#sockets.map((socket) => new Promise((resolve) => socket.once('close', resolve))));
  }

  apply(conditions: Conditions): void {
    for (const lane of this.#lanes) lane.apply(conditions);
  }

  cut(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}
