import type { WriteStream } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { messageOf, UserError } from '../../../shared/user-error.ts';

const WAITING_BYTES = 64 * 1024 * 1024;
const CHUNK_CHARACTERS = 64 * 1024;

/** The system's own words, such as "no space left on device". */
export function systemCause(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}

const taken = (path: string) =>
  new UserError(`${path} already exists, and a recording never overwrites; choose another name.`);

/** For a refusal ahead of a password prompt or a tunnel. Creating the file decides. */
export async function refuseExisting(path: string): Promise<void> {
  if (await lstat(path).catch(() => null)) throw taken(path);
}

/** A new private file, written from Node's thread pool. Nothing follows a failure, so the file never has a hole. */
export class RecordingFile {
  readonly #stream: WriteStream;
  #text = '';

  static async create(path: string, onFailure: (error: unknown) => void): Promise<RecordingFile> {
    const handle = await open(path, 'wx', 0o600).catch((error) => {
      if (error.code === 'EEXIST') throw taken(path);
      throw new UserError(`The recording ${path} could not be created (${systemCause(error)}); choose another place.`);
    });
    return new RecordingFile(handle.createWriteStream().on('error', onFailure));
  }

  private constructor(stream: WriteStream) {
    this.#stream = stream;
  }

  get bytes(): number {
    return this.#stream.bytesWritten;
  }

  write(lines: string): void {
    if (this.#stream.writableLength > WAITING_BYTES) throw new Error('the disk fell 64 MB behind');
    if (this.#text === '') setImmediate(() => this.#flush());
    this.#text += lines;
    if (this.#text.length >= CHUNK_CHARACTERS) this.#flush();
  }

  async close(lastLine: string): Promise<void> {
    this.#text += lastLine;
    this.#flush();
    // A failure has gone to onFailure.
    await finished(this.#stream.end()).catch(() => {});
  }

  #flush(): void {
    if (this.#text !== '' && this.#stream.writable) this.#stream.write(Buffer.from(this.#text));
    this.#text = '';
  }
}
