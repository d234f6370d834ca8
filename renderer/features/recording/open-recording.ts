import { create } from 'zustand';
import { UPLOAD_CHUNK_BYTES } from '../../../shared/contract/recording.ts';
import type { Reply } from '../../../shared/contract/requests.ts';
import { messageOf } from '../../../shared/user-error.ts';
import { showTab } from '../../store/app.ts';
import { request } from '../../transport/client.ts';

interface Upload {
  reading: { name: string; sent: number; size: number; cancel(): void } | null;
  error: string | null;
}

export const useUpload = create<Upload>(() => ({ reading: null, error: null }));

function must<Value>(reply: Reply<Value>): Value {
  if (!reply.ok) throw new Error(reply.error);
  return reply.value;
}

function base64Of(chunk: Blob, name: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.onerror = () =>
      reject(new Error(`${name} cannot be read. If it is still being recorded, stop that first, or open a copy.`));
    reader.readAsDataURL(chunk);
  });
}

/** Sends the file a chunk at a time. Opening another cancels this one. */
export async function openRecording(file: File): Promise<void> {
  useUpload.getState().reading?.cancel();
  const { name, size } = file;
  let wanted = true;
  const show = (upload: Upload) => wanted && useUpload.setState(upload);
  const finish = (error: string | null = null) => {
    show({ reading: null, error });
    wanted = false;
  };
  const progress = (sent: number) => show({ reading: { name, sent, size, cancel: () => finish() }, error: null });
  progress(0);
  const begun = await request('upload.begin', { name });
  if (!begun.ok) return finish(begun.error);
  const upload = begun.value;
  try {
    for (let sent = 0; wanted && sent < size; sent += UPLOAD_CHUNK_BYTES) {
      progress(sent);
      const base64 = await base64Of(file.slice(sent, sent + UPLOAD_CHUNK_BYTES), name);
      must(await request('upload.chunk', { ...upload, base64 }));
    }
    if (wanted) showTab(must(await request('upload.end', upload)).sessionId);
    finish();
  } catch (error) {
    finish(messageOf(error));
  } finally {
    await request('upload.cancel', upload);
  }
}
