import type { Label } from '../../../shared/contract/requests.ts';
import type { Session } from '../../engine/session/session.ts';
import type { Lab } from '../../tools/lab/lab.ts';

/** An open session, with the lab's cluster if that is what it watches. */
export interface Tab {
  sessionId: string;
  title: string;
  session: Session;
  lab: Lab | null;
  label: Label | null;
  armingName: string | null;
  /** Every address at which this session reaches its database. */
  places: string[];
}
