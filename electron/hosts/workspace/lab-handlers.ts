import type { Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Workspace } from './workspace.ts';

export function labHandlers(workspace: Workspace) {
  return {
    'lab.open': async () => ({ sessionId: await workspace.openLab() }),
    'lab.act': async ({ sessionId, action }: Input<'lab.act'>) => {
      const { lab } = workspace.tab(sessionId);
      if (!lab) throw new UserError("Lab controls act only on the lab's own database; open the lab to use them.");
      await lab.act(action);
    },
  };
}
