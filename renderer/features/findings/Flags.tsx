import { History, TriangleAlert } from 'lucide-react';
import { FLAGGED, type RowFinding } from '../../../shared/contract/diagnosis.ts';
import { useSession, useSessionState } from '../../store/session.ts';
import { formatCount, oneLine } from '../../ui/format.ts';

/** What each finding on a row says. */
function useSummaries(findings: RowFinding[]): string[] {
  const list = useSessionState((state) => state.findings.list);
  return findings.map(({ code, active }) => {
    const summary = list.find((each) => each.code === code)?.summary ?? code;
    return active ? summary : `Earlier: ${summary}`;
  });
}

export function RowFlag({ findings }: { findings: RowFinding[] }) {
  const title = useSummaries(findings).join('\n');
  const [first, ...others] = findings;
  if (!first) return null;
  return (
    <span className={first.active ? 'flag warning' : 'flag muted'} title={title}>
      {first.active ? <TriangleAlert /> : <History />}
      <span className="clip">{first.code}</span>
      {others.length > 0 && `+${others.length}`}
    </span>
  );
}

/** A row's first finding in plain words, with the way to its evidence. */
export function FlagSummary({ findings }: { findings: RowFinding[] }) {
  const session = useSession();
  const [summary] = useSummaries(findings);
  const [first] = findings;
  if (!first || !summary) return null;
  return (
    <div className={first.active ? 'flag-summary line warning' : 'flag-summary line muted'}>
      <p>{oneLine(summary)}</p>
      <button type="button" className="quiet push" onClick={() => session.openFinding(first.code)}>
        Evidence
      </button>
    </div>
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
