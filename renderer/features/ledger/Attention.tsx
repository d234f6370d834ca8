import { TriangleAlert } from 'lucide-react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useSession } from '../../store/session.ts';
import { arrowKeys } from '../../ui/arrow-keys.ts';
import { formatCount } from '../../ui/format.ts';
import { Entry } from './Entry.tsx';

/** The jobs that the stream below would carry out of sight. */
export function Attention({ frame: { attention, details } }: { frame: Frame }) {
  const { openWhy } = useSession();
  const { count, items } = attention;
  if (count === 0) return null;
  const opened = details?.subject.kind === 'row' && details.subject.id;
  return (
    <section className="attention" aria-label="Needs attention">
      <h3 className="line warning">
        <TriangleAlert />
        Needs attention · {formatCount(count)}
        {count > items.length && <span className="muted push">the first {items.length}</span>}
      </h3>
      <div
        role="toolbar"
        aria-orientation="vertical"
        aria-label="Open a job’s Why"
        onKeyDown={arrowKeys('ArrowUp', 'ArrowDown')}
      >
        {items.map((item, index) => (
          <button
            key={item.order}
            type="button"
            className="entry"
            aria-current={item.id === opened}
            tabIndex={index === 0 ? 0 : -1}
            onClick={() => openWhy(item.id)}
          >
            <Entry item={item} hintsOnly={false} />
          </button>
        ))}
      </div>
      <h3 className="line muted">Latest</h3>
    </section>
  );
}
