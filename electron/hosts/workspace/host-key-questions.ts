import { randomUUID } from 'node:crypto';
import type { HostKeyQuestion } from '../../../shared/contract/requests.ts';
import type { HostKey } from '../../engine/connect/ssh/host-keys.ts';

/** Unknown SSH host keys that wait for an answer. They are part of the state, so a reloaded page still asks. */
export class HostKeyQuestions {
  readonly #waiting = new Map<string, { key: HostKey; asker: object; settle(trusted: boolean): void }>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get open(): HostKeyQuestion[] {
    return [...this.#waiting].map(([id, { key }]) => ({ ...key, id }));
  }

  ask(key: HostKey, asker: object): Promise<boolean> {
    return new Promise((settle) => {
      this.#waiting.set(randomUUID(), { key, asker, settle });
      this.#onChange();
    });
  }

  answer(id: string, trusted: boolean): void {
    this.#waiting.get(id)?.settle(trusted);
    this.#waiting.delete(id);
    this.#onChange();
  }

  /** Answers no to one asker's questions, or to all. */
  refuse(asker?: object): void {
    for (const [id, question] of this.#waiting) if (!asker || question.asker === asker) this.answer(id, false);
  }
}
