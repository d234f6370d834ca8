import { BrowserWindow, dialog } from 'electron';
import { WEB_PREFERENCES } from './hardening.ts';
import { SMALLEST, type WindowState } from './window-state.ts';

export function createWindow({ preload, icon }: { preload: string; icon: string }, state: WindowState): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Doorbell',
    icon,
    ...state.bounds,
    minWidth: SMALLEST.width,
    minHeight: SMALLEST.height,
    webPreferences: { ...WEB_PREFERENCES, preload },
  });
  if (state.maximized) window.maximize();
  // Not the constructor's `fullscreen`, where false would disable the button on macOS.
  if (state.fullScreen) window.setFullScreen(true);

  const contents = window.webContents;
  contents.on('render-process-gone', async (_event, { reason }) => {
    if (reason === 'clean-exit') return;
    // Not showErrorBox, which would stop the thread that reads the listener's socket.
    await dialog.showMessageBox(window, {
      type: 'error',
      message: `The window stopped (${reason}). Doorbell has gone on listening.`,
      buttons: ['Reload'],
    });
    if (!contents.isDestroyed()) contents.reload();
  });
  return window;
}

export function bringForward(window: BrowserWindow): void {
  if (window.isDestroyed()) return;
  if (window.isMinimized()) window.restore();
  // On macOS the whole app may be hidden.
  window.show();
  window.focus();
}
