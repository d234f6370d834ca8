import './ledger.css';
import { COLUMNS, type Frame } from '../../../shared/contract/frame.ts';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { useSession } from '../session/store.ts';
import { LedgerColumn } from './LedgerColumn.tsx';

export function Ledger({ frame }: { frame: Frame }) {
  const session = useSession();
  useShortcut('f', () => session.follow());
  useShortcut('Escape', () => {
    session.changeView({ selected: null });
    session.follow();
  });
  return (
    <div
      className="ledger"
      data-hints-only={frame.table === null}
      data-many-channels={frame.listener.channels.length > 1}
    >
      {COLUMNS.map((column) => (
        <LedgerColumn key={column} column={column} frame={frame} />
      ))}
    </div>
  );
}
