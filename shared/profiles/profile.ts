import { z } from 'zod';

/** A SQL expression over the job table, which is always aliased `j`. */
const expression = z.string().min(1);

export const keyTypeSchema = z.enum(['integer', 'uuid', 'text']);
export type KeyType = z.infer<typeof keyTypeSchema>;

const advice = z.strictObject({ advice: z.string().min(1) });
/** One statement whose `$1` is the job's key; null where holding the row's lock is all there is to it. */
const action = z.union([z.strictObject({ sql: z.string().min(1).nullable() }), advice]);
export type Action = z.infer<typeof action>;

const actionsSchema = z.strictObject({
  insert: z
    .union([
      /** A plain INSERT, with SQL for the columns that the user need not fill. */
      z.strictObject({ defaults: z.record(z.string(), z.string()), triggerRings: z.boolean() }),
      z.strictObject({ sql: z.string().min(1) }),
      advice,
    ])
    .optional(),
  claim: action.optional(),
  complete: action.optional(),
  fail: action.optional(),
  release: action.optional(),
  retry: action.optional(),
});
export type Actions = z.infer<typeof actionsSchema>;

export const profileSchema = z.strictObject({
  version: z.literal(1),
  name: z.string().min(1),
  table: z.strictObject({ schema: z.string().min(1), name: z.string().min(1) }),
  key: z.strictObject({ column: z.string().min(1), type: keyTypeSchema }),
  /** Yields a row state, such as 'ready'. */
  state: expression,
  /** Selects the ready rows, in the form that the table's indexes can serve. */
  claimable: expression,
  /** Selects waiting rows that `claimable` leaves out, such as a status that was not in use before. */
  strays: expression.optional(),
  /** The ORDER BY list of a claim. */
  order: expression,
  /** What finds the newest rows through an index; null when nothing does. */
  newest: z.enum(['key', 'createdAt']).nullable(),
  fields: z.strictObject({
    status: expression.optional(),
    value: expression.optional(),
    createdAt: expression.optional(),
    dueAt: expression.optional(),
    pickedUpAt: expression.optional(),
    finishedAt: expression.optional(),
    leaseUntil: expression.optional(),
  }),
  /** The server stamps createdAt, so a row cannot have existed before that time. */
  createdAtIsServerTime: z.boolean(),
  channels: z.array(z.string()),
  payload: z.enum(['id', 'opaque']),
  promise: z.strictObject({
    /** The changes that owe a hint. */
    on: z.array(z.enum(['insert', 'retry', 'due'])),
    /** The row and its NOTIFY are known to commit together. */
    sameTransaction: z.boolean(),
  }),
  /** What the stepper may write. */
  actions: actionsSchema,
});

export type Profile = z.infer<typeof profileSchema>;

export function tableLabel({ table }: Pick<Profile, 'table'>): string {
  return `${table.schema}.${table.name}`;
}
