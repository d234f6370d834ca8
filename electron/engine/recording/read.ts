import { createReadStream } from 'node:fs';
import type { Evidence } from '../../../shared/evidence/evidence.ts';
import { Decoder } from '../../../shared/recording/decoder.ts';
import type { Header } from '../../../shared/recording/format.ts';
import { UserError } from '../../../shared/user-error.ts';
import { systemCause } from './file.ts';

export type Source = string | AsyncIterable<Uint8Array>;

export interface Recording {
  header: Header;
  /** Can be read once. Leaving it early closes the file. */
  evidence: AsyncIterable<Evidence[]>;
  /** What it lacks. This and `endedAt` are final once `evidence` has been read. */
  readonly notice: string | null;
  readonly endedAt: number;
  readonly bytesRead: number;
}

const NEWLINE = 0x0a;

export function labelOf(source: Source): string {
  return typeof source === 'string' ? source : 'The file';
}

export async function readRecording(source: Source, label = labelOf(source)): Promise<Recording> {
  const decoder = new Decoder(label);
  let bytesRead = 0;

  async function* batches(): AsyncGenerator<Evidence[]> {
    let pieces: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of chunksOf(source, label)) {
      bytesRead += chunk.length;
      const batch: Evidence[] = [];
      for (let from = 0; from < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, from);
        const piece = chunk.subarray(from, end < 0 ? undefined : end);
        pieces.push(piece);
        length += piece.length;
        decoder.checkLength(length);
        if (end < 0) break;
        const hadHeader = decoder.header !== null;
        const evidence = decoder.decode(pieces.length > 1 ? Buffer.concat(pieces) : piece);
        if (evidence) batch.push(evidence);
        if (!hadHeader && decoder.header) yield [];
        [pieces, length, from] = [[], 0, end + 1];
      }
      if (batch.length > 0) yield batch;
    }
    const last = decoder.decode(Buffer.concat(pieces), true);
    decoder.finish();
    if (last) yield [last];
  }

  const evidence = batches();
  // The first batch is empty, and comes as soon as the header is read.
  await evidence.next();
  return {
    header: decoder.header as Header,
    evidence,
    get notice() {
      return decoder.notice;
    },
    get endedAt() {
      return decoder.endedAt;
    },
    get bytesRead() {
      return bytesRead;
    },
  };
}

async function* chunksOf(source: Source, label: string): AsyncGenerator<Uint8Array> {
  try {
    yield* typeof source === 'string' ? createReadStream(source) : source;
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`${label} could not be read (${systemCause(error)}); check the path.`);
  }
}
