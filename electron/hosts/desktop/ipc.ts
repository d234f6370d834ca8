import { type IpcMainInvokeEvent, ipcMain, type WebContents } from 'electron';
import type { Reply } from '../../../shared/contract/requests.ts';
import { EVENT_CHANNEL, REQUEST_CHANNEL } from '../preload/channels.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { isOurUrl } from './page.ts';

export function serveIpc(contents: WebContents, workspace: Workspace): void {
  const attach = () =>
    workspace.attach((event) => {
      if (!contents.isDestroyed()) contents.send(EVENT_CHANNEL, event);
    });
  let attachment = attach();
  // A reloaded page will never acknowledge the frame that the old one was sent.
  contents.on('did-navigate', () => {
    attachment.detach();
    attachment = attach();
  });
  contents.on('destroyed', () => attachment.detach());

  ipcMain.handle(REQUEST_CHANNEL, (event, name, input): Reply | Promise<Reply> =>
    isFromOurPage(event, contents)
      ? attachment.request(name, input)
      : { ok: false, error: "Only Doorbell's own page may send requests." },
  );
}

function isFromOurPage({ sender, senderFrame }: IpcMainInvokeEvent, ours: WebContents): boolean {
  return sender === ours && senderFrame?.parent === null && isOurUrl(senderFrame.url);
}
