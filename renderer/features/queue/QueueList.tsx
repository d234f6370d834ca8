import { useEffect, useState } from 'react';
import type { FoundQueue } from '../../../shared/contract/discovery.ts';
import type { Reply } from '../../../shared/contract/requests.ts';
import { request } from '../../transport/client.ts';
import { Notice } from '../../ui/Notice.tsx';
import { FoundList } from './FoundList.tsx';
import { OtherWays } from './OtherWays.tsx';
import type { Screen } from './QueueChooser.tsx';
import { useOpenQueue } from './use-open-queue.ts';

type Props = { sessionId: string; current: string | null; onShow(screen: Screen): void };

function headingOf(reply: Reply<FoundQueue[]> | null): string {
  if (!reply) return 'Looking for queues…';
  if (!reply.ok) return 'Doorbell could not look for queues';
  const count = reply.value.length;
  if (count === 0) return 'No queue found in this database';
  return count === 1 ? 'One queue in this database' : `${count} queues in this database: which one?`;
}

export function QueueList({ sessionId, current, onShow }: Props) {
  const { open, error } = useOpenQueue(sessionId);
  const [reply, setReply] = useState<Reply<FoundQueue[]> | null>(null);
  useEffect(() => {
    if (!reply) void request('queue.discover', { sessionId }).then(setReply);
  }, [sessionId, reply]);
  return (
    <>
      <div className="line">
        <h2 aria-live="polite">{headingOf(reply)}</h2>
        <button type="button" className="quiet push" aria-disabled={!reply} onClick={() => setReply(null)}>
          Look again
        </button>
      </div>
      {reply?.ok === false && <Notice>{reply.error}</Notice>}
      {reply?.ok &&
        (reply.value.length === 0 ? (
          <p className="muted">
            Doorbell saw no queue library’s tables, and no table shaped like a queue. Name yours, or just listen.
          </p>
        ) : (
          <FoundList
            queues={reply.value}
            current={current}
            onOpen={(found) => open({ queue: found.request })}
            onEdit={(found) => onShow({ kind: 'editor', choices: { table: found.request.table ?? found.table } })}
          />
        ))}
      <OtherWays
        onChannels={(channels) => open({ queue: { channels } })}
        onTable={(table) => onShow({ kind: 'editor', choices: { table } })}
        onFile={(file, definition) => onShow({ kind: 'profile', file, definition })}
      />
      {error && <Notice>{error}</Notice>}
    </>
  );
}
