// What really happened. Producers and workers note each move in its own transaction, and the server dates the commit.
import pg from 'pg';
import type { Target } from '../../electron/engine/connect/target.ts';

export const MOVES = `CREATE TABLE moves (
  job bigint, move text, due_at timestamptz,
  began_at timestamptz DEFAULT now(), xid xid NOT NULL DEFAULT pg_current_xact_id()::xid)`;

export interface Move {
  job: string;
  move: 'rung' | 'silent' | 'delayed' | 'claimed' | 'retried' | 'finished';
  xid: number;
  beganAt: number;
  /** It was invisible before this. Transactions that notify commit one at a time, so this orders their hints too. */
  committedAt: number;
  /** It was visible by then. Infinite if the answer to its commit was lost. */
  visibleBy: number;
  /** Zero unless it is delayed. */
  dueAt: number;
}

export function poolFor(target: Target, name: string, deadlineMs = 10_000) {
  const limits = { max: 1, connectionTimeoutMillis: deadlineMs, query_timeout: deadlineMs };
  return new pg.Pool({ ...target, ...limits, application_name: name }).on('error', () => {});
}

export class Record {
  readonly #visibleBy = new Map<number, number>();

  /** Runs a transaction that returns its rows of `moves`. */
  async commit(pool: pg.Pool, sql: string) {
    const moves = [await pool.query(sql)].flat().flatMap(({ rows }) => rows.filter((row) => row.xid));
    for (const { xid } of moves) this.#visibleBy.set(Number(xid), Date.now() + 1);
    return moves;
  }

  /** In commit order. */
  async read(pool: pg.Pool): Promise<Move[]> {
    const { rows } = await pool.query(`
      SELECT job, move, xid::text::float8 AS xid, coalesce(date_part('epoch', due_at) * 1000, 0) AS "dueAt",
        date_part('epoch', began_at) * 1000 AS "beganAt",
        date_part('epoch', pg_xact_commit_timestamp(xid)) * 1000 AS "committedAt"
      FROM moves ORDER BY "committedAt", job`);
    return rows.map((move) => ({ ...move, visibleBy: this.#visibleBy.get(move.xid) ?? Infinity }));
  }
}

/** Each job's moves, oldest first. */
export function byJob(moves: Move[]) {
  const jobs = new Map<string, Move[]>();
  for (const move of moves) jobs.set(move.job, [...(jobs.get(move.job) ?? []), move]);
  return jobs;
}

export const rings = ({ move }: Move) => move === 'rung' || move === 'delayed';
export const makesReady = (move: Move) => rings(move) || move.move === 'silent' || move.move === 'retried';
