// How the command line and the window alike open a session on a user's database, and arm it.
import type { Route } from '../../shared/contract/connections.ts';
import type { Label } from '../../shared/contract/requests.ts';
import type { Trust } from '../engine/connect/ssh/host-keys.ts';
import type { Environment } from '../engine/connect/target.ts';
import type { SessionOptions } from '../engine/session/options.ts';
import type { Session } from '../engine/session/session.ts';
import { ConnectionStore } from '../engine/settings/connection-store.ts';
import { openRoute } from '../engine/settings/open-route.ts';
import { checkTypedName, type ProductionGuard, productionGuard } from '../engine/settings/production.ts';

export interface SessionRequest extends Pick<SessionOptions, 'queue' | 'passive' | 'workers' | 'intervals' | 'record'> {
  route: Route;
  env: Environment;
  password?: string;
  passwordCommand?: string;
  /** The name and environment that it was saved or opened under. */
  label?: Label | null;
}

/** Connects to nothing yet. `trust` answers for an SSH host key that is not known. */
export function sessionOptions(request: SessionRequest, trust: Trust) {
  const { route, env, password, passwordCommand, queue, passive, workers, intervals, record } = request;
  return { ...openRoute(route, { env, password, passwordCommand, trust }), queue, passive, workers, intervals, record };
}

/** Reads the settings anew, since the database may have been marked as production after it was opened. */
export async function checkProduction(session: Session, request: SessionRequest): Promise<ProductionGuard | null> {
  const store = new ConnectionStore(request.env, null);
  const guard = await productionGuard(store, request.route, request.label).catch(() => ({
    name: session.info.database,
    reason: 'The saved connections cannot be read, so this may be production',
    label: null,
  }));
  session.stepper.breakpoints.setProduction(guard !== null);
  return guard;
}

/** On production, it takes the connection's name. */
export async function armSession(
  session: Session,
  request: SessionRequest,
  typedName: string | undefined,
  onChecked?: (guard: ProductionGuard | null) => void,
): Promise<void> {
  // A passive session refuses by itself, and no name would change that.
  if (!session.info.passive) {
    const guard = await checkProduction(session, request);
    onChecked?.(guard);
    if (guard) checkTypedName(guard, typedName);
  }
  await session.arm(true);
}
