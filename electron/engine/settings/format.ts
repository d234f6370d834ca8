import { z } from 'zod';
import { COLOURS, ENVIRONMENTS, queueRequestSchema, routeSchema } from '../../../shared/contract/connections.ts';
import { UserError } from '../../../shared/user-error.ts';

export const VERSION = 1;
export const LARGEST_BYTES = 1_000_000;
const DEEPEST = 64;

// Loose, so that fields added by hand survive a save. An entry written by hand needs only a name and a route.
const entrySchema = z.looseObject({
  id: z.string().optional(),
  name: z.string().min(1),
  colour: z.enum(COLOURS).default('grey'),
  environment: z.enum(ENVIRONMENTS).default('local'),
  route: routeSchema.loose(),
  queue: queueRequestSchema
    .extend({ channels: queueRequestSchema.shape.channels.default([]) })
    .loose()
    .prefault({}),
  passive: z.boolean().default(false),
  workers: z.array(z.string()).default([]),
  encryptedPassword: z.string().optional(),
  passwordCommand: z.string().optional(),
});

const settingsSchema = z.looseObject({
  version: z.literal(VERSION),
  connections: z
    .array(entrySchema.transform((entry) => ({ ...entry, id: entry.id ?? nameKey(entry.name) })))
    .default([]),
});

export type Settings = z.infer<typeof settingsSchema>;
export type Entry = Settings['connections'][number];

export function nameKey(name: string): string {
  return name.trim().normalize().toLowerCase();
}

export function unusable(path: string, cause: string, remedy = 'correct it, or move it away'): UserError {
  return new UserError(`The settings file ${path} ${cause}; ${remedy}. It was left untouched.`);
}

/** No message quotes the file: someone may have typed a password into it. */
export function parseSettings(bytes: Uint8Array, path: string): Settings {
  const value = parseJson(bytes, path);
  if (isDeeperThan(DEEPEST, value)) throw unusable(path, `is nested more than ${DEEPEST} deep`);
  const version = z.object({ version: z.number() }).safeParse(value).data?.version;
  if (version !== undefined && version > VERSION) {
    throw unusable(path, `is from a newer release (version ${version}; this one reads ${VERSION})`, 'update Doorbell');
  }
  const { data, error } = settingsSchema.safeParse(value);
  if (error) {
    const [issue] = error.issues;
    throw unusable(path, `is damaged at ${z.core.toDotPath(issue?.path ?? []) || 'its top'} (${issue?.message})`);
  }
  const names = new Set(data.connections.map(({ name }) => nameKey(name)));
  const ids = new Set(data.connections.map(({ id }) => id));
  if (names.size < data.connections.length) throw unusable(path, 'has two connections with the same name');
  if (ids.size < data.connections.length) throw unusable(path, 'has two connections with the same id');
  return data;
}

function parseJson(bytes: Uint8Array, path: string): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw unusable(path, 'is not UTF-8', 'save it as UTF-8');
    const place = / at position \d+( \(line \d+ column \d+\))?$/.exec(error.message)?.[0] ?? '';
    throw unusable(path, `is not valid JSON${place}`);
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}
