import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Input } from '../../../shared/contract/requests.ts';
import { buildReport } from '../../../shared/report/report.ts';
import { messageOf, UserError } from '../../../shared/user-error.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { settingsPath } from '../../engine/settings/settings-file.ts';
import type { Workspace } from './workspace.ts';

export function recordingsFolder(env: Environment): string {
  return join(dirname(settingsPath(env)), 'recordings');
}

async function newRecordingPath(env: Environment): Promise<string> {
  const folder = recordingsFolder(env);
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new UserError(`The folder for recordings cannot be made (${messageOf(error)}).`);
  });
  const time = new Date().toISOString().slice(0, 19).replaceAll(':', '');
  return join(folder, `${time}Z-${randomUUID().slice(0, 4)}.jsonl`);
}

export function recordingHandlers(workspace: Workspace) {
  const lastSaved = new Map<string, string>();
  function subjectOf(sessionId: string) {
    const replay = workspace.replay(sessionId);
    if (replay) return { ...replay, endedAt: replay.view.to, notice: replay.view.notice, values: replay.view.values };
    const { casebook, info } = workspace.tab(sessionId).session;
    return { casebook, info, endedAt: Date.now(), notice: null };
  }
  return {
    'recorder.start': async ({ sessionId, values }: Input<'recorder.start'>) => {
      const path = await newRecordingPath(workspace.env);
      await workspace.tab(sessionId).session.recorder.start(path, { values });
    },
    'recorder.stop': async ({ sessionId }: Input<'recorder.stop'>) => {
      const saved = await workspace.tab(sessionId).session.recorder.stop();
      if (saved) lastSaved.set(sessionId, saved.path);
      return { saved };
    },
    'recorder.open': async ({ sessionId }: Input<'recorder.open'>) => {
      const path = lastSaved.get(sessionId);
      if (!path) throw new UserError('This session has no finished recording; record one first.');
      return { sessionId: await workspace.openRecording(path) };
    },
    'report.build': ({ sessionId, ...options }: Input<'report.build'>) => ({
      text: buildReport(subjectOf(sessionId), options),
    }),
  };
}
