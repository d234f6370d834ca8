import type { Survey } from '../evidence/survey.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { WorkerLog } from '../workers/worker-log.ts';

/** What shows in two surveys this far apart has lasted. */
export const SURVEYS_APART_MS = 1_000;

/** Everything that a rule may look at. */
export interface Situation {
  /** The server's time. */
  now: number;
  /** Turns a time on Doorbell's clock, as the ledger keeps them, into the server's. */
  toServer(at: number): number;
  ledger: Ledger;
  /** The queue's channels, whether or not Doorbell can listen to them. */
  channels: readonly string[];
  workers: WorkerLog;
  /** The latest survey and an earlier one, with their times. Surveys are taken for doctor, and when there is trouble. */
  survey: (Survey & { at: number }) | null;
  earlierSurvey: (Survey & { at: number }) | null;
}
