import './status.css';
import { Database, RefreshCw } from 'lucide-react';
import type { Frame } from '../../../shared/contract/frame.ts';
import { useRequest } from '../../transport/use-request.ts';
import { Notice } from '../../ui/Notice.tsx';
import { Word } from '../../ui/Word.tsx';
import { useShortcut } from '../keyboard/use-shortcut.ts';
import { ViewControls } from '../ledger/ViewControls.tsx';
import { Time } from '../preferences/Time.tsx';
import { QueueSwitch } from '../queue/QueueSwitch.tsx';
import { RecorderLine } from '../recording/RecorderLine.tsx';
import { ArmingPrompt } from '../stepper/ArmingPrompt.tsx';
import { ArmSwitch } from '../stepper/ArmSwitch.tsx';
import { Channels } from './Channels.tsx';
import { Security } from './Security.tsx';
import { InspectionTrouble, ListenerTrouble, ProfileCautions } from './Troubles.tsx';

export function StatusStrip({ frame }: { frame: Frame }) {
  const { sessionId, info, table, profile, listener, inspection } = frame;
  const { send, error, dismiss } = useRequest();
  const inspect = () => send('session.inspect', { sessionId });
  useShortcut('i', inspect);
  return (
    <section className="status" aria-label="Status">
      <div className="status-line">
        <span className="status-part source">
          <Database />
          <strong className="clip" title={`${info.role} at ${info.address}, PostgreSQL ${info.serverVersion}`}>
            {info.database}
          </strong>
        </span>
        <Security {...info.security} />
        <span className="status-part">
          <strong role="status" aria-label="Listener">
            <Word word={listener.phase} />
          </strong>
          {listener.pid !== null && <span className="muted roomy">pid {listener.pid}</span>}
          {listener.provenAt !== null && (
            <span className="muted" title="The last proof that the listener was alive">
              proven <Time at={listener.provenAt} />
            </span>
          )}
        </span>
        {inspection && (
          <span className="status-part">
            <span className="muted">inspection</span>
            <Word word={inspection.disposition} reason={`Cause: ${inspection.cause}`} />
            <span className="muted roomy">
              <Time at={inspection.at} />
            </span>
          </span>
        )}
        <ArmSwitch frame={frame} />
        {table && (
          <button type="button" aria-label="Inspect now" title="Inspect now (i)" onClick={inspect}>
            <RefreshCw />
            <span className="roomy">Inspect now</span>
          </button>
        )}
      </div>
      <div className="status-line">
        <div className="status-part queue">
          <QueueSwitch frame={frame} />
        </div>
        <Channels
          channels={listener.channels}
          onAdd={async (channel) => (await send('channel.add', { sessionId, channel })).ok}
          onDrop={(channel) => send('channel.drop', { sessionId, channel })}
        />
        <ViewControls />
      </div>
      <ArmingPrompt frame={frame} />
      <RecorderLine recorder={frame.recorder} />
      <ProfileCautions profile={profile} />
      <ListenerTrouble {...listener} />
      <InspectionTrouble inspection={inspection} retrying />
      {error && <Notice onDismiss={dismiss}>{error}</Notice>}
    </section>
  );
}
