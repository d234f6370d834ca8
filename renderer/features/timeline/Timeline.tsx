import './timeline.css';
import { useEffect } from 'react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useSession } from '../../store/session.ts';
import { changeTimeline } from '../../store/timeline.ts';
import { Chart } from './Chart.tsx';
import { Toolbar } from './Toolbar.tsx';

export function Timeline({ frame: { timeline, table } }: { frame: Frame }) {
  const session = useSession();
  // Frames carry a timeline only while it is shown.
  useEffect(() => {
    changeTimeline(session, {});
    return () => session.changeView({ timeline: undefined });
  }, [session]);
  if (!timeline) return null;
  return (
    <section className="timeline" aria-label="Timeline">
      <header>
        <Toolbar timeline={timeline} hasJobs={table !== null} />
      </header>
      <Chart timeline={timeline} hasJobs={table !== null} />
    </section>
  );
}
