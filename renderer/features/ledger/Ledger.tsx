import './ledger.css';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { usePreferences } from '../preferences/store.ts';
import { useSession } from '../session/store.ts';
import { ColumnEdge } from './ColumnEdge.tsx';
import { LedgerColumn } from './LedgerColumn.tsx';

export function Ledger({ frame }: { frame: Frame }) {
  const session = useSession();
  const [first, second] = usePreferences((preferences) => preferences.columnEdges);
  const hintsOnly = frame.table === null;
  useShortcut('f', () => session.follow());
  useShortcut('Escape', () => {
    session.changeView({ selected: null });
    session.follow();
  });
  return (
    <div
      className="ledger"
      style={hintsOnly ? undefined : { gridTemplateColumns: `${first}% 0 ${second - first}% 0 minmax(0, 1fr)` }}
      data-hints-only={hintsOnly}
      data-many-channels={frame.listener.channels.length > 1}
    >
      <LedgerColumn column="hints" frame={frame} />
      {!hintsOnly && <ColumnEdge index={0} />}
      <LedgerColumn column="rows" frame={frame} />
      {!hintsOnly && <ColumnEdge index={1} />}
      <LedgerColumn column="actions" frame={frame} />
    </div>
  );
}
