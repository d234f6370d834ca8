import './timeline.css';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { useEffect } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { useSession } from '../session/store.ts';
import { Chart } from './Chart.tsx';
import { changeTimeline, useCollapsed } from './store.ts';
import { Toolbar } from './Toolbar.tsx';

export function Timeline({ frame: { timeline, table } }: { frame: Frame }) {
  const session = useSession();
  const { collapsed } = useCollapsed();
  const toggle = () => useCollapsed.setState({ collapsed: !collapsed });
  useShortcut('t', toggle);

  useEffect(() => {
    if (collapsed) session.changeView({ timeline: undefined });
    else changeTimeline(session, {});
  }, [session, collapsed]);

  return (
    <section className="timeline" aria-label="Timeline">
      <header>
        <button
          type="button"
          className="quiet toggle"
          title="Show or hide (t)"
          aria-expanded={!collapsed}
          onClick={toggle}
        >
          {collapsed ? <ChevronRight /> : <ChevronDown />}
          Timeline
        </button>
        {!collapsed && timeline && <Toolbar timeline={timeline} hasJobs={table !== null} />}
      </header>
      {!collapsed && timeline && <Chart key={session.sessionId} timeline={timeline} hasJobs={table !== null} />}
    </section>
  );
}
