import { Casebook } from '../../../shared/casebook.ts';
import type { SessionInfo } from '../../../shared/contract/frame.ts';
import type { ReplayView } from '../../../shared/contract/recording.ts';
import { EndedJobs } from '../../../shared/history/watched.ts';
import type { Change } from '../../../shared/ledger/entries.ts';
import { replayInto } from '../../engine/recording/replay.ts';

/** A recording that has been read to its end. It holds no connection and never changes. */
export interface Replay {
  casebook: Casebook;
  ended: EndedJobs;
  info: SessionInfo;
  view: ReplayView;
}

export type ReplaySource = string | AsyncIterable<Uint8Array>;

export async function readReplay(source: ReplaySource, name: string, signal: AbortSignal): Promise<Replay> {
  const casebook = new Casebook();
  const ended = new EndedJobs();
  const onChanges = (changes: readonly Change[]) => ended.note(casebook, changes);
  const { header, notice, endedAt } = await replayInto(casebook, source, { signal, label: name, onChanges });
  return {
    casebook,
    ended,
    info: header.info,
    view: { name, from: header.startedAt, to: endedAt, values: header.values, notice: notice ?? null },
  };
}
