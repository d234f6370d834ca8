import './session.css';
import { Ellipsis } from 'lucide-react';
import { useEffect } from 'react';
import { useStore } from 'zustand';
import { request } from '../../transport/client.ts';
import { Empty } from '../../ui/Empty.tsx';
import { Banner } from '../findings/Banner.tsx';
import { Ledger } from '../ledger/Ledger.tsx';
import { BottomPanel } from '../panel/BottomPanel.tsx';
import { ReplayStrip } from '../recording/ReplayStrip.tsx';
import { StatusStrip } from '../status/StatusStrip.tsx';
import { TapNotices } from '../tap/TapNotices.tsx';
import { Timeline } from '../timeline/Timeline.tsx';
import { SessionContext, sessionFor } from './store.ts';

export function SessionView({ sessionId }: { sessionId: string }) {
  const session = sessionFor(sessionId);
  const frame = useStore(session.store, (state) => state.frame);
  const number = frame?.number;

  useEffect(() => {
    session.follow();
    session.changeView({});
  }, [session]);

  // The timer fires after the paint. A hidden window or tab acknowledges nothing, so it is sent nothing.
  useEffect(() => {
    if (number === undefined) return;
    const paint = requestAnimationFrame(() => setTimeout(() => request('view.ack', { sessionId, number })));
    return () => cancelAnimationFrame(paint);
  }, [sessionId, number]);

  if (!frame) return <Empty icon={Ellipsis} title="Opening the ledger" />;
  return (
    <SessionContext value={session}>
      <div className="session">
        {frame.replay ? <ReplayStrip frame={frame} replay={frame.replay} /> : <StatusStrip frame={frame} />}
        <TapNotices />
        <Banner />
        <Timeline frame={frame} />
        <Ledger frame={frame} />
        <BottomPanel frame={frame} />
      </div>
    </SessionContext>
  );
}
