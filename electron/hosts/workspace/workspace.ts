import { randomUUID } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import type { AppEvent, AppState } from '../../../shared/contract/requests.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';
import { describeTarget, type Environment, namesDatabase, resolveTarget } from '../../engine/connect/target.ts';
import type { QueueRequest, SessionOptions } from '../../engine/session/options.ts';
import { Session } from '../../engine/session/session.ts';
import { labAvailability } from '../../tools/lab/availability.ts';
import { Lab } from '../../tools/lab/lab.ts';
import { type Attachment, attachWindow } from './dispatcher.ts';
import type { Tab } from './tab.ts';

/** The open sessions and the lab, shared by every window. */
export class Workspace {
  readonly env: Environment;
  readonly #queue: QueueRequest;
  readonly #tabs = new Map<string, Tab>();
  readonly #listeners = new Set<(state: AppState) => void>();
  /** Each opening under way, with the words that the window shows for it. */
  readonly #opening = new Map<Promise<string>, string>();
  readonly #starting = new Set<Session>();
  readonly #closing = new Set<Promise<void>>();
  #labId: Promise<string> | null = null;
  #labAvailability = labAvailability();
  #environment: string | null = null;
  #startupError: string | null = null;
  #closed = false;

  constructor({ env, queue = { channels: [] } }: { env: Environment; queue?: QueueRequest }) {
    this.env = env;
    this.#queue = queue;
    try {
      if (namesDatabase(env)) this.#environment = describeTarget(resolveTarget(undefined, env));
    } catch (error) {
      this.#startupError = `DATABASE_URL or a PG* variable cannot be used. ${messageOf(error)}`;
    }
  }

  get state(): AppState {
    // The user may have run the install command since the last look.
    if (!this.#labAvailability.available) this.#labAvailability = labAvailability();
    return {
      version: manifest.version,
      sessions: [...this.#tabs.values()].map(({ sessionId, title, lab }) => ({ sessionId, title, lab: lab !== null })),
      opening: [...this.#opening.values()].at(-1) ?? null,
      startupError: this.#startupError,
      environment: this.#environment,
      queue: this.#queue,
      lab: this.#labAvailability,
    };
  }

  attach(send: (event: AppEvent) => void): Attachment {
    return attachWindow(this, send);
  }

  onChange(listener: (state: AppState) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  tab(sessionId: string): Tab {
    const tab = this.#tabs.get(sessionId);
    if (!tab) throw new UserError('This session has been closed; connect again.');
    return tab;
  }

  open(options: SessionOptions): Promise<string> {
    const title = describeTarget(options.target);
    return this.#whileOpening(`Connecting to ${title}`, () => this.#startSession(options, title, null));
  }

  /** There is one lab: asking again gives the same session. */
  openLab(): Promise<string> {
    this.#labId ??= this.#whileOpening('Starting the lab', () => this.#startLab()).catch((error) => {
      this.#labId = null;
      throw error;
    });
    return this.#labId;
  }

  async closeSession(sessionId: string): Promise<void> {
    const { session, lab } = this.tab(sessionId);
    this.#tabs.delete(sessionId);
    if (lab) this.#labId = null;
    this.#announce();
    const closing = session.close().finally(() => lab?.stop());
    this.#closing.add(closing);
    await closing.finally(() => this.#closing.delete(closing));
  }

  reportStartupError(message: string): void {
    this.#startupError = message;
    this.#announce();
  }

  async suspend(reason: string): Promise<void> {
    await Promise.all([...this.#tabs.values()].map(({ session }) => session.suspend(reason)));
  }

  resume(): void {
    for (const { session } of this.#tabs.values()) session.resume();
  }

  /** Also ends whatever is half open, so that no connection or cluster outlives it. */
  async close(): Promise<void> {
    this.#closed = true;
    const closing = [...this.#tabs.keys()].map((sessionId) => this.closeSession(sessionId));
    for (const session of this.#starting) closing.push(session.close());
    await Promise.allSettled([...closing, ...this.#closing, ...this.#opening.keys()]);
    await Promise.all(closing);
  }

  async #whileOpening(label: string, open: () => Promise<string>): Promise<string> {
    this.#refuseIfClosed();
    const opening = open();
    this.#opening.set(opening, label);
    this.#startupError = null;
    this.#announce();
    try {
      return await opening;
    } finally {
      this.#opening.delete(opening);
      this.#announce();
    }
  }

  async #startLab(): Promise<string> {
    const lab = await Lab.start();
    try {
      return await this.#startSession(lab.sessionOptions, 'Lab', lab);
    } catch (error) {
      await lab.stop();
      throw error;
    }
  }

  async #startSession(options: SessionOptions, title: string, lab: Lab | null): Promise<string> {
    this.#refuseIfClosed();
    const session = new Session(options);
    this.#starting.add(session);
    await session.start().finally(() => this.#starting.delete(session));
    if (this.#closed) await session.close();
    this.#refuseIfClosed();
    lab?.attach(session);
    const sessionId = randomUUID();
    this.#tabs.set(sessionId, { sessionId, title, session, lab });
    return sessionId;
  }

  #refuseIfClosed(): void {
    if (this.#closed) throw new UserError('Doorbell is shutting down; start it again.');
  }

  #announce(): void {
    const { state } = this;
    for (const listener of this.#listeners) listener(state);
  }
}
