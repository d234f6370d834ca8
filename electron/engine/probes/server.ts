import type { ServerSurvey } from '../../../shared/evidence/server-survey.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

export async function surveyServer(_query: QueryConnection): Promise<ServerSurvey> {
  return {};
}
