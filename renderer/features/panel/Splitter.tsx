import { usePreferences } from '../preferences/store.ts';

const TABS_ONLY = 33;
const LEFT_FOR_LEDGER = 240;

export function Splitter({ height }: { height: number }) {
  const tallest = () => innerHeight - LEFT_FOR_LEDGER;
  const resize = (wanted: number) =>
    usePreferences.setState({ panelHeight: Math.round(Math.max(TABS_ONLY, Math.min(tallest(), wanted))) });
  return (
    <hr
      className="splitter"
      aria-label="Resize the panel"
      aria-valuemin={TABS_ONLY}
      aria-valuemax={tallest()}
      aria-valuenow={height}
      tabIndex={0}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && resize(innerHeight - event.clientY)
      }
      onKeyDown={(event) => {
        const step = { ArrowUp: 28, ArrowDown: -28 }[event.key];
        if (step) resize(height + step);
      }}
    />
  );
}
