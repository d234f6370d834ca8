import { type BrowserWindow, Notification } from 'electron';
import type { Finding } from '../../../shared/findings/finding.ts';
import type { LiveTab } from '../workspace/tabs.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { commandPage } from './ipc.ts';
import { bringForward } from './window.ts';

/** Each finding of a session notifies once, until the user has been back to the window. */
export function notifyOfFindings(window: BrowserWindow, workspace: Workspace): void {
  const contents = window.webContents;
  const watched = new WeakSet<LiveTab>();
  /** Held, since a notification that has been garbage-collected reports no click. */
  const shown = new Map<string, Notification>();

  function notify({ sessionId, label, title }: LiveTab, { key: finding, code, basis }: Finding): void {
    const key = `${sessionId} ${code}`;
    if (window.isDestroyed() || window.isFocused() || shown.has(key)) return;
    // Not the summary, which can quote the database: the system keeps this text, and shows it on a locked screen.
    const notification = new Notification({
      title: `A finding in ${label?.name ?? title}`,
      body: `${code} (${basis}). Click to see the evidence.`,
    });
    notification.on('click', () => {
      bringForward(window);
      commandPage(contents, { type: 'show', sessionId, finding });
    });
    // macOS refuses the notifications of an unsigned app.
    notification.on('failed', () => {
      if (!window.isDestroyed()) window.flashFrame(true);
    });
    shown.set(key, notification);
    notification.show();
  }

  window.on('focus', () => {
    for (const notification of shown.values()) notification.close();
    shown.clear();
    window.flashFrame(false);
  });
  workspace.onChange(({ sessions }) => {
    for (const { sessionId, replay, question } of sessions) {
      const tab = replay || question ? null : workspace.tab(sessionId);
      if (!tab || watched.has(tab)) continue;
      watched.add(tab);
      onFindingBegun(tab, (finding) => notify(tab, finding));
    }
  });
}

/** A finding that only takes in more jobs has not begun again. */
function onFindingBegun({ session }: LiveTab, listener: (finding: Finding) => void): void {
  const known = new Map<string, number>();
  const notifyOfNew = () => {
    for (const finding of session.diagnosis.findings.list) {
      if (finding.active && known.get(finding.key) !== finding.occurrences) listener(finding);
      known.set(finding.key, finding.occurrences);
    }
  };
  notifyOfNew();
  session.subscribe((changes) => {
    if (changes.some(({ type }) => type === 'finding')) notifyOfNew();
  });
}
