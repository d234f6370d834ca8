import type { ServerSurvey } from './server-survey.ts';
import type { TableSurvey } from './table-survey.ts';

/** A probe's answer, or why it has none. */
export type Probed<Value> = { value: Value } | { failure: string };

/** A job that has been picked up, from the table's own times. */
export interface PastJob {
  id: string;
  createdAt: number | null;
  dueAt: number | null;
  pickedUpAt: number;
  finishedAt: number | null;
}

/** How long the newest finished jobs of one queue and task ran. */
export interface Runs {
  queue: string | null;
  task: string | null;
  count: number;
  longestMs: number;
}

/** What the probes found at one moment. The parts about a table are null when none is chosen. */
export interface Survey {
  server: ServerSurvey;
  table: TableSurvey | null;
  history: Probed<PastJob[]> | null;
  runs?: Runs[];
}
