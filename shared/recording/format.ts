// Every field that a recording may hold. The writer drops what is not named here, and the reader checks against it.
import { z } from 'zod';
import type { SessionInfo } from '../contract/frame.ts';
import type { Fact } from '../evidence/evidence.ts';
import { ledgerSnapshotSchema } from '../evidence/ledger-snapshot.ts';
import { profileSchema } from '../profiles/profile.ts';
import { ROW_STATES } from '../vocabulary.ts';
import { count, flag, text, texts, time, word } from './fields.ts';
import { surveySchema } from './survey-format.ts';

export const FORMAT = 'doorbell-recording';
export const VERSION = 2;
export const LONGEST_LINE_BYTES = 16 * 1024 * 1024;

const info: z.ZodType<SessionInfo> = z.object({
  address: text,
  database: text,
  role: text,
  serverVersion: text,
  passive: flag,
  security: z.object({ encrypted: flag, verified: z.enum(['none', 'ca', 'full']), tunnel: text.nullable() }),
});

export const headerSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int().min(1).max(VERSION),
  startedAt: time,
  info,
  values: flag,
  /** Evidence up to this number only restates how things stood at the start. */
  afterSeq: count,
  midSession: flag,
});
export type Header = z.infer<typeof headerSchema>;

export const endSchema = z.object({ at: time, events: count.optional() });

const rows = z.array(
  z.object({
    id: text,
    state: z.enum(ROW_STATES),
    status: text.nullable(),
    preview: text.nullable(),
    version: count,
    createdAt: time.nullable(),
    dueAt: time.nullable(),
    pickedUpAt: time.nullable(),
    finishedAt: time.nullable(),
    leaseUntil: time.nullable(),
    leaseExpired: flag,
    holder: z.object({ pid: count.nullable() }).nullable(),
    lockRolledBack: flag,
    gate: z.object({ name: text, reason: text }).optional(),
    unowed: z.literal(true).optional(),
    queue: text.optional(),
    owner: text.optional(),
    attempts: z.number().optional(),
    error: text.optional(),
    traits: z.record(text, text.nullable()).optional(),
  }),
);

const backend = z.object({
  pid: count,
  name: text,
  role: text,
  address: text.nullable(),
  database: text,
  here: flag,
  startedAt: time.nullable(),
  state: text.nullable(),
  waitEvent: text.nullable(),
  transactionAt: time.nullable(),
  statementAt: time.nullable(),
  stateAt: time.nullable(),
  kind: word,
  channels: texts,
  claimStyle: word.nullable(),
  queues: texts.optional(),
  cut: z.literal(true).optional(),
});

const onLink = (name: string, shape: z.ZodRawShape = {}) =>
  z.object({ kind: z.literal(name), link: count, at: time, ...shape });
const wireEvent = z.discriminatedUnion('kind', [
  onLink('opened', { pid: z.int(), name: text, role: text }),
  onLink('listen', { channels: texts }),
  onLink('subscribed', { channels: texts }),
  onLink('transaction', { open: flag }),
  onLink('hint', { channel: text, count }),
  onLink('look', { claims: flag, sentAt: time, rows: count.nullable(), queues: texts.optional() }),
  onLink('slow-look', { sentAt: time }),
  onLink('paused'),
  onLink('resumed'),
  onLink('closed', { dropped: z.literal(true).optional() }),
  onLink('turned-away', { reason: text }),
]);

const kind = (shape: z.ZodRawShape) => z.object({ type: text, seq: count, at: time, ...shape });

/** A new kind of evidence takes one entry here, and one in redactor.ts. */
export const KINDS: Record<Fact['type'], z.ZodType> = {
  profile: kind({
    profile: profileSchema,
    change: z.object({ reason: z.string(), forgetsRows: z.literal(true).optional() }).optional(),
  }),
  phase: kind({ phase: word, reason: text.optional(), obstacle: word.optional(), code: text.optional() }),
  registered: kind({ registration: count, pid: count, channels: texts }),
  heartbeat: kind({ askedAfter: count, askedAt: time }),
  hint: kind({
    channel: text,
    payload: text,
    pid: count,
    key: text.nullable(),
    class: word.optional(),
    withheld: z.object({ length: count, carriesData: z.literal(true).optional() }).optional(),
  }),
  'keys-revealed': kind({ keys: z.array(z.object({ alias: text, id: text })) }),
  ledger: kind({ snapshot: ledgerSnapshotSchema(rows.element) }),
  'fence-sent': kind({ fence: count, registration: count, method: word }),
  'fence-heard': kind({ fence: count }),
  'fence-failed': kind({ fence: count, reason: text }),
  'inspection-started': kind({ cause: word, scope: z.enum(['narrow', 'quick', 'full', 'recheck']) }),
  rows: kind({ rows }),
  'inspection-ended': kind({
    serverTime: time,
    nextTransaction: count,
    rowSecurity: flag,
    mayUpdate: flag,
    rows,
    missing: texts,
    reach: z.object({
      head: flag,
      newest: z.object({ above: text.regex(/^-?\d+$/).nullable() }).optional(),
      table: z.object({ finished: texts }).optional(),
    }),
    partial: text.nullable(),
    restMs: count.optional(),
  }),
  'inspection-failed': kind({ denied: flag, reason: text }),
  backends: kind({ serverTime: time, seesAll: flag, backends: z.array(backend) }),
  'backends-failed': kind({ reason: text }),
  wire: kind({ events: z.array(wireEvent) }),
  marks: kind({ marks: z.array(z.object({ by: word, value: text })) }),
  survey: kind({ survey: surveySchema }),
};

const compiled = new Map<string, z.ZodType>();

/** The schema of one kind of line, compiled at its first use: it is most of the cost of reading and writing. */
export function schemaOf(type: Fact['type']): z.ZodType {
  const schema = compiled.get(type) ?? z.compile(KINDS[type]);
  compiled.set(type, schema);
  return schema;
}
