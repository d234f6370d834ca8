import { session, type WebContents } from 'electron';

/** What the Copy buttons need. */
const ONLY_PERMISSION = 'clipboard-sanitized-write';

export const WEB_PREFERENCES = {
  contextIsolation: true,
  sandbox: true,
  webSecurity: true,
  nodeIntegration: false,
  webviewTag: false,
  spellcheck: false,
} as const;

export function confine(contents: WebContents): void {
  const refuse = (event: { preventDefault(): void }) => event.preventDefault();
  contents.on('will-navigate', refuse);
  contents.on('will-frame-navigate', refuse);
  contents.on('will-attach-webview', refuse);
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
}

export function hardenSession(): void {
  const { defaultSession } = session;
  // The spell checker would download dictionaries.
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(permission === ONLY_PERMISSION));
  defaultSession.setPermissionCheckHandler((_contents, permission) => permission === ONLY_PERMISSION);
}
