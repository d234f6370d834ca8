import { z } from 'zod';
import type { Survey } from '../evidence/survey.ts';
import { ROW_STATES } from '../vocabulary.ts';
import { count, flag, text, texts, time } from './fields.ts';

const probed = <Value>(value: z.ZodType<Value>) => z.union([z.object({ value }), z.object({ failure: text })]);
const list = <Shape extends z.ZodRawShape>(shape: Shape) => z.array(z.object(shape));
const maybe = text.nullable();
const stamp = time.nullable();

const server = z.object({
  state: probed(z.object({ role: text, database: text, standby: flag, queueUsage: count })),
  idleTimeouts: probed(
    z.object({ serverMs: count.nullable(), overrides: list({ role: maybe, here: flag, ms: count }) }),
  ),
  commitLocks: probed(
    list({ pid: count, transaction: text, granted: flag, waitedMs: count.nullable(), waitEvent: maybe }),
  ),
  stalled: probed(list({ pid: count, database: text, state: text, waitEvent: maybe })),
});

const table = z.object({
  triggers: probed(
    list({
      name: text,
      schema: text,
      table: text,
      enabled: text,
      onInsert: flag,
      onUpdate: flag,
      updateOf: texts,
      perRow: flag,
      onParent: flag,
      conditional: flag,
      rings: list({ channel: maybe, payload: text, carries: texts, bounded: flag }),
    }),
  ),
  locks: probed(
    list({ pid: count.nullable(), transaction: text, mode: text, granted: flag, blockedBy: z.array(count) }),
  ),
  storage: probed(
    z.object({
      unlogged: list({ schema: text, name: text }),
      subscribed: flag,
      settings: list({
        name: z.enum(['session_replication_role', 'synchronous_commit']),
        value: text,
        role: maybe,
        database: maybe,
      }),
    }),
  ),
  rowSecurity: probed(
    z.object({
      enabled: flag,
      active: flag,
      role: text,
      barred: list({ role: text, command: z.enum(['SELECT', 'UPDATE']) }),
    }),
  ),
  twoPhase: probed(
    z.object({ enabled: flag, inUse: flag, prepared: list({ gid: text, owner: text, at: time, jobs: texts }) }),
  ),
  claim: probed(
    z.object({
      waitingStatus: maybe,
      waiting: maybe,
      steps: texts,
      scannedRows: count,
      index: maybe,
      partitioned: flag,
    }),
  ),
  deadRows: probed(
    z.object({
      dead: count,
      live: count,
      vacuumedAt: stamp,
      holder: z
        .object({
          kind: z.enum(['transaction', 'prepared', 'slot', 'standby']),
          pid: count.nullable(),
          name: text,
          role: text,
          age: count,
          since: stamp,
        })
        .nullable(),
      newerShare: count.nullable(),
    }),
  ).optional(),
});

export const surveySchema: z.ZodType<Survey> = z.object({
  server,
  table: table.nullable(),
  history: probed(
    list({
      id: text,
      createdAt: stamp,
      dueAt: stamp,
      pickedUpAt: time,
      finishedAt: stamp,
      state: z.enum(ROW_STATES).optional(),
      queue: text.optional(),
      owner: text.optional(),
      attempts: z.number().optional(),
      traits: z.record(text, maybe).optional(),
    }),
  ).nullable(),
});
