import { existsSync } from 'node:fs';
import { type BrowserWindow, dialog } from 'electron';
import { messageOf } from '../../../shared/user-error.ts';
import { recordingsFolder } from '../workspace/recording-handlers.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { commandPage } from './ipc.ts';

/** The page cannot open its own chooser for a menu item, which Chromium does not count as a user's gesture. */
export async function chooseRecording(window: BrowserWindow, workspace: Workspace): Promise<void> {
  const contents = window.webContents;
  const recordings = recordingsFolder(workspace.env);
  const { filePaths } = await dialog.showOpenDialog(window, {
    title: 'Open a recording',
    ...(existsSync(recordings) && { defaultPath: recordings }),
    properties: ['openFile'],
    filters: [
      { name: 'Recordings', extensions: ['jsonl', 'gz'] },
      { name: 'All files', extensions: ['*'] },
    ],
  });
  const [path] = filePaths;
  if (!path) return;
  try {
    commandPage(contents, { type: 'show', sessionId: await workspace.openRecording(path) });
  } catch (error) {
    if (!window.isDestroyed()) await dialog.showMessageBox(window, { type: 'error', message: messageOf(error) });
  }
}
