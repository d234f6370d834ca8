import { stat } from 'node:fs/promises';
import { pacedProgress } from './progress.ts';

const megabytes = (bytes: number) => Math.round(bytes / 1e6).toLocaleString('en');

export async function readingProgress(file: string): Promise<(read: { bytes: number }) => void> {
  // The reader explains a file that is not there. A pipe has no size, and a recording may still be growing.
  const size = (await stat(file).catch(() => null))?.size ?? 0;
  const progress = pacedProgress();
  return ({ bytes }) => progress(`Read ${megabytes(bytes)}${size >= bytes ? ` of ${megabytes(size)}` : ''} MB…`);
}
