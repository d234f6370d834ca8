import { BrowserWindow, dialog, Menu, type MenuItemConstructorOptions } from 'electron';
import { WEB_PREFERENCES } from './hardening.ts';

type Role = NonNullable<MenuItemConstructorOptions['role']>;

const menuOf = (roles: Role[]) => Menu.buildFromTemplate(roles.map((role) => ({ role })));

export function createWindow(preload: string): BrowserWindow {
  const first: Role[] = process.platform === 'darwin' ? ['appMenu'] : [];
  Menu.setApplicationMenu(menuOf([...first, 'fileMenu', 'editMenu', 'viewMenu', 'windowMenu']));

  const window = new BrowserWindow({
    title: 'Doorbell',
    width: 1360,
    height: 860,
    minWidth: 900,
    minHeight: 560,
    webPreferences: { ...WEB_PREFERENCES, preload },
  });
  const contents = window.webContents;
  contents.on('context-menu', (_event, { isEditable, selectionText }) => {
    if (isEditable) menuOf(['cut', 'copy', 'paste', 'selectAll']).popup({ window });
    else if (selectionText) menuOf(['copy']).popup({ window });
  });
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
  window.focus();
}
