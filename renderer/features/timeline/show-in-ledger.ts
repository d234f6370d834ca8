import type { Column, Frame } from '../../../shared/contract/frame.ts';
import { indexOf } from '../ledger/positions.ts';
import type { Session } from '../session/store.ts';

/** Selects an entry and scrolls to it. A filter or a pause is lifted only if it hides the entry. */
export function showInLedger(session: Session, column: Column, order: number): void {
  const { store } = session;
  session.setRange(column, { ...store.getState().view.ranges[column], from: { order } });
  session.changeView({ selected: { column, order } });
  session.showPanel('details');
  whenAnswered(session, (frame) => {
    const { selected, filter, paused } = store.getState().view;
    if (selected?.order !== order) return;
    const reveal = indexOf(frame[column], order);
    if (reveal !== null) store.setState({ frame: { ...frame, [column]: { ...frame[column], reveal } } });
    else if (filter || paused) {
      // Only a new selection scrolls the other columns to its relatives.
      session.changeView({ selected: null, ...(filter ? { filter: '' } : { paused: false }) });
      whenAnswered(session, () => showInLedger(session, column, order));
    }
  });
}

function whenAnswered({ store }: Session, run: (frame: Frame) => void): void {
  const asked = store.getState().view.revision;
  const stop = store.subscribe(({ frame }) => {
    if (!frame || frame.revision < asked) return;
    stop();
    run(frame);
  });
}
