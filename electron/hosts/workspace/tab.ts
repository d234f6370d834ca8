import type { Label } from '../../../shared/contract/requests.ts';
import type { Environment } from '../../engine/connect/target.ts';
import type { Session } from '../../engine/session/session.ts';
import type { Lab } from '../../tools/lab/lab.ts';
import type { ConnectRequest } from './connector.ts';
import type { TapSwitch } from './tap-switch.ts';

/** An open session, with the lab's cluster if that is what it watches. */
export interface Tab {
  sessionId: string;
  title: string;
  session: Session;
  lab: Lab | null;
  /** Null for the lab, whose password no worker of the user's knows. */
  tap: TapSwitch | null;
  label: Label | null;
  armingName: string | null;
  /** How the database was opened, so that another of its queues can be. Null for the lab. */
  origin: (ConnectRequest & { env: Environment }) | null;
}
