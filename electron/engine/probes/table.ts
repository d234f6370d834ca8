import type { TableSurvey } from '../../../shared/evidence/table-survey.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';
import type { QueryConnection } from '../postgres/query-connection.ts';

export async function surveyTable(_query: QueryConnection, _profile: Profile): Promise<TableSurvey> {
  return {};
}
