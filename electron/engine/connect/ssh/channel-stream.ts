import { Duplex } from 'node:stream';

/** An SSH channel that behaves like a socket. The channel's own destroy() waits for a server that may be gone. */
export class ChannelStream extends Duplex {
  bytesRead = 0;
  readonly #channel: Duplex;

  constructor(channel: Duplex) {
    super();
    this.#channel = channel;
    channel.on('data', (chunk: Buffer) => {
      this.bytesRead += chunk.length;
      if (!this.destroyed && !this.push(chunk)) channel.pause();
    });
    channel.on('end', () => this.push(null)).on('error', (error) => this.destroy(error));
    this.on('end', () => this.destroy());
    // The tunnel may drop before the stream's new owner listens.
    this.on('error', () => {});
  }

  override _read(): void {
    this.#channel.resume();
  }

  override _writev(writes: { chunk: Buffer }[], done: (error?: Error | null) => void): void {
    this.#channel.write(Buffer.concat(writes.map(({ chunk }) => chunk)), done);
  }

  override _final(done: () => void): void {
    this.#channel.end();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#channel.resume().destroy();
    done(error);
  }
}
