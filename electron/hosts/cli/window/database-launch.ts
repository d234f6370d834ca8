import type { Launch } from '../../workspace/launch.ts';
import { type RecordFlags, recordingOf, type SessionFlags, type WindowOptions } from '../options/options.ts';
import { chooseDatabase } from '../session/choose-database.ts';
import { signIn } from '../session/sign-in.ts';

export async function databaseLaunch(
  connection: string | undefined,
  flags: SessionFlags & WindowOptions & RecordFlags,
): Promise<Launch> {
  const record = await recordingOf(flags);
  const choice = await chooseDatabase(connection, flags);
  const desktopHasPassword = choice.saved?.hasPassword && !flags.web;
  const { route, saved, password, passwordCommand, queue, passive, workers, confirmed } = desktopHasPassword
    ? choice
    : await signIn(choice);
  return {
    kind: 'database',
    ...{ ...route, password, passwordCommand, queue, workers, confirmed, record },
    passive: passive ?? false,
    saved: saved?.id,
    allowWrites: flags.allowWrites,
    reconcileMs: flags.reconcile,
  };
}
