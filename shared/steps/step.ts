import { z } from 'zod';

export const ACTORS = ['P', 'A', 'B'] as const;
export type ActorName = (typeof ACTORS)[number];

const ENDINGS = ['commit', 'rollback', 'extend'] as const;
export const PRODUCER_STEPS = ['begin', 'insert', 'notify', ...ENDINGS] as const;
export const WORKER_STEPS = [
  'listen',
  'unlisten',
  'inspect',
  'begin',
  'claim',
  'complete',
  'fail',
  'release',
  'retry',
  'cancel',
  'drain',
  ...ENDINGS,
] as const;
export type StepName = (typeof PRODUCER_STEPS | typeof WORKER_STEPS)[number];

export function stepsOf(actor: ActorName): readonly StepName[] {
  return actor === 'P' ? PRODUCER_STEPS : WORKER_STEPS;
}

const text = z.string().max(1024 * 1024);

export const stepSchema = z.object({
  actor: z.enum(ACTORS),
  step: z.enum([...PRODUCER_STEPS, ...WORKER_STEPS]),
  /** claim, complete, fail, release, retry, cancel. Without it: the next job, or the one claimed last. */
  job: text.optional(),
  /** notify, listen, unlisten. Without it: the queue's first channel to notify, and all of them otherwise. */
  channel: text.optional(),
  /** notify. Without it: what wakes a worker for the jobs just inserted, or for those that are back with no hint. */
  payload: text.optional(),
  /** insert: by column name. */
  values: z.record(z.string(), text.nullable()).optional(),
  /** insert: keep the table's trigger from ringing. */
  silently: z.boolean().optional(),
  /** drain: at most this many jobs. */
  limit: z.int().min(0).optional(),
  /** The user has agreed to what the step's last refusal asked. */
  confirmed: z.boolean().optional(),
});
export type Step = z.infer<typeof stepSchema>;
