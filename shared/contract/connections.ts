import { z } from 'zod';
import { COLOURS, ENVIRONMENTS } from '../vocabulary.ts';
import { correctionsSchema } from './discovery.ts';

const text = z.string().max(10_000);

/** How to reach a database, as a user types it. */
export const routeSchema = z.object({
  /** Without it, DATABASE_URL and then PG*. */
  connection: text.optional(),
  /** A direct address for the listener, where `connection` is a pooled one. */
  listenConnection: text.optional(),
  /** `[user@]host[:port]`, or a Host of ~/.ssh/config. */
  ssh: text.optional(),
  sshKey: text.optional(),
});
export type Route = z.infer<typeof routeSchema>;

export const queueRequestSchema = z.object({
  /** `[SCHEMA.]NAME`, as it stands in the catalog. */
  table: text.optional(),
  /** A built-in profile's name, or a file's path. With `table`, that picks one of its installations. */
  profile: text.optional(),
  channels: z.array(text).max(1000),
  /** Finds the table although channels are named. Channels alone otherwise mean that no table is watched. */
  findTable: z.boolean().optional(),
  payload: z.enum(['id', 'opaque']).optional(),
  /** For a hand-made `table`. */
  corrections: correctionsSchema.optional(),
});
export type QueueRequest = z.infer<typeof queueRequestSchema>;

/** What a window may save. It can hold no command, and arming is never remembered. */
export const connectionDraftSchema = z.object({
  /** Absent for a new one. */
  id: z.string().optional(),
  name: z.string().max(100),
  colour: z.enum(COLOURS),
  environment: z.enum(ENVIRONMENTS),
  route: routeSchema,
  queue: queueRequestSchema,
  passive: z.boolean(),
  workers: z.array(text).max(1000),
});
export type ConnectionDraft = z.infer<typeof connectionDraftSchema>;

/** What a window is told. Its strings hold no password. */
export interface SavedConnection extends ConnectionDraft {
  id: string;
  hasPassword: boolean;
  hasPasswordCommand: boolean;
}

/** One stage of "Test connection". */
export interface Stage {
  name: 'ssh' | 'reach' | 'tls' | 'login' | 'hints' | 'queue';
  status: 'pass' | 'warn' | 'fail';
  detail: string;
}

/** Two names of connections are the same if this gives the same for both. */
export function nameKey(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** Whether a route is still exactly the saved one, which is the condition for using its secrets. */
export function sameRoute(a: Route, b: Route): boolean {
  const fields = Object.keys({ ...a, ...b }) as (keyof Route)[];
  return fields.every((field) => (a[field]?.trim() ?? '') === (b[field]?.trim() ?? ''));
}

/** The input of a request that is about one tab. */
export const inSession = z.object({ sessionId: z.string() });
