import { z } from 'zod';
import type { Frame } from '../../../shared/contract/frame.ts';
import {
  type AppEvent,
  type Input,
  type Output,
  type Reply,
  type RequestName,
  requestSchemas,
} from '../../../shared/contract/requests.ts';
import { parseKey } from '../../../shared/profiles/key.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';
import { checkItem } from '../../../shared/view/findings.ts';
import { markText } from '../../../shared/workers/marks.ts';
import { explainJob } from '../../engine/why/explain-job.ts';
import { browseHandlers } from './browse-handlers.ts';
import { connectionHandlers } from './connection-handlers.ts';
import { liveSource, replaySource } from './frame-source.ts';
import { FrameStream } from './frame-stream.ts';
import { queueHandlers } from './queue-handlers.ts';
import { recordingHandlers } from './recording-handlers.ts';
import { scenarioHandlers } from './scenario-handlers.ts';
import { stepperHandlers } from './stepper-handlers.ts';
import { tapHandlers } from './tap-handlers.ts';
import { uploadHandlers } from './upload-handlers.ts';
import type { Workspace } from './workspace.ts';

/** One window's line to the workspace. `request` takes untrusted input and never rejects. */
export interface Attachment {
  request(name: unknown, input: unknown): Promise<Reply>;
  detach(): void;
}

type Handlers = {
  [Name in RequestName]: (
    input: Input<Name>,
  ) => Output<Name> extends null ? void | Promise<void> : Output<Name> | Promise<Output<Name>>;
};

export function attachWindow(workspace: Workspace, send: (event: AppEvent) => void): Attachment {
  const streams = new Map<string, FrameStream>();
  let attached = true;

  const stopStreams = (keep: { sessionId: string }[]) => {
    for (const [id, stream] of streams) {
      if (keep.some(({ sessionId }) => sessionId === id)) continue;
      stream.stop();
      streams.delete(id);
    }
  };
  const unsubscribe = workspace.onChange((state) => {
    stopStreams(state.sessions);
    send({ type: 'app', state });
  });
  const sessionOf = (sessionId: string) => workspace.tab(sessionId).session;
  const browsing = browseHandlers(sessionOf, send);
  const uploads = uploadHandlers(workspace);

  const handlers: Handlers = {
    'app.state': () => workspace.state,
    ...connectionHandlers(workspace, send),
    ...queueHandlers(workspace),
    'session.close': ({ sessionId }) => workspace.closeSession(sessionId),
    'session.inspect': async ({ sessionId }) => {
      await sessionOf(sessionId).inspect();
    },
    'channel.add': async ({ sessionId, channel }) => {
      await sessionOf(sessionId).addChannel(channel);
    },
    'channel.drop': async ({ sessionId, channel }) => {
      await sessionOf(sessionId).dropChannel(channel);
    },
    'job.read': ({ sessionId, id }) => sessionOf(sessionId).readJob(id),
    'job.why': async ({ sessionId, id }) => {
      const why = await explainJob(sessionOf(sessionId), id);
      return { ...why, findings: why.findings.map(checkItem) };
    },
    'job.locate': ({ sessionId, id }) => {
      const { profile, rows } = (workspace.replay(sessionId)?.casebook ?? sessionOf(sessionId)).ledger;
      const key = profile && parseKey(id, profile.key.type);
      return { order: rows.get(key ?? id)?.order ?? null };
    },
    'doctor.run': async ({ sessionId }) => (await sessionOf(sessionId).doctor()).map(checkItem),
    'worker.mark': ({ sessionId, mark, marked }) => {
      const session = sessionOf(sessionId);
      const others = session.diagnosis.workers.marks.map(markText).filter((text) => text !== mark);
      session.markWorkers(marked ? [...others, mark] : others);
    },
    'view.set': ({ sessionId, view }) => {
      const stream = streams.get(sessionId);
      if (stream) return stream.setView(view);
      const sendFrame = (frame: Frame) => send({ type: 'frame', frame });
      const replay = workspace.replay(sessionId);
      const source = replay ? replaySource(replay) : liveSource(workspace.tab(sessionId));
      streams.set(sessionId, new FrameStream(sessionId, source, view, sendFrame));
    },
    'view.ack': ({ sessionId, number }) => streams.get(sessionId)?.acknowledge(number),
    ...browsing.handlers,
    ...uploads.handlers,
    ...recordingHandlers(workspace),
    ...scenarioHandlers(workspace),
    ...tapHandlers(workspace),
    ...stepperHandlers(sessionOf),
    'stepper.arm': ({ sessionId, armed, typedName }) => workspace.arm(sessionId, armed, typedName),
    'lab.open': async () => ({ sessionId: await workspace.openLab() }),
    'lab.act': async ({ sessionId, action }) => {
      const { lab } = workspace.tab(sessionId);
      if (!lab) throw new UserError("Lab controls act only on the lab's own database; open the lab to use them.");
      await lab.act(action);
    },
  };

  function handle<Name extends RequestName>(name: Name, input: unknown) {
    const parsed = requestSchemas[name].safeParse(input);
    if (!parsed.success) throw new UserError(`The request ${name} is not valid: ${z.prettifyError(parsed.error)}`);
    return handlers[name](parsed.data as Input<Name>);
  }

  return {
    async request(name, input) {
      try {
        if (!attached) throw new UserError('This window is no longer connected to Doorbell; reload it.');
        if (!isRequestName(name)) throw new UserError('Doorbell does not know this request; reload the window.');
        return { ok: true, value: (await handle(name, input)) ?? null };
      } catch (error) {
        const code = error instanceof UserError && error.code;
        return { ok: false, error: messageOf(error), ...(code && { code }) };
      }
    },
    detach() {
      attached = false;
      unsubscribe();
      stopStreams([]);
      browsing.cancelAll();
      uploads.cancelAll();
    },
  };
}

function isRequestName(name: unknown): name is RequestName {
  return typeof name === 'string' && Object.hasOwn(requestSchemas, name);
}
