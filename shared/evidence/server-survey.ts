export type ServerSurvey = Record<string, never>;
