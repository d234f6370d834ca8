import type { SessionInfo } from '../../../shared/contract/frame.ts';
import type { ReplayView } from '../../../shared/contract/recording.ts';
import { SessionState } from '../../../shared/diagnosis/session-state.ts';
import type { Change } from '../../../shared/findings/finding.ts';
import { EndedJobs } from '../../../shared/history/watched.ts';
import { replayInto } from '../../engine/recording/replay.ts';

/** A recording that has been read to its end. It holds no connection and never changes. */
export interface Replay {
  state: SessionState;
  ended: EndedJobs;
  info: SessionInfo;
  view: ReplayView;
}

export type ReplaySource = string | AsyncIterable<Uint8Array>;

export async function readReplay(source: ReplaySource, name: string, signal: AbortSignal): Promise<Replay> {
  const state = new SessionState();
  const ended = new EndedJobs();
  const onChanges = (changes: readonly Change[]) => ended.note(state, changes);
  const { header, notice, endedAt } = await replayInto(state, source, { signal, label: name, onChanges });
  return {
    state,
    ended,
    info: header.info,
    view: { name, from: header.startedAt, to: endedAt, values: header.values, notice: notice ?? null },
  };
}
