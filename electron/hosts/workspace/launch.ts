import { z } from 'zod';
import { messageOf } from '../../../shared/user-error.ts';
import { type Environment, namesDatabase, resolveTarget } from '../../engine/connect/target.ts';
import type { Workspace } from './workspace.ts';

/** Carries a Launch as JSON to the desktop app, so that no password is on a command line. */
export const LAUNCH_VARIABLE = 'DOORBELL_LAUNCH';

const queue = z.object({
  table: z.string().optional(),
  channels: z.array(z.string()),
  payload: z.enum(['id', 'opaque']).optional(),
});

export const launchSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('lab') }),
  z.object({
    kind: z.literal('database'),
    connection: z.string(),
    queue,
    passive: z.boolean(),
    allowWrites: z.boolean().optional(),
    reconcileMs: z.number().positive().optional(),
    workers: z.array(z.string()).optional(),
  }),
  z.object({ kind: z.literal('default'), queue }),
]);

/** What the window opens at start-up. */
export type Launch = z.infer<typeof launchSchema>;

/** Rejects with a UserError when a database or lab that was asked for by name does not open. */
export async function launch(workspace: Workspace, request: Launch, env: Environment): Promise<void> {
  switch (request.kind) {
    case 'lab':
      await workspace.openLab();
      return;
    case 'database': {
      const sessionId = await workspace.open({
        target: resolveTarget(request.connection, env),
        queue: request.queue,
        passive: request.passive,
        workers: request.workers,
        rhythm: request.reconcileMs === undefined ? {} : { reconcileMs: request.reconcileMs },
      });
      if (request.allowWrites) await workspace.tab(sessionId).session.arm(true);
      return;
    }
    case 'default': {
      const { table, channels, payload } = request.queue;
      const namesQueue = table !== undefined || payload !== undefined || channels.length > 0;
      if (namesDatabase(env) || namesQueue || !workspace.state.lab.available) return;
      // Nobody asked for the lab, so its failure still leaves the connect form.
      await workspace.openLab().catch((error) => workspace.reportStartupError(messageOf(error)));
    }
  }
}
