import type { Launch } from '../../workspace/launch.ts';
import { chooseDatabase } from '../choose-database.ts';
import type { SessionFlags, WindowOptions } from '../options.ts';
import { type RecordFlags, recordingOf } from '../record-options.ts';
import { signIn } from '../sign-in.ts';

export async function databaseLaunch(
  connection: string | undefined,
  flags: SessionFlags & WindowOptions & RecordFlags,
): Promise<Launch> {
  const record = await recordingOf(flags);
  const choice = await chooseDatabase(connection, flags);
  const desktopHasPassword = choice.saved?.hasPassword && !flags.web;
  const { route, saved, ...rest } = desktopHasPassword ? choice : await signIn(choice);
  return {
    kind: 'database',
    ...route,
    ...rest,
    saved: saved?.id,
    allowWrites: flags.allowWrites,
    record,
    reconcileMs: flags.reconcile,
  };
}
