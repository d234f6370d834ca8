import type { Duplex } from 'node:stream';
import { CLEAR, Lane } from '../../engine/relay/lane.ts';
import { Conversation, type Sighting } from './conversation.ts';
import { Framer } from './framer.ts';
import type { Holds } from './holds.ts';
import type { StatementReader } from './statements.ts';

export interface Controls {
  listens: Holds;
  emptyClaims: Holds;
  refusing: boolean;
}

interface Parts {
  worker: Duplex;
  server: Duplex;
  who: { name: string; role: string };
  sql: StatementReader;
  controls: Controls;
  see(sighting: Sighting): void;
  unclear(): void;
}

/** A worker's connection after its start-up: two lanes, read as they pass. */
export class TappedLink {
  readonly who: Parts['who'];
  readonly conversation: Conversation;
  readonly #streams: Duplex[];
  readonly #requests: Lane;
  readonly #replies: Lane;

  constructor({ worker, server, who, sql, controls, see, unclear }: Parts) {
    this.who = who;
    this.#streams = [worker, server];
    const conversation = new Conversation(who, sql, {
      see,
      unclear,
      mayListen: () => {
        if (controls.refusing) this.cut();
        return !controls.refusing && !controls.listens.catches(this.#requests);
      },
      mayAnswerEmptyClaim: () => !controls.emptyClaims.catches(this.#replies),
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

  silence(blackHole: boolean): void {
    for (const lane of [this.#requests, this.#replies]) lane.apply({ ...CLEAR, blackHole });
  }

  cut(): void {
    for (const stream of this.#streams) stream.destroy();
  }
}
