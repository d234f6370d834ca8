import { CircleOff, Ellipsis, TriangleAlert } from 'lucide-react';
import { Empty } from '../../ui/Empty.tsx';
import { formatCount } from '../../ui/format.ts';
import { useJobRequest } from './use-job-request.ts';
import { ValueView } from './ValueView.tsx';

export function JobView({ id, version }: { id: string; version: number }) {
  const reply = useJobRequest('job.read', id, version);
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
