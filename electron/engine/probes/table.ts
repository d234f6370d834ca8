import type { TableSurvey } from '../../../shared/evidence/table-survey.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import { toTrigger, triggersStatement } from '../discovery/triggers.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';
import { quoteTable } from '../postgres/quote.ts';
import { probed } from './probed.ts';

export async function surveyTable(query: QueryConnection, profile: Profile): Promise<TableSurvey> {
  const triggers = query.read([triggersStatement(quoteTable(profile.table))]);
  return { triggers: await probed(triggers.then(([rows = []]) => rows.map(toTrigger))) };
}
