import type { Profile } from '../../../shared/profiles/profile.ts';
import { type JobTimes, jobTimesOf } from '../../../shared/waits/job-times.ts';
import { rowColumns, toRowFact } from '../inspection/row-columns.ts';
import type { TextRow } from '../postgres/connection.ts';

/** The select list that `toJobTimes` reads. It leaves out the job's value, which no cause looks at. */
export function jobTimesColumns(profile: Profile): string {
  return rowColumns({ ...profile, fields: { ...profile.fields, value: undefined, error: undefined } });
}

export function toJobTimes(row: TextRow): JobTimes {
  return jobTimesOf(toRowFact(row));
}
