import type { AppEvent, Input } from '../../../shared/contract/requests.ts';
import type { ConnectRequest } from './connector.ts';
import type { Workspace } from './workspace.ts';

/** Field by field, so that nothing a page sends can become a command. */
function requestOf({ draft, password }: Input<'session.open'>): ConnectRequest {
  const { id, name, colour, environment, route, queue, passive, workers } = draft;
  // An untouched form says "local", which is no statement about the database.
  const label = name.trim() || environment !== 'local' ? { name, colour, environment } : undefined;
  return { route, password: password || undefined, saved: id, label, queue, passive, workers };
}

export function connectionHandlers(workspace: Workspace, send: (event: AppEvent) => void) {
  const { saved, hostKeys } = workspace;
  return {
    'connection.list': () => saved.describe(),
    'connection.save': (form: Input<'connection.save'>) => saved.save(form),
    'connection.remove': ({ id }: Input<'connection.remove'>) => saved.remove(id),
    'connection.test': ({ testId, ...form }: Input<'connection.test'>) =>
      workspace.connector.test(requestOf(form), (stage) => send({ type: 'stage', testId, stage })),
    'hostKey.answer': ({ id, trusted }: Input<'hostKey.answer'>) => hostKeys.answer(id, trusted),
    'session.open': async (form: Input<'session.open'>) => ({ sessionId: await workspace.connect(requestOf(form)) }),
  };
}
