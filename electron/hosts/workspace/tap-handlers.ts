import type { Input } from '../../../shared/contract/requests.ts';
import { UserError } from '../../../shared/user-error.ts';
import type { Workspace } from './workspace.ts';

/** Faults need no arming: they touch only the connections that the user pointed at the tap. */
export function tapHandlers(workspace: Workspace) {
  function tapOf(sessionId: string) {
    const { tap } = workspace.tab(sessionId);
    if (!tap) throw new UserError('No worker of yours can log in to the lab; connect to your own database to tap it.');
    return tap;
  }
  return {
    'tap.start': ({ sessionId, ...options }: Input<'tap.start'>) => tapOf(sessionId).start(options),
    'tap.stop': ({ sessionId }: Input<'tap.stop'>) => tapOf(sessionId).stop(),
    'tap.fault': ({ sessionId, fault, link }: Input<'tap.fault'>) => tapOf(sessionId).fault(fault, link),
    'tap.dismiss': ({ sessionId, reason }: Input<'tap.dismiss'>) => tapOf(sessionId).dismiss(reason),
  };
}
