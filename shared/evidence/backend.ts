import { z } from 'zod';
import { count, flag, text, texts, time, word } from './fields.ts';

/**
 * All that is kept of another connection's statement. `lock` locks or changes rows of the job table, and is no claim.
 * `hidden`: this role may not see it, or it is not tracked.
 */
export type StatementKind = 'listen' | 'unlisten' | 'heartbeat' | 'claim' | 'lock' | 'insert' | 'other' | 'hidden';

/** One row of pg_stat_activity. Times are the server's, and null where they are hidden. */
export const backendFact = z.object({
  pid: count,
  name: text,
  role: text,
  address: text.nullable(),
  database: text,
  /** In the database that Doorbell inspects. */
  here: flag,
  startedAt: time.nullable(),
  state: text.nullable(),
  waitEvent: text.nullable(),
  transactionAt: time.nullable(),
  statementAt: time.nullable(),
  stateAt: time.nullable(),
  kind: word<StatementKind>(),
  /** Of a LISTEN or UNLISTEN: folded as the server does, but not cut to 63 bytes. Empty for `UNLISTEN *`. */
  channels: texts,
  /** Of a claim: it deletes its row, or stamps it with the wall clock, which is later than the statement's start. */
  claimStyle: word<'deletes' | 'clock'>().nullable(),
  /** Of a claim: the only queues that it asks for, where its text names them. */
  queues: texts.optional(),
  /** The server kept only the start of the statement, so it may be a claim whatever its kind. */
  cut: z.literal(true).optional(),
});
export type BackendFact = z.infer<typeof backendFact>;

export const workerMark = z.object({
  /** `any` matches a name, a role, an address or a pid. */
  by: word<'name' | 'role' | 'address' | 'pid' | 'any'>(),
  value: text,
});
export type WorkerMark = z.infer<typeof workerMark>;
