import { CircleOff, Ellipsis, TriangleAlert } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { JobValue, Reply } from '../../../shared/contract/requests.ts';
import { request } from '../../transport/client.ts';
import { Empty } from '../../ui/Empty.tsx';
import { formatCount } from '../../ui/format.ts';
import { ValueView } from './ValueView.tsx';

/** Holding an arrow key down must not send the database a query for every row passed. */
const DWELL_MS = 60;

export function JobView({ sessionId, id, version }: { sessionId: string; id: string; version: number }) {
  const [reply, setReply] = useState<Reply<JobValue> | null>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version means that the row has changed.
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(async () => {
      const answer = await request('job.read', { sessionId, id });
      if (wanted) setReply(answer);
    }, DWELL_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [sessionId, id, version]);

  if (!reply) return <Empty icon={Ellipsis} title="Reading the job" />;
  if (!reply.ok)
    return (
      <Empty icon={TriangleAlert} title="The job could not be read">
        {reply.error}
      </Empty>
    );
  if (!reply.value) return <Empty icon={CircleOff} title="No row with this key is visible now" />;
  const { json, bytes, truncated } = reply.value;
  return (
    <ValueView what="job" text={json} note={`${truncated ? 'only the start of ' : ''}${formatCount(bytes)} bytes`} />
  );
}
