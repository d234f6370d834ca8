import type { RowFact } from './evidence.ts';
import type { ServerSurvey } from './server-survey.ts';
import type { TableSurvey } from './table-survey.ts';

/** A probe's answer, or why it has none. */
export type Probed<Value> = { value: Value } | { failure: string };

/** A job that has been picked up, from the table's own times. */
export interface PastJob
  extends Pick<RowFact, 'id' | 'createdAt' | 'dueAt' | 'finishedAt' | 'queue' | 'owner' | 'attempts' | 'traits'> {
  pickedUpAt: number;
  /** Absent in a recording of version 1. */
  state?: RowFact['state'];
}

/** What the probes found at one moment. The parts about a table are null when none is chosen. */
export interface Survey {
  server: ServerSurvey;
  table: TableSurvey | null;
  history: Probed<PastJob[]> | null;
}
