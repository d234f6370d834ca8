import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../../shared/limits.ts';
import type { Target } from '../connect/target.ts';
import type { TextRow } from '../postgres/connection.ts';
import { wasDropped } from '../postgres/errors.ts';
import { QueryConnection, type Statement } from '../postgres/query-connection.ts';

/** One read-only transaction. Rejects with `Cancelled` once its signal is aborted. */
export type Read = (...statements: Statement[]) => Promise<TextRow[][]>;

export class Cancelled extends Error {
  constructor(readonly reason: unknown) {
    super('it was cancelled');
  }
}

const RETRY_MS = 50;
const UNREAD_REPLY = `the server dropped the connection, as it does when a reply goes unread for ${LIMITS.unreadReplyMs / 1000} s; if Doorbell was stopped, the computer slept or the network fell silent, try again`;
// Found by its tag, because behind a pooler a pid may be another client's by now.
const CANCEL = `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE state = 'active' AND starts_with(query, $1)`;

export function cancellable(query: QueryConnection, target: Target, signal: AbortSignal): Read {
  return async (...statements) => {
    if (signal.aborted) throw new Cancelled(signal.reason);
    const tag = `/* ${randomUUID()} */ `;
    const answer = query.read(statements.map(({ text, values }) => ({ text: tag + text, values })));
    const cancel = () => void cancelUntilSettled(target, tag, answer);
    signal.addEventListener('abort', cancel);
    const began = performance.now();
    try {
      return await answer;
    } catch (error) {
      if (signal.aborted) throw new Cancelled(signal.reason);
      throw wasDropped(error) && performance.now() - began > LIMITS.unreadReplyMs ? new Error(UNREAD_REPLY) : error;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  };
}

/** The statement may not have reached the server yet, so once is not enough. */
async function cancelUntilSettled(target: Target, tag: string, answer: Promise<unknown>): Promise<void> {
  const other = new QueryConnection(target, 'doorbell cancel');
  void Promise.allSettled([answer]).then(() => other.disconnect());
  try {
    // Most chunks end by themselves sooner than a connection opens.
    for (;;) await sleep(RETRY_MS).then(() => other.rows(CANCEL, [tag]));
  } catch {
    // Settled, or there is no second connection to be had. Then the statement's own timeout ends it.
  }
}
