import { dirname, join, sep } from 'node:path';
import type { History } from '../../../shared/contract/history.ts';
import type { Input } from '../../../shared/contract/requests.ts';
import { buildReport } from '../../../shared/report/report.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { settingsPath } from '../../engine/settings/settings-file.ts';
import type { Workspace } from './workspace.ts';

export function recordingsFolder(env: Environment): string {
  return join(dirname(settingsPath(env)), 'recordings');
}

export function recordingHandlers(workspace: Workspace, historyOf: (sessionId: string) => History | undefined) {
  const lastSaved = new Map<string, string>();
  function subjectOf(sessionId: string) {
    const replay = workspace.replay(sessionId);
    if (replay) return { ...replay, endedAt: replay.view.to, notice: replay.view.notice, values: replay.view.values };
    const { state, info } = workspace.tab(sessionId).session;
    return { state, info, endedAt: Date.now(), notice: null };
  }
  return {
    'recorder.start': async ({ sessionId, values }: Input<'recorder.start'>) => {
      await workspace.tab(sessionId).session.recorder.start(recordingsFolder(workspace.env) + sep, { values });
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
      text: buildReport({ ...subjectOf(sessionId), history: historyOf(sessionId) }, options),
    }),
  };
}
