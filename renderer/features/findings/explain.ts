import { makeRoom } from '../panel/make-room.ts';
import type { Session } from '../session/store.ts';

/** Opens a finding with room for its evidence and its remedy. */
export function explainFinding(session: Session, code: string): void {
  makeRoom();
  session.openFinding(code);
}
