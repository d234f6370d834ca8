import { expect } from 'vitest';
import { startCli } from '../../../support/cli.ts';
import { createDatabase } from '../../../support/database.ts';

export const QUEUE = ['--table', 'jobs', '--channel', 'bell', '--payload', 'id'];

export const ENQUEUE = `
  WITH job AS (INSERT INTO jobs DEFAULT VALUES RETURNING id) SELECT pg_notify('bell', id::text) FROM job`;

export async function createQueue() {
  const db = await createDatabase();
  await db.sql("CREATE TABLE jobs (id bigserial PRIMARY KEY, status text NOT NULL DEFAULT 'pending')");
  return db;
}

/** Resolves once `watch` has started: it prints nothing before that. */
export async function startWatch(args: string[], env?: Record<string, string>) {
  const cli = startCli(['watch', ...args], env);
  await cli.waitFor(() => cli.lines.length > 0);
  return cli;
}

export function expectRefusal(result: { code: number; lines: string[]; stderr: string }, cause: RegExp) {
  expect(result.stderr).toMatch(cause);
  expect(result.stderr).toMatch(/^[^\n]+[.?]\n$/);
  expect(result.code).toBe(2);
  // With --json the same error is on stdout, and nothing else ever is.
  for (const line of result.lines)
    expect(JSON.parse(line)).toMatchObject({ type: 'error', error: { message: result.stderr.trimEnd() } });
}
