import { z } from 'zod';

/** A SQL expression over the job table, which is always aliased `j`. */
const expression = z.string().min(1);

export const keyTypeSchema = z.enum(['integer', 'uuid', 'text']);
export type KeyType = z.infer<typeof keyTypeSchema>;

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
});

export type Profile = z.infer<typeof profileSchema>;

export function tableLabel({ table }: Pick<Profile, 'table'>): string {
  return `${table.schema}.${table.name}`;
}
