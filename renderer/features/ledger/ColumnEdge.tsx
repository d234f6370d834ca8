import { Splitter } from '../../ui/Splitter.tsx';
import { INITIAL_COLUMN_EDGES, usePreferences } from '../preferences/store.ts';

/** In percent of the ledger's width, like the edges. */
const NARROWEST = 20;
const LABELS = ['Resize hints and rows', 'Resize rows and actions'] as const;

export function ColumnEdge({ index }: { index: 0 | 1 }) {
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
