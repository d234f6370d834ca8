import { z } from 'zod';
import { UserError } from '../../../shared/user-error.ts';
import type { Environment } from '../../engine/connect/target.ts';
import { LAUNCH_VARIABLE, launchSchema } from '../workspace/launch.ts';

/** What one start of the app asked for. A second start hands it to the first, whose own PG* variables may differ. */
export const invocationSchema = z.object({ launch: launchSchema, env: z.record(z.string(), z.string().optional()) });
export type Invocation = z.infer<typeof invocationSchema>;

/** Removes the launch from `env`, since it may hold a password and every child process would inherit it. */
export function takeInvocation(env: Environment): Invocation {
  const json = env[LAUNCH_VARIABLE];
  delete env[LAUNCH_VARIABLE];
  const aboutDatabase = Object.entries(env).filter(([name]) => name === 'DATABASE_URL' || name.startsWith('PG'));
  try {
    return {
      launch: json ? launchSchema.parse(JSON.parse(json)) : { kind: 'default', queue: { channels: [] } },
      env: Object.fromEntries(aboutDatabase),
    };
  } catch {
    // The parser's own message would quote the text.
    throw new UserError(`${LAUNCH_VARIABLE} cannot be read; unset it, and start Doorbell with the doorbell command.`);
  }
}
