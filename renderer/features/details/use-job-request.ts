import { useEffect, useState } from 'react';
import type { Output, Reply } from '../../../shared/contract/requests.ts';
import { useSession } from '../../store/session.ts';
import { request } from '../../transport/client.ts';

type JobRequest = 'job.read' | 'job.why' | 'browse.job';

/** Holding an arrow key down must not send the database a query for every row passed. */
const DWELL_MS = 60;
const RETRY_MS = 3_000;

/** Asks about a job, and again whenever `version` changes or the answer was an error. The last answer stays up meanwhile. */
export function useJobRequest<Name extends JobRequest>(name: Name, id: string, version: unknown) {
  const { sessionId } = useSession();
  const [reply, setReply] = useState<Reply<Output<Name>> | null>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version means that the row has changed.
  useEffect(() => {
    let wanted = true;
    let timer = setTimeout(ask, DWELL_MS);
    async function ask() {
      const answer = await request<JobRequest>(name, { sessionId, id });
      if (!wanted) return;
      setReply(answer as Reply<Output<Name>>);
      if (!answer.ok) timer = setTimeout(ask, RETRY_MS);
    }
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [name, sessionId, id, version]);

  return reply;
}
