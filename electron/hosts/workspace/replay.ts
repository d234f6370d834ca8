import { Casebook } from '../../../shared/casebook.ts';
import type { SessionInfo } from '../../../shared/contract/frame.ts';
import type { ReplayView } from '../../../shared/contract/recording.ts';
import { replayInto } from '../../engine/recording/replay.ts';

/** A recording that has been read to its end. It holds no connection and never changes. */
export interface Replay {
  casebook: Casebook;
  info: SessionInfo;
  view: ReplayView;
}

export type ReplaySource = string | AsyncIterable<Uint8Array>;

export async function readReplay(source: ReplaySource, name: string, signal: AbortSignal): Promise<Replay> {
  const casebook = new Casebook();
  const { header, notice, endedAt } = await replayInto(casebook, source, { signal, label: name });
  return {
    casebook,
    info: header.info,
    view: { name, from: header.startedAt, to: endedAt, values: header.values, notice: notice ?? null },
  };
}
