import type { Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Workspace } from './workspace.ts';

export function scenarioHandlers(workspace: Workspace) {
  function scenariosOf(sessionId: string) {
    const { lab } = workspace.tab(sessionId);
    if (!lab) throw new UserError("Scenarios run only on the lab's own database; open the lab to use them.");
    return lab.scenarios;
  }
  return {
    'scenario.state': ({ sessionId }: Input<'scenario.state'>) => scenariosOf(sessionId).state,
    'scenario.open': ({ sessionId, name }: Input<'scenario.open'>) => scenariosOf(sessionId).open(name),
    'scenario.act': ({ sessionId, action }: Input<'scenario.act'>) => scenariosOf(sessionId)[action](),
    'scenario.measure': async ({ sessionId, names }: Input<'scenario.measure'>) => {
      await scenariosOf(sessionId).measure(names);
    },
  };
}
