import { useEffect, useState } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import type { ScenariosState } from '../../../shared/contract/lab.ts';
import { request } from '../../transport/client.ts';

/** The lab's scenarios, read again whenever a frame says that they have changed. */
export function useScenarios({ sessionId, scenarioRevision }: Frame): ScenariosState | null {
  const [state, setState] = useState<ScenariosState | null>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the revision is the reason to read again.
  useEffect(() => {
    void request('scenario.state', { sessionId }).then((reply) => reply.ok && setState(reply.value));
  }, [sessionId, scenarioRevision]);
  return state;
}
