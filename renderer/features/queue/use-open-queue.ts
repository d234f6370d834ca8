import type { QueuePick } from '../../../shared/contract/queue-choice.ts';
import { showTab } from '../../store/app.ts';
import { useRequest } from '../../transport/client.ts';

export function useOpenQueue(sessionId: string) {
  const { send, busy, error } = useRequest();
  async function open(pick: QueuePick) {
    if (busy) return;
    const reply = await send('queue.open', { sessionId, pick });
    if (reply.ok) showTab(reply.value.sessionId);
  }
  return { open, busy, error };
}
