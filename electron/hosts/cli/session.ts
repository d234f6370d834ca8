import { UserError } from '../../../shared/user-error.ts';
import { Session } from '../../engine/session/session.ts';
import { chooseDatabase } from './choose-database.ts';
import type { SessionFlags } from './options.ts';
import { tellCautions } from './output/queue-heading.ts';
import { type RecordFlags, recordingOf } from './record-options.ts';
import { routeOf, signIn } from './sign-in.ts';
import { suspendOnCtrlZ } from './signals.ts';

/** The session that a terminal command's arguments describe, not yet started. */
export async function sessionOf(
  connection: string | undefined,
  flags: SessionFlags & RecordFlags & { hold?: number },
  { needsTable = false } = {},
): Promise<Session> {
  const record = await recordingOf(flags);
  const choice = await chooseDatabase(connection, flags);
  const { queue, passive, workers } = choice;
  if (needsTable && queue.channels.length > 0 && (queue.table ?? queue.profile) === undefined) {
    throw new UserError('A channel alone chooses no table; add --table, or leave out --channel to discover the queue.');
  }
  const session = new Session({
    ...routeOf(await signIn(choice)),
    queue,
    passive,
    workers,
    record,
    intervals: { ...(flags.reconcile && { reconcileMs: flags.reconcile }), ...(flags.hold && { holdMs: flags.hold }) },
  });
  session.stepper.breakpoints.setProduction(choice.confirmed !== undefined);
  suspendOnCtrlZ(session);
  return session;
}

/** Starts the session, asks it one thing, and closes it. */
export async function ask<Answer>(session: Session, question: () => Promise<Answer>): Promise<Answer> {
  try {
    await session.start();
    tellCautions(session.ledger.profile);
    return await question();
  } finally {
    await session.close();
  }
}

/** Like `ask`, for a question that awaits `session.started` itself: its first reads overlap the start. */
export async function askAtOnce<Answer>(session: Session, question: () => Promise<Answer>): Promise<Answer> {
  try {
    await session.open({ forQuestion: true });
    tellCautions(session.ledger.profile);
    return (await Promise.all([session.start(), question()]))[1];
  } finally {
    await session.close();
  }
}
