import './ledger.css';
import type { Frame } from '../../../shared/contract/frame.ts';
import { INITIAL_COLUMN_EDGES, usePreferences } from '../../store/preferences.ts';
import { useSession } from '../../store/session.ts';
import { Splitter } from '../../ui/Splitter.tsx';
import { useShortcut } from '../../ui/use-shortcut.ts';
import { LedgerColumn } from './LedgerColumn.tsx';

export function Ledger({ frame }: { frame: Frame }) {
  const session = useSession();
  const [first, second] = usePreferences((preferences) => preferences.columnEdges);
  const hintsOnly = frame.table === null;
  useShortcut('f', () => session.follow());
  useShortcut('Escape', () => {
    session.changeView({ selected: null });
    if (session.store.getState().panel === 'details') session.showPanel(null);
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

/** In percent of the ledger's width, like the edges. */
const NARROWEST = 20;
const LABELS = ['Resize hints and rows', 'Resize rows and actions'] as const;

function ColumnEdge({ index }: { index: 0 | 1 }) {
  const edges = usePreferences((preferences) => preferences.columnEdges);
  return (
    <div className="column-edge">
      <Splitter
        label={LABELS[index]}
        orientation="vertical"
        value={edges[index]}
        min={(edges[index - 1] ?? 0) + NARROWEST}
        max={(edges[index + 1] ?? 100) - NARROWEST}
        step={2}
        initial={INITIAL_COLUMN_EDGES[index]}
        valueAt={({ clientX }) => Math.round((1000 * (clientX + scrollX)) / document.body.scrollWidth) / 10}
        onChange={(edge) => usePreferences.setState({ columnEdges: index === 0 ? [edge, edges[1]] : [edges[0], edge] })}
      />
    </div>
  );
}
