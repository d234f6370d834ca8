import type { Launch } from '../../workspace/launch.ts';
import { chooseDatabase } from '../choose-database.ts';
import type { SessionFlags, WindowOptions } from '../options.ts';
import { signIn } from '../sign-in.ts';

export async function databaseLaunch(
  connection: string | undefined,
  flags: SessionFlags & WindowOptions,
): Promise<Launch> {
  const choice = await chooseDatabase(connection, flags);
  const desktopHasPassword = choice.saved?.hasPassword && !flags.web;
  const { route, saved, ...rest } = desktopHasPassword ? choice : await signIn(choice);
  return {
    kind: 'database',
    ...route,
    ...rest,
    saved: saved?.id,
    allowWrites: flags.allowWrites,
    reconcileMs: flags.reconcile,
  };
}
