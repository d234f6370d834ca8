import './keyboard.css';
import { Keyboard, X } from 'lucide-react';
import { Fragment, useRef } from 'react';
import { IconButton } from '../../ui/IconButton.tsx';
import { ACTION_KEYS } from '../stepper/ActionBar.tsx';
import { useShortcut } from './use-shortcut.ts';

const KEYS: [keys: string[], effect: string][] = [
  [['1', '2', '3'], 'Go to hints, rows or actions'],
  [['←', '→'], 'Go to the next column, tab or page'],
  [['↑', '↓'], 'Select the entry above or below'],
  [['PgUp', 'PgDn'], 'Move a page'],
  [['Home', 'End'], 'Select the oldest or the newest'],
  [['Enter'], 'Open the entry in Details'],
  [['Esc'], 'Leave Details, or clear the filter or selection'],
  [['f'], 'Follow the newest in every column'],
  [['/'], 'Filter'],
  [['Space'], 'Pause or resume the view'],
  [['i'], 'Inspect now'],
  [['t'], 'Show or hide the timeline'],
  [['[', ']'], 'In a recording: the previous or next finding'],
  [['j'], 'Browse the table’s jobs'],
  [['/', 'u', 'w'], 'In Browse: search, read again, ask why'],
  ...ACTION_KEYS,
  [['?'], 'Show this list'],
];

export function KeyList() {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useShortcut('?', open);
  return (
    <>
      <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={open} />
      <dialog ref={dialog} className="key-list" aria-label="Keyboard shortcuts" closedby="any">
        <div className="line">
          <h2>Keyboard shortcuts</h2>
          <span className="push" />
          <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
        </div>
        <dl>
          {KEYS.map(([keys, effect]) => (
            <Fragment key={effect}>
              <dt>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{effect}</dd>
            </Fragment>
          ))}
        </dl>
      </dialog>
    </>
  );
}
