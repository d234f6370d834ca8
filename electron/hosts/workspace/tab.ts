import type { Session } from '../../engine/session/session.ts';
import type { Lab } from '../../tools/lab/lab.ts';

/** An open session, with the lab's cluster if that is what it watches. */
export interface Tab {
  sessionId: string;
  title: string;
  session: Session;
  lab: Lab | null;
}
