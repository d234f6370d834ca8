import type { Column } from '../../../shared/contract/frame.ts';
import { indexOf } from '../ledger/positions.ts';
import type { Session } from '../session/store.ts';

/** Selects an entry and scrolls to it. A filter or a pause is lifted only if it hides the entry. */
export function showInLedger(session: Session, column: Column, order: number): void {
  const { store } = session;
  session.setRange(column, { ...store.getState().view.ranges[column], from: { order } });
  session.changeView({ selected: { column, order } });
  session.showPanel('details');
  const asked = store.getState().view.revision;
  const stop = store.subscribe(({ frame, view }) => {
    if (!frame || frame.revision < asked) return;
    stop();
    if (view.selected?.order !== order) return;
    const reveal = indexOf(frame[column], order);
    if (reveal !== null) store.setState({ frame: { ...frame, [column]: { ...frame[column], reveal } } });
    else if (view.filter || view.paused) {
      session.changeView(view.filter ? { filter: '' } : { paused: false });
      showInLedger(session, column, order);
    }
  });
}
