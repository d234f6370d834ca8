import { UserError } from '../../../shared/user-error.ts';
import { resolveTarget } from '../../engine/connect/target.ts';
import { Session } from '../../engine/session/session.ts';
import { queueOf, type SessionFlags } from './options.ts';
import { suspendOnCtrlZ } from './signals.ts';

/** The session that a terminal command's arguments describe, not yet started. */
export function sessionOf(connection: string | undefined, flags: SessionFlags & { hold?: number }): Session {
  const queue = queueOf(flags);
  if (queue.table === undefined && queue.channels.length === 0) {
    throw new UserError('There is nothing to watch; name a job table with --table, a channel with --channel, or both.');
  }
  const session = new Session({
    target: resolveTarget(connection, process.env),
    queue,
    passive: flags.passive,
    workers: flags.worker,
    rhythm: { ...(flags.reconcile && { reconcileMs: flags.reconcile }), ...(flags.hold && { holdMs: flags.hold }) },
  });
  suspendOnCtrlZ(session);
  return session;
}

/** Starts the session, asks it one thing, and closes it. */
export async function ask<Answer>(session: Session, question: () => Promise<Answer>): Promise<Answer> {
  try {
    await session.start();
    return await question();
  } finally {
    await session.close();
  }
}
