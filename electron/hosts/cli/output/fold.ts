import type { Change } from '../../../../shared/findings/finding.ts';

export type RowChange = Extract<Change, { id: string }>;

const MOST_ROWS_IN_FULL = 12;
const SAMPLE_ROWS = 3;

export const isAboutRow = (change: Change): change is RowChange => 'id' in change;

/** When one inspection changes many rows, keeps a few to show and hands back the rest to be counted. */
export function foldRows(changes: readonly Change[]): { shown: readonly Change[]; folded: RowChange[] } {
  const aboutRows = changes.filter(isAboutRow);
  const ids = new Set(aboutRows.map((change) => change.id));
  if (ids.size <= MOST_ROWS_IN_FULL) return { shown: changes, folded: [] };

  // A missed wake is what the reader is watching for, so a crowd of healthy rows must not hide it.
  const missed = aboutRows.filter((change) => change.type === 'verdict' && ['no-hint', 'in-gap'].includes(change.wake));
  // Only a row that turned ready has a verdict, and it says more than one that finished long ago.
  const judged = aboutRows.filter((change) => change.type === 'verdict').map(({ id }) => id);
  const sample = [...new Set([...judged, ...ids])].slice(0, SAMPLE_ROWS);
  const kept = new Set([...sample, ...missed.slice(0, MOST_ROWS_IN_FULL).map(({ id }) => id)]);
  return {
    shown: changes.filter((change) => !isAboutRow(change) || kept.has(change.id)),
    folded: aboutRows.filter((change) => !kept.has(change.id)),
  };
}
