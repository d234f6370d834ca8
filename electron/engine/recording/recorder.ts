import { createHmac, randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import type { Casebook } from '../../../shared/casebook.ts';
import type { SessionInfo } from '../../../shared/contract/frame.ts';
import type { RecorderView } from '../../../shared/contract/recording.ts';
import type { Evidence } from '../../../shared/evidence/evidence.ts';
import type { Change } from '../../../shared/ledger/entries.ts';
import { Encoder } from '../../../shared/recording/encoder.ts';
import { FORMAT, headerSchema, VERSION } from '../../../shared/recording/format.ts';
import { Prelude } from '../../../shared/recording/prelude.ts';
import { Redactor } from '../../../shared/recording/redactor.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Subscriber } from '../session/journal.ts';
import { Subscribers } from '../subscribers.ts';
import { RecordingFile, systemCause } from './file.ts';

interface Recorded {
  readonly info: SessionInfo;
  readonly casebook: Casebook;
  subscribe(subscriber: Subscriber): unknown;
  inspect(): Promise<void>;
}

interface Take extends Omit<RecorderView, 'bytes'> {
  file: RecordingFile;
  encoder: Encoder;
  /** Null until the header is written. */
  write: ((evidence: Evidence, changes: readonly Change[]) => void) | null;
  closing: Promise<void> | null;
}

/** Writes a session's evidence to one file at a time. Nothing that goes wrong here reaches the ledger. */
export class Recorder {
  readonly #session: Recorded;
  readonly #prelude = new Prelude();
  readonly #subscribers = new Subscribers();
  #take: Take | null = null;
  #creating: Promise<unknown> | null = null;
  #connected = false;

  constructor(session: Recorded) {
    this.#session = session;
    session.subscribe((changes, evidence) => {
      this.#prelude.note(evidence, session.casebook);
      if (this.#take) this.#record(this.#take, evidence, changes);
    });
  }

  /** Null when nothing is being recorded. A failed recording stays here until `stop` or the next `start`. */
  get status(): RecorderView | null {
    return this.#take && statusOf(this.#take);
  }

  /** Called at a start, a failure and a stop, not as the counts rise. Returns how to unsubscribe. */
  onChange(listener: () => void): () => void {
    return this.#subscribers.add(listener);
  }

  async start(path: string, { values = false }: { values?: boolean } = {}): Promise<void> {
    if (this.#creating || this.#take?.failure === null)
      throw new UserError('A recording is already running; stop it first.');
    const creating = RecordingFile.create(path, (error) => this.#fail(take, error));
    this.#creating = creating.catch(() => {});
    const file = await creating.finally(() => {
      this.#creating = null;
    });
    const take: Take = {
      path,
      values,
      events: 0,
      failure: null,
      file,
      encoder: new Encoder(),
      write: null,
      closing: null,
    };
    this.#take = take;
    if (this.#connected) this.#begin(take);
    this.#subscribers.tell();
    // Later verdicts rest on an inspection that the recording holds.
    if (this.#prelude.midSession) await this.#session.inspect();
  }

  /** The server has answered, so a header can describe it. */
  connected(): void {
    this.#connected = true;
    if (this.#take) this.#begin(this.#take);
  }

  /** Gives its last status, once all is written. A file that never got its header is removed, so that its name can be used again. */
  async stop(): Promise<RecorderView | null> {
    while (this.#creating) await this.#creating.then(() => new Promise(setImmediate));
    const take = this.#take;
    if (!take) return null;
    take.closing ??= take.file.close(take.encoder.end(Date.now()));
    await take.closing;
    if (!take.write) await rm(take.path, { force: true });
    if (this.#take === take) this.#take = null;
    this.#subscribers.tell();
    return statusOf(take);
  }

  #begin(take: Take): void {
    const { info, casebook } = this.#session;
    const { ledger } = casebook;
    const { seq: afterSeq, midSession } = this.#prelude;
    const { values, file, encoder } = take;
    const startedAt = Date.now();
    const header = headerSchema.parse({
      format: FORMAT,
      version: VERSION,
      startedAt,
      info,
      values,
      afterSeq,
      midSession,
    });
    file.write(`${JSON.stringify(header)}\n`);
    const redactor = values ? null : new Redactor(ledger, secretAliases());
    take.write = (evidence, changes) => {
      for (const kept of redactor?.redact(evidence, changes) ?? [evidence]) file.write(encoder.encode(kept));
    };
    for (const evidence of this.#prelude.restate(ledger, startedAt)) this.#record(take, evidence, []);
  }

  #record(take: Take, evidence: Evidence, changes: readonly Change[]): void {
    if (!take.write || take.closing) return;
    try {
      take.write(evidence, changes);
      take.events++;
    } catch (error) {
      this.#fail(take, error);
    }
  }

  #fail(take: Take, error: unknown): void {
    if (take.failure !== null) return;
    take.failure = `The recording ${take.path} has stopped (${systemCause(error)}); it keeps whatever was written, and the ledger goes on.`;
    take.closing ??= take.file.close('');
    this.#subscribers.tell();
  }
}

function statusOf({ path, values, events, failure, file }: Take): RecorderView {
  return { path, values, events, bytes: file.bytes, failure };
}

/** The secret is never written, so a guess at a payload cannot be tested against its alias. */
function secretAliases(): (key: string) => string {
  const secret = randomBytes(32);
  return (key) => `?${createHmac('sha256', secret).update(key).digest('base64url').slice(0, 16)}`;
}
