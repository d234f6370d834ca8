import { Pause, Play } from 'lucide-react';
import { useRef } from 'react';
import { useIsReplay, useSession, useSessionState } from '../../store/session.ts';
import { focusColumn } from '../../ui/focus.ts';
import { useShortcut } from '../../ui/use-shortcut.ts';

export function ViewControls() {
  const session = useSession();
  const { filter, paused, selected } = useSessionState((state) => state.view);
  const input = useRef<HTMLInputElement>(null);
  const replay = useIsReplay();
  const togglePause = () => replay || session.changeView({ paused: !paused });
  useShortcut('/', () => {
    input.current?.focus();
    input.current?.select();
  });
  useShortcut(' ', togglePause);
  return (
    <>
      {paused && <span className="warning">Paused, still capturing</span>}
      <input
        ref={input}
        type="search"
        className="filter"
        aria-label="Filter"
        placeholder="Filter by id, payload or word   /"
        maxLength={1000}
        spellCheck={false}
        value={filter}
        onChange={(event) => session.setFilter(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Escape' && event.key !== 'Enter') return;
          if (event.key === 'Escape') session.setFilter('');
          focusColumn(selected?.column ?? 'rows');
        }}
      />
      {!replay && (
        <button type="button" className={paused ? 'pause primary' : 'pause'} onClick={togglePause}>
          {paused ? <Play /> : <Pause />}
          {paused ? 'Resume' : 'Pause'}
        </button>
      )}
    </>
  );
}
