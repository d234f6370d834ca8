import type { Scope } from '../../../shared/evidence/evidence.ts';
import type { Profile } from '../../../shared/profiles/profile.ts';

interface Reading {
  profile: Profile;
  scope: Scope;
  rowSecurity: boolean;
  wholeHead: boolean;
  skipHead: boolean;
  headCap: number;
}

/** Why an inspection may have missed ready rows. A recheck looks for none, so it misses none. */
export function partialReason({ profile, scope, rowSecurity, wholeHead, skipHead, headCap }: Reading): string | null {
  if (rowSecurity) return 'row security is active for this role, and may hide rows';
  if (wholeHead || scope === 'recheck') return null;
  if (scope === 'narrow') return 'only named and new rows were read, to spare the database';
  const behind = profile.newest
    ? 'new rows are still found at once'
    : 'with no integer key or indexed creation time, rows behind them are found only when named or swept';
  if (skipHead) return `listing the ready rows takes too long without an index, so it is left out for now; ${behind}`;
  return `only the first ${headCap.toLocaleString('en')} ready rows were read; ${behind}`;
}
