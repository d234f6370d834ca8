import { app, powerMonitor, powerSaveBlocker } from 'electron';
import type { Workspace } from '../workspace/workspace.ts';

/** Sleep is a listener gap. Its events can come twice or not at all, so a focused window also counts as awake. */
export function treatSleepAsGap(workspace: Workspace): void {
  let asleep = false;
  const wake = () => {
    if (asleep) workspace.resume();
    asleep = false;
  };
  powerMonitor.on('suspend', () => {
    if (!asleep) workspace.suspend('The computer went to sleep.');
    asleep = true;
  });
  powerMonitor.on('resume', wake);
  app.on('browser-window-focus', wake);
}

/** App Nap would delay the timers of a window in the background. This also keeps an idle computer from sleeping. */
export function stayAwakeWhileRecording(workspace: Workspace): void {
  let blocker: number | undefined;
  workspace.onChange(({ sessions }) => {
    if (sessions.some(({ recorder }) => recorder === 'on')) {
      blocker ??= powerSaveBlocker.start('prevent-app-suspension');
    } else if (blocker !== undefined) {
      powerSaveBlocker.stop(blocker);
      blocker = undefined;
    }
  });
}
