import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import type { Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Workspace } from './workspace.ts';

/** One window's recordings on their way in. Each is replayed as it arrives, so its bytes are never held or stored. */
export function uploadHandlers(workspace: Workspace) {
  const uploads = new Map<string, { bytes: PassThrough; opened: Promise<string> }>();

  function uploadOf(uploadId: string) {
    const upload = uploads.get(uploadId);
    if (!upload) throw new UserError('This recording is no longer being read; open it again.');
    return upload;
  }

  function cancel(uploadId: string) {
    uploads.get(uploadId)?.bytes.destroy();
    uploads.delete(uploadId);
  }

  const handlers = {
    'upload.begin': ({ name }: Input<'upload.begin'>) => {
      const uploadId = randomUUID();
      const bytes = new PassThrough();
      const opened = workspace.openRecording(bytes, name);
      // The next chunk, or the end, reports a failure.
      opened.catch(() => {});
      uploads.set(uploadId, { bytes, opened });
      return { uploadId };
    },
    'upload.chunk': async ({ uploadId, base64 }: Input<'upload.chunk'>) => {
      const { bytes, opened } = uploadOf(uploadId);
      const taken = new Promise((resolve) => bytes.write(Buffer.from(base64, 'base64'), resolve));
      await Promise.race([opened, taken]);
    },
    'upload.end': async ({ uploadId }: Input<'upload.end'>) => {
      const { bytes, opened } = uploadOf(uploadId);
      bytes.end();
      return { sessionId: await opened.finally(() => uploads.delete(uploadId)) };
    },
    'upload.cancel': ({ uploadId }: Input<'upload.cancel'>) => cancel(uploadId),
  };

  return { handlers, cancelAll: () => [...uploads.keys()].forEach(cancel) };
}
