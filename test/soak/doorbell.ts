import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const SUBJECT = fileURLToPath(new URL('subject.ts', import.meta.url));

/** The soak's line to one Doorbell, and all that it has said. */
export class Doorbell {
  /** In the order in which Doorbell met them. */
  readonly notes = [];
  readonly #child = fork(SUBJECT, { execArgv: ['--import', 'tsx', '--disable-warning=ExperimentalWarning'] });
  readonly #alive = new AbortController();

  constructor() {
    this.#child.on('exit', () => this.#alive.abort(new Error('Doorbell has crashed')));
  }

  /** One question at a time. */
  async ask(command: string, input?: unknown) {
    this.#alive.signal.throwIfAborted();
    this.#child.send({ command, input });
    const [{ answer }] = await once(this.#child, 'message', { signal: this.#alive.signal });
    return answer;
  }

  async news() {
    const { notes, ...state } = await this.ask('news');
    this.notes.push(...notes);
    return state;
  }

  /** Since then, its listener has answered and it has read the whole queue. */
  async isWellSince(time: number) {
    const { listener, readAt } = await this.news();
    return listener.phase === 'listening' && listener.provenAt > time && readAt > time;
  }

  end() {
    this.#child.kill();
  }
}
