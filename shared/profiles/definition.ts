// A profile as it is written: for one named table, or as a template for whichever tables `detect` finds.
import { z } from 'zod';
import { fieldsSchema, gateSchema, profileSchema, usesZone } from './profile.ts';

const text = z.string().min(1);

const detectSchema = z
  .strictObject({
    table: text.describe("The job table's name. One * stands for any text, which becomes {{match}}."),
    schema: text.optional().describe('If it is always the same.'),
    columns: z.array(text).describe('Columns that it must have.'),
    siblings: z
      .array(text)
      .optional()
      .describe('Tables or views that must be in the same schema; {{match}} may be used.'),
    version: z
      .strictObject({ sql: text.describe('Yields the schema version as an integer.'), from: z.int(), to: z.int() })
      .optional(),
  })
  .describe(
    'SQL may use {{schema}} and {{table}} (quoted names), {{relation:NAME}} (a quoted sibling; * in NAME is the match), and {{schemaText}}, {{tableText}} and {{matchText}} (literals). Channels may use {{schema}}, {{table}} and {{match}} as plain text.',
  );

const { state, claimable, order, lanes, newest, promise, pollMs, channelsSql, actions } = profileSchema.shape;

const variantSchema = z.strictObject({
  when: z
    .strictObject({ table: text.optional(), column: text.optional() })
    .describe('It applies if this sibling table exists, or this column does, in that sibling or else the job table.'),
  state: state.optional(),
  claimable: claimable.optional(),
  order: order.optional(),
  lanes,
  newest: newest.unwrap().optional(),
  fields: fieldsSchema.optional().describe('Added to the others.'),
  gates: z.array(gateSchema).optional().describe('Added to the others.'),
  channelsSql,
  promise: promise.unwrap().optional(),
  pollMs,
  actions: actions.unwrap().optional(),
});

export const definitionSchema = profileSchema
  .extend({
    $schema: z.string().optional(),
    table: profileSchema.shape.table.optional(),
    detect: detectSchema.optional(),
    variants: z.array(variantSchema).optional().describe('Applied in order.'),
  })
  .refine(({ table, detect }) => (table === undefined) !== (detect === undefined), {
    path: ['table'],
    message: 'expected either "table" or "detect"',
  })
  .refine((definition) => !definition.timeZone || usesZone(definition), {
    path: ['timeZone'],
    message: 'expected SQL that uses it, such as (j.run_at AT TIME ZONE {{timeZone}})',
  });

/** As written, before defaults. */
export type DefinitionInput = z.input<typeof definitionSchema>;
export type Definition = z.infer<typeof definitionSchema>;
