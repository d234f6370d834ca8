import type { Probed } from './survey.ts';

export interface Ring {
  /** Null when it is computed as the trigger runs. */
  channel: string | null;
  /** The payload's SQL, as written. */
  payload: string;
}

export interface Trigger {
  name: string;
  schema: string;
  table: string;
  /** pg_trigger.tgenabled: O fires in ordinary sessions, R in replica ones, A always, D never. */
  enabled: string;
  onInsert: boolean;
  onUpdate: boolean;
  /** It has a WHEN clause, or its function branches. */
  conditional: boolean;
  rings: Ring[];
}

export function fires({ enabled }: Trigger): boolean {
  return enabled === 'O' || enabled === 'A';
}

export interface TableSurvey {
  triggers: Probed<Trigger[]>;
}
