// A job's wait as the server works it out, for percentiles and filters. shared/waits does the same for one job.
import type { Profile } from '../../../shared/profiles/profile.ts';
import { POLICY } from '../../../shared/waits/policy.ts';

const time = (sql = 'NULL') => `(${sql})::timestamptz`;

export function isRetried({ fields: { attempts } }: Profile): string {
  return attempts ? `(((${attempts})::text NOT IN ('0', '1')) IS TRUE)` : 'false';
}

/**
 * When it could first be claimed. Null for a retry that was given no new due time: its first attempt is overwritten.
 */
export function readySince(profile: Profile): string {
  const { createdAt, dueAt, pickedUpAt, finishedAt } = profile.fields;
  const isPutOff = `${time(dueAt)} > coalesce(${time(createdAt)}, '-infinity') + interval '${POLICY.delayedMs} ms'`;
  // The state is costly to work out, so it is asked last.
  const waitsAgain = `${time(finishedAt)} IS NULL AND ${time(pickedUpAt)} IS NOT NULL AND (${profile.state})::text = 'ready'`;
  return `CASE WHEN (${isRetried(profile)} OR ${waitsAgain}) AND (${isPutOff}) IS NOT TRUE THEN NULL
    ELSE greatest(${time(createdAt)}, ${time(dueAt)}) END`;
}

/** In milliseconds, until it was picked up, or until now if it is ready. */
export function waitMs(profile: Profile): string {
  const end = `CASE (${profile.state})::text WHEN 'ready' THEN statement_timestamp() WHEN 'scheduled' THEN NULL
    ELSE ${time(profile.fields.pickedUpAt)} END`;
  const seconds = `date_part('epoch', ${end}) - date_part('epoch', ${readySince(profile)})`;
  return `(SELECT round((1000 * greatest(0, seconds))::numeric, 3) FROM (SELECT ${seconds} AS seconds OFFSET 0) wait WHERE abs(seconds) < 1e10)`;
}
