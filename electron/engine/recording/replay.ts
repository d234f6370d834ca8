import type { SessionState } from '../../../shared/diagnosis/session-state.ts';
import type { Evidence } from '../../../shared/evidence/evidence.ts';
import type { Change } from '../../../shared/findings/finding.ts';
import type { Header } from '../../../shared/recording/format.ts';
import { UserError } from '../../../shared/user-error.ts';
import { labelOf, readRecording, type Source } from './read.ts';

export interface ReplayOptions {
  label?: string;
  signal?: AbortSignal;
  onChanges?(changes: readonly Change[], evidence: Evidence): void;
  /** After each batch. The replay waits for what it returns. */
  onProgress?(progress: { events: number; bytes: number }): unknown;
}

export interface Replayed {
  header: Header;
  notice: string | null;
  endedAt: number;
}

export async function replayInto(
  state: SessionState,
  source: Source,
  { label = labelOf(source), signal, onChanges, onProgress }: ReplayOptions = {},
): Promise<Replayed> {
  const recording = await readRecording(source, label);
  const fold = (evidence: Evidence) => {
    try {
      return state.apply(evidence);
    } catch (cause) {
      throw new UserError(`${label} is damaged: the line with "seq":${evidence.seq} contradicts those before it.`, {
        cause,
      });
    }
  };
  let events = 0;
  for await (const batch of recording.evidence) {
    signal?.throwIfAborted();
    for (const evidence of batch) {
      const changes = fold(evidence);
      onChanges?.(changes, evidence);
    }
    events += batch.length;
    await onProgress?.({ events, bytes: recording.bytesRead });
  }
  const { header, notice, endedAt } = recording;
  return { header, notice, endedAt };
}
