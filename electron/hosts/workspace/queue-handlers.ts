import { isDeepStrictEqual } from 'node:util';
import type { PartialChoices, QueuePick } from '../../../shared/contract/queue-choice.ts';
import type { Input } from '../../../shared/contract/requests.ts';
import { discoverQueues } from '../../engine/discovery/discover.ts';
import { propose } from '../../engine/discovery/propose.ts';
import type { ConnectRequest } from './connector.ts';
import type { Workspace } from './workspace.ts';

export function queueHandlers(workspace: Workspace) {
  const proposeIn = (sessionId: string, choices: PartialChoices) =>
    propose(workspace.queryOf(sessionId), choices.table, choices);

  async function resolve(sessionId: string, pick: QueuePick): Promise<Pick<ConnectRequest, 'queue' | 'choices'>> {
    if ('queue' in pick) {
      // Channels typed into the form still apply once its table has been picked.
      const typed = workspace.undecided(sessionId)?.request.queue;
      const keeps = typed?.findTable && pick.queue.channels.length === 0;
      return keeps ? { queue: { ...pick.queue, channels: typed.channels } } : pick;
    }
    if ('definition' in pick) {
      workspace.consent.give(pick.definition);
      const waiting = workspace.undecided(sessionId);
      // A table or channels that were named together with the file apply to that file alone.
      const answers =
        waiting?.question.kind === 'profile' && isDeepStrictEqual(waiting.question.definition, pick.definition);
      return { queue: { channels: [], ...(answers && waiting.request.queue), profile: undefined, ...pick } };
    }
    return { queue: (await proposeIn(sessionId, pick.choices)).request, choices: pick.choices };
  }

  return {
    'queue.discover': ({ sessionId }: Input<'queue.discover'>) => discoverQueues(workspace.queryOf(sessionId)),
    'queue.propose': ({ sessionId, choices }: Input<'queue.propose'>) => proposeIn(sessionId, choices),
    'queue.open': async ({ sessionId, pick }: Input<'queue.open'>) => ({
      sessionId: await workspace.switchQueue(sessionId, await resolve(sessionId, pick)),
    }),
  };
}
