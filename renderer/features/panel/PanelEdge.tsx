import { Splitter } from '../../ui/Splitter.tsx';
import { initialPanelHeight, usePreferences } from '../preferences/store.ts';

const TABS_ONLY = 33;
const LEFT_FOR_LEDGER = 240;

export function PanelEdge({ height }: { height: number }) {
  return (
    <Splitter
      label="Resize the panel"
      orientation="horizontal"
      value={height}
      min={TABS_ONLY}
      max={innerHeight - LEFT_FOR_LEDGER}
      step={28}
      initial={initialPanelHeight()}
      valueAt={({ clientY }) => Math.round(innerHeight - clientY)}
      onChange={(panelHeight) => usePreferences.setState({ panelHeight })}
    />
  );
}
