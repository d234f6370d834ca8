import type { RowFact } from '../evidence/evidence.ts';
import type { Profile } from '../profiles/profile.ts';

/** The most ready jobs that are counted ahead of one. */
export const POSITION_CAP = 10_001;

/** `capped`: there are at least so many. */
export type Position = { ahead: number; capped: boolean } | { uncounted: string };

/** What one lookup of a job showed. */
export interface JobLookup {
  /** Null when the lookup found nothing. */
  row: RowFact | null;
  profile: Profile;
  /** The reason of each of the profile's gates that is shut, by its name. */
  blockedBy: Record<string, string>;
  serverTime: number;
  rowSecurity: boolean;
  hasUpdatePrivilege: boolean;
  /** It has the privilege, and under row security some policy lets it update. */
  mayUpdate: boolean;
  /** Null unless the job is ready. */
  position: Position | null;
}

export interface FailedLookup {
  failure: string;
  denied: boolean;
}
