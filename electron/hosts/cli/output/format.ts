import type { SessionInfo } from '../../../../shared/contract/frame.ts';
import type { Change } from '../../../../shared/findings/finding.ts';
import type { Totals } from '../../../../shared/ledger/entries.ts';
import type { Profile } from '../../../../shared/profiles/profile.ts';
import type { StepRecord } from '../../../../shared/steps/state.ts';

/** A way to print the ledger. Lines have no line ending. */
export interface Format {
  heading(info: SessionInfo, profile: Profile | null, channels: readonly string[], armed: boolean): string[];
  /** Takes what one piece of evidence changed. */
  changes(changes: readonly Change[]): string[];
  step(record: StepRecord): string[];
  dropped(lines: number, at: number): string;
  /** The last line, if the format has one. */
  summary(totals: Totals, at: number): string | null;
}
