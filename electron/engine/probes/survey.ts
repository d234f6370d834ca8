import type { RowFact } from '../../../shared/evidence/evidence.ts';
import type { PastJob, Runs, Survey } from '../../../shared/evidence/survey.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { toRowFact } from '../inspection/row-columns.ts';
import { Statements } from '../inspection/statements.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { probed } from './probed.ts';
import { surveyServer } from './server.ts';
import { surveyTable } from './table.ts';

const PAST_JOBS = 2_000;

export async function takeSurvey(query: QueryConnection, profile: Profile | null): Promise<Survey> {
  const server = await surveyServer(query);
  const table = profile && (await surveyTable(query, profile));
  const rows = profile?.fields.pickedUpAt ? await probed(readNewest(query, profile)) : null;
  if (!rows || 'failure' in rows) return { server, table, history: rows };
  return { server, table, history: { value: rows.value.flatMap(pastJob) }, runs: runsOf(rows.value) };
}

async function readNewest(query: QueryConnection, profile: Profile): Promise<RowFact[]> {
  const statements = new Statements(profile);
  const [rows = []] = await query.read([
    profile.newest ? statements.newest('>', null, PAST_JOBS) : statements.where('true', PAST_JOBS),
  ]);
  if (!profile.newest && rows.length === PAST_JOBS) throw new Error('no index finds the newest rows of this table');
  return rows.map(toRowFact);
}

function pastJob({ id, createdAt, dueAt, pickedUpAt, finishedAt }: RowFact): PastJob[] {
  return pickedUpAt === null ? [] : [{ id, createdAt, dueAt, pickedUpAt, finishedAt }];
}

function runsOf(rows: readonly RowFact[]): Runs[] {
  const kinds = new Map<string, Runs>();
  for (const { queue = null, traits, pickedUpAt, finishedAt } of rows) {
    if (pickedUpAt === null || finishedAt === null || finishedAt < pickedUpAt) continue;
    const task = traits?.task ?? null;
    const key = JSON.stringify([queue, task]);
    const { count = 0, longestMs = 0 } = kinds.get(key) ?? {};
    kinds.set(key, { queue, task, count: count + 1, longestMs: Math.max(longestMs, finishedAt - pickedUpAt) });
  }
  return [...kinds.values()];
}
