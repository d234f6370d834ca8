import type { Frame } from '../../../shared/contract/frame.ts';
import type { AppEvent, Input } from '../../../shared/contract/requests.ts';
import { liveSource, replaySource } from './frame-source.ts';
import { FrameStream } from './frame-stream.ts';
import type { Workspace } from './workspace.ts';

/** One window's frames: a stream for each session that it has asked to see. */
export function viewHandlers(workspace: Workspace, send: (event: AppEvent) => void) {
  const streams = new Map<string, FrameStream>();

  const handlers = {
    'view.set': ({ sessionId, view }: Input<'view.set'>) => {
      const stream = streams.get(sessionId);
      if (stream) return stream.setView(view);
      const sendFrame = (frame: Frame) => send({ type: 'frame', frame });
      const replay = workspace.replay(sessionId);
      const source = replay ? replaySource(replay) : liveSource(workspace.tab(sessionId));
      streams.set(sessionId, new FrameStream(sessionId, source, view, sendFrame));
    },
    'view.ack': ({ sessionId, number }: Input<'view.ack'>) => streams.get(sessionId)?.acknowledge(number),
  };

  function stopAllBut(kept: { sessionId: string }[]) {
    for (const [id, stream] of streams) {
      if (kept.some(({ sessionId }) => sessionId === id)) continue;
      stream.stop();
      streams.delete(id);
    }
  }

  return { handlers, stopAllBut };
}
