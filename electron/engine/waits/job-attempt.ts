import type { Profile } from '../../../shared/profiles/profile.ts';
import { type JobAttempt, jobAttemptOf } from '../../../shared/waits/job-attempt.ts';
import { rowColumns, toRowFact } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';

/** The select list that `toJobAttempt` reads. It leaves out the job's value, which no cause looks at. */
export function jobAttemptColumns(profile: Profile): string {
  return rowColumns({ ...profile, fields: { ...profile.fields, value: undefined, error: undefined } });
}

export function toJobAttempt(row: TextRow): JobAttempt {
  return jobAttemptOf(toRowFact(row));
}
