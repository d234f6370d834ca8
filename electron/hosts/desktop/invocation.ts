import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { UserError } from '../../../shared/user-error.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { LAUNCH_VARIABLE, launchSchema } from '../workspace/launch.ts';

const LOGIN_SHELL_MS = 5_000;

/** From the command line that started the app with this pid, where no signal can ask for that. */
const quitSchema = z.object({ kind: z.literal('quit'), pid: z.int() });

/** What one start of the app asked for. A second start hands it to the first, whose variables and folder may differ. */
export const invocationSchema = z.object({
  launch: z.union([launchSchema, quitSchema]),
  env: z.record(z.string(), z.string().optional()),
});
export type Invocation = z.infer<typeof invocationSchema>;

/** Removes the launch from `env`, since it may hold a password and every child process would inherit it. */
export function takeInvocation(env: Environment): Invocation {
  const json = env[LAUNCH_VARIABLE];
  delete env[LAUNCH_VARIABLE];
  try {
    return {
      launch: json
        ? invocationSchema.shape.launch.parse(JSON.parse(json))
        : { kind: 'default', queue: { channels: [] } },
      env: { ...env, DOORBELL_CWD: process.cwd() },
    };
  } catch {
    // The parser's own message would quote the text.
    throw new UserError(`${LAUNCH_VARIABLE} cannot be read; unset it, and start Doorbell with the doorbell command.`);
  }
}

/** From the Dock or a launcher, an app has none of what the user's shell profile sets, such as Homebrew's PATH. */
export function lacksShellEnvironment(env: Environment): boolean {
  return process.platform !== 'win32' && !env[LAUNCH_VARIABLE] && !env.TERM;
}

/** A slow profile is waited for only so long. What it sets still applies once it is done. */
export async function takeLoginShellEnvironment(env: Environment, onTaken: () => void): Promise<void> {
  const { shellEnv } = await import('shell-env');
  const taken = shellEnv().then((variables) => {
    Object.assign(env, variables);
    onTaken();
  });
  await Promise.race([taken, delay(LOGIN_SHELL_MS, null, { ref: false })]);
}
