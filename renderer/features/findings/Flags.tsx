import { History, TriangleAlert } from 'lucide-react';
import { FLAGGED, type RowFinding } from '../../../shared/contract/diagnosis.ts';
import { formatCount } from '../../ui/format.ts';
import { useSession, useSessionState } from '../session/store.ts';

export function RowFlag({ findings }: { findings: RowFinding[] }) {
  const [first, ...others] = findings;
  if (!first) return null;
  const title = findings.map(({ code, active }) => (active ? code : `${code} (earlier)`)).join('\n');
  return (
    <span className={first.active ? 'flag warning' : 'flag muted'} title={title}>
      {first.active ? <TriangleAlert /> : <History />}
      <span className="clip">{first.code}</span>
      {others.length > 0 && `+${others.length}`}
    </span>
  );
}

/** In the column's header, because the rows themselves may be scrolled or filtered out of sight. */
export function FlaggedRows() {
  const session = useSession();
  const rows = useSessionState((state) => state.findings.flaggedRows);
  const pressed = useSessionState((state) => state.view.filter === FLAGGED);
  if (rows === 0) return null;
  return (
    <button
      type="button"
      className="count alarm"
      aria-pressed={pressed}
      title="Show only the rows that an active finding names"
      onClick={() => session.setFilter(pressed ? '' : FLAGGED)}
    >
      <TriangleAlert />
      {formatCount(rows)} {FLAGGED}
    </button>
  );
}
