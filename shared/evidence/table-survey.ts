export type TableSurvey = Record<string, never>;
